package machine

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

const (
	samplePerLandmark = 3  // rows that the preconditioner is made from
	mostPasses        = 20 // in one solve
	// leastGain is the share of the rows' squared error under which a pass's gain ends a solve.
	leastGain = 1e-3
	// jitter is ε over the sum of the rows' w·k(z, z)². It keeps the coefficients from cancelling in float32.
	jitter = 1e-9
)

// landmarkSolver regresses every row on the kernel's values K at the first m of them, by solving
//
//	(KᵀW·K + α·Kₘₘ + ε)·a = KᵀW·y
//
// with conjugate gradients. This is Falkon (Rudi, Carratino and Rosasco, 2017). Its preconditioner is
// the same matrix for a sample of the rows, which is larger than Falkon's, so that it takes fewer passes.
type landmarkSolver struct {
	*system
	m       int
	u       linalg.Upper
	penalty cpu.Dense // α·Kₘₘ + ε
	start   cpu.Dense // KᵀW·y for the sample, scaled up to all the rows
}

func (s *landmarkSolver) solve(n int, offset []float64) (cpu.Dense, error) {
	if s.u.Rows == 0 {
		if err := s.precondition(); err != nil {
			return cpu.Dense{}, err
		}
	}
	arena := &compute.Arena{Device: s.Device}
	defer arena.Close()
	e := s.all.top(n)
	rows := passRows{
		z: s.z.top(n).upload(arena), minusY: narrow(e.less(offset)).upload(arena),
		weights: narrow(rowOf(e.weights...)).upload(arena),
	}
	arena.Add(rows.minusY, -1, rows.minusY, compute.Matrix{})
	if done := s.State[passesDone]; done.Rows == 0 || done.Data[0] != float64(n) {
		if err := s.begin(rows); err != nil {
			return cpu.Dense{}, err
		}
	}
	rows.minusY = compute.Matrix{}
	for done := s.State[passesDone].Data; done[1] < mostPasses && done[2] == 0; done = s.State[passesDone].Data {
		if err := s.step(rows, done[1]+1); err != nil {
			return cpu.Dense{}, err
		}
	}
	return s.State[passCurrent], nil
}

func (s *landmarkSolver) precondition() error {
	s.status = "preparing the landmarks"
	landmarks, sample := s.over(s.m, cpu.Dense{}), s.all.top(min(s.learning, samplePerLandmark*s.m))
	s.penalty, s.start = cpu.NewDense(s.m, s.m), cpu.NewDense(s.m, s.Outputs)
	if err := s.gram(s.penalty, landmarks, landmarks.centres, false); err != nil {
		return err
	}
	total := floats.Sum(s.all.weights[:s.learning])
	for i := range s.m {
		floats.Scale(s.alpha, s.penalty.Row(i))
		s.penalty.Row(i)[i] += jitter*total*s.diagonal*s.diagonal + 1e-5*s.alpha*s.diagonal
	}
	const chunk = 1920
	sum, room := s.penalty.Clone(), cpu.NewDense(min(chunk, sample.len()), s.m)
	y, scale := sample.less(s.all.top(s.learning).means()), total/floats.Sum(sample.weights)
	for lo, hi := range spans(sample.len(), chunk) {
		s.fraction = float64(lo) / float64(sample.len())
		k := room.Slice(0, hi-lo)
		if err := s.gram(k, landmarks, s.z.slice(lo, hi), false); err != nil {
			return err
		}
		for i, w := range sample.weights[lo:hi] {
			floats.Scale(math.Sqrt(scale*w), k.Row(i))
			floats.Scale(math.Sqrt(scale*w), y.Row(lo+i))
		}
		linalg.AddGram(s.double, sum, 1, k)
		s.double.Product(cpu.DoubleProduct{C: s.start, A: k, TransA: true, B: y.Slice(lo, hi), Add: true})
	}
	u, err := linalg.FactorBlocked(s.double, sum)
	s.u = u
	return err
}

// preconditioned returns a new matrix of the preconditioner's inverse times b.
func (s *landmarkSolver) preconditioned(b cpu.Dense) cpu.Dense {
	b = b.Clone()
	s.u.Solve(s.double, b)
	return b
}

// begin starts the gradients from the last solution, or else from the sample's.
func (s *landmarkSolver) begin(rows passRows) error {
	s.status = fmt.Sprintf("pass 1 over %d rows", rows.z.Rows)
	current := s.State[passCurrent]
	if current.Rows == 0 {
		current = s.preconditioned(s.start)
	}
	gradient, squares, err := s.pass(rows, current)
	if err != nil {
		return err
	}
	floats.Scale(-1, gradient.Data)
	return s.commitChecked(State{
		passesDone: rowOf(float64(rows.z.Rows), 1, 0), passCurrent: current, passErrors: rowOf(squares...),
		passGradient: gradient, passDirection: s.preconditioned(gradient),
	})
}

// step is the pass of the given number, with a step of conjugate gradients for each output.
func (s *landmarkSolver) step(rows passRows, number float64) error {
	s.status = fmt.Sprintf("pass %.0f over %d rows", number, rows.z.Rows)
	current, gradient := s.State[passCurrent].Clone(), s.State[passGradient].Clone()
	direction, squares := s.State[passDirection], s.State[passErrors].Clone()
	image, _, err := s.pass(rows, direction)
	if err != nil {
		return err
	}
	slopes, curvatures := columnDots(direction, gradient), columnDots(direction, image)
	lengths, enough := quotients(slopes, curvatures), 1.0
	addColumns(current, 1, lengths, direction)
	addColumns(gradient, -1, lengths, image)
	for j, length := range lengths {
		squares.Data[j] -= length * slopes[j]
		if length*slopes[j] > leastGain*squares.Data[j] {
			enough = 0
		}
	}
	next := s.preconditioned(gradient)
	addColumns(next, -1, quotients(columnDots(next, image), curvatures), direction)
	return s.commitChecked(State{
		passesDone: rowOf(float64(rows.z.Rows), number, enough), passCurrent: current, passErrors: squares,
		passGradient: gradient, passDirection: next,
	})
}

// commitChecked is commit for entries that mean nothing if the host's arithmetic has been cancelled.
func (s *landmarkSolver) commitChecked(changed State) error {
	err := s.double.Err()
	if err == nil {
		s.commit(changed)
	}
	return err
}

// passRows are the examples on the device.
type passRows struct{ z, minusY, weights compute.Matrix }

// pass returns KᵀW·r + penalty·v and each output's Σ w·r², for r = K·v − y. An absent y is 0.
func (s *landmarkSolver) pass(rows passRows, v cpu.Dense) (result cpu.Dense, squares []float64, err error) {
	d := &compute.Arena{Device: s.Device}
	defer d.Close()
	tile := 96
	if d.Traits().Remote {
		tile = 4224
	}
	const together = 16896 // rows that are summed in float32
	op, a := against(d, s.kernel, tile, rows.z.Top(s.m)), narrow(v).upload(d)
	misses, weighted, gradient := d.Alloc(together, v.Cols), d.Alloc(together, v.Cols), d.Alloc(v.Cols, s.m)
	result, squares = cpu.NewDense(s.m, v.Cols), make([]float64, v.Cols)
	sum := result.Mat()
	for first, end := range spans(rows.z.Rows, together) {
		d.Fill(gradient, 0)
		for top, bottom := range spans(end-first, tile) {
			lo, hi := first+top, first+bottom
			k, r, wr := op.Forward(rows.z.Slice(lo, hi)), misses.Slice(top, bottom), weighted.Slice(top, bottom)
			d.Product(compute.Product{C: r, A: k, B: a, Bias: rows.minusY.Slice(lo, hi), Reused: true})
			d.ScaleRows(wr, r, rows.weights.Columns(lo, hi))
			d.Product(compute.Product{C: gradient, A: wr, TransA: true, B: k, Bias: gradient})
			s.fraction = float64(hi) / float64(rows.z.Rows)
			if err := s.poll(); err != nil {
				return result, nil, err
			}
		}
		r, wr := linalg.Fetch(d, misses.Top(end-first)), linalg.Fetch(d, weighted.Top(end-first))
		part, err := linalg.ToHost(d, gradient)
		if err != nil {
			return result, nil, err
		}
		sum.Add(sum, part.T())
		floats.Add(squares, columnDots(cpu.DenseOf(r), cpu.DenseOf(wr)))
	}
	s.double.Product(cpu.DoubleProduct{C: result, A: s.penalty, B: v, Add: true})
	return result, squares, s.double.Err()
}

// columnDots returns the inner product of each column of a with that of b.
func columnDots(a, b cpu.Dense) []float64 {
	dots := make([]float64, a.Cols)
	for i := range a.Rows {
		for j, x := range a.Row(i) {
			dots[j] += x * b.Row(i)[j]
		}
	}
	return dots
}

// quotients returns aⱼ/bⱼ, or 0 where bⱼ is not positive.
func quotients(a, b []float64) []float64 {
	q := make([]float64, len(a))
	for j := range q {
		if b[j] > 0 {
			q[j] = a[j] / b[j]
		}
	}
	return q
}

// addColumns adds sign·scalesⱼ times column j of src to that of dst.
func addColumns(dst cpu.Dense, sign float64, scales []float64, src cpu.Dense) {
	for i := range dst.Rows {
		for j, x := range src.Row(i) {
			dst.Row(i)[j] += sign * scales[j] * x
		}
	}
}
