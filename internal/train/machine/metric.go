package machine

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

const (
	mostRounds = 4 // of each sort
	// A gentle round's whole metric is (M + diagonalShare·diag M) to the power gentlePower.
	diagonalShare = 0.5
	gentlePower   = 0.75
	// mostRank is the most directions that a map has, if it mixes the inputs.
	mostRank = 128
)

// learnMetric is Radhakrishnan et al.'s recursive feature machine (2024). In each round the metric R·Rᵀ
// becomes the mean outer product M of the last solution's gradients, or that matrix's diagonal.
//
// On most tables M itself loses weak directions too soon, so the first rounds are gentle, and
// may pass through a slightly worse metric. Plain rounds follow for as long as they clearly gain.
func (s *search) learnMetric() (err error) {
	if s.Learn == kernel.Fixed || math.IsInf(s.best.loss, 1) {
		return nil
	}
	const slightly, clearly = 1.05, 0.99
	last := s.best
	for range mostRounds {
		if last, err = s.round(last, true); err != nil {
			return err
		}
		if last.loss > slightly*s.best.loss || last.rounds >= s.best.rounds+2 {
			break
		}
	}
	if s.Learn == kernel.PerInput && last != s.best {
		return nil // its two sorts of round are the same, and the best one's next has been tried
	}
	for range mostRounds {
		before := s.best
		if last, err = s.round(before, false); err != nil || !(last.loss < clearly*before.loss) {
			break
		}
	}
	return err
}

// round tries the metric that a trial's gradients give.
func (s *search) round(last *trial, gentle bool) (*trial, error) {
	g, err := s.gradients(last)
	if err != nil {
		return nil, err
	}
	size := floats.Norm(g.Data, 2)
	if !(size > 1e-100 && size <= math.MaxFloat64) { // the solution is constant
		return &trial{loss: math.Inf(1)}, nil
	}
	floats.Scale(1/size, g.Data)
	next := last.setting
	next.rounds++
	if next.inputs, err = s.metricOf(g, last.inputs.root, gentle); err != nil {
		return nil, err
	}
	return s.try(next)
}

// gradients returns those of a trial's solution by the inputs, in rows, at the sample's rows. With several outputs
// each row takes their sum with random signs, whose outer product is on average the sum of all of theirs.
func (s *search) gradients(t *trial) (cpu.Dense, error) {
	d := &compute.Arena{Device: s.Device}
	defer d.Close()
	n, width := t.expansion.centres.rows, t.expansion.centres.cols
	repeats := 1
	if s.Outputs > 2 {
		repeats = min(s.Outputs, max(1, 3000/n))
	}
	tile := min(n, 132)
	op := newOp(d, t.kernel, kernel.Sizes{Rows: tile, Landmarks: n, Inputs: width, Backward: true})
	z, a := t.expansion.centres.upload(d), narrow(t.expansion.coefficients).upload(d)
	op.SetLandmarks(z)
	mix, dk, dz := d.Alloc(tile, s.Outputs), d.Alloc(tile, n), d.Alloc(tile, width)
	byZ, signs := cpu.NewDense(repeats*n, width), newPoints(tile, s.Outputs)
	rng := s.Scope.Stream(fmt.Sprint("signs ", s.trials))
	for repeat := range repeats {
		for lo, hi := range spans(n, tile) {
			for i, w := range s.sample.weights[lo:hi] {
				for j := range s.Outputs {
					signs.row(i)[j] = float32(math.Sqrt(w/s.unit)) * float32(2*rng.IntN(2)-1)
				}
				if s.Classes && s.Outputs == 2 {
					signs.row(i)[1] = 0 // that output is the other's opposite
				}
			}
			d.Write(mix, signs.values)
			d.Product(compute.Product{C: dk.Top(hi - lo), A: mix.Top(hi - lo), B: a, TransB: true, Reused: true})
			op.Forward(z.Slice(lo, hi))
			op.Backward(dz.Top(hi-lo), compute.Matrix{}, dk.Top(hi-lo))
			if err := fetch(d, byZ.Slice(repeat*n+lo, repeat*n+hi), dz.Top(hi-lo)); err != nil {
				return byZ, err
			}
			if err := s.poll(); err != nil {
				return byZ, err
			}
		}
	}
	if t.inputs.matrix.Rows == 0 {
		for i := range byZ.Rows {
			floats.Mul(byZ.Row(i), t.inputs.scales.Data)
		}
		return byZ, nil
	}
	byX := cpu.NewDense(byZ.Rows, s.Inputs)
	s.double.Product(cpu.DoubleProduct{C: byX, A: byZ, B: t.inputs.matrix, TransB: true})
	return byX, s.double.Err()
}

// metricOf returns the map for some gradients. It keeps the inputs' total variance, and so the meaning of a given γ.
func (s *search) metricOf(g cpu.Dense, root, gentle bool) (Map, error) {
	m := Map{root: root}
	before, err := s.variance(m)
	if err != nil {
		return m, err
	}
	diagonal := columnDots(g, g)
	if s.Learn == kernel.PerInput {
		for j, x := range diagonal {
			diagonal[j] = math.Sqrt(x)
		}
		m.scales = rowOf(diagonal...)
	} else if m.matrix, err = s.wholeRoot(g, diagonal, gentle); err != nil {
		return m, err
	}
	_, r := m.tensor()
	after, err := s.variance(m)
	if after > 0 && before > 0 {
		floats.Scale(math.Sqrt(before/after), r.Data)
	}
	return m, err
}

// wholeRoot returns R for a whole metric, given the gradients and the diagonal of their M = GᵀG.
func (s *search) wholeRoot(g cpu.Dense, diagonal []float64, gentle bool) (cpu.Dense, error) {
	share, power := 0.0, 1.0
	if gentle {
		share, power = diagonalShare, gentlePower
	}
	floats.Scale(share, diagonal)
	values, vectors, err := s.principal(g, diagonal)
	if err != nil {
		return cpu.Dense{}, err
	}
	r := weighColumns(vectors, values, power/2)
	if r.Cols < r.Rows {
		return r, nil
	}
	// The symmetric root keeps each input in its own column as far as it can, which matters to ‖x − y‖₁.
	symmetric := cpu.NewDense(r.Rows, r.Rows)
	s.double.Product(cpu.DoubleProduct{C: symmetric, A: r, B: vectors, TransB: true})
	return symmetric, s.double.Err()
}

// variance returns the sum of the mapped inputs' variances, on some of the sample's rows.
func (s *search) variance(m Map) (float64, error) {
	z, err := m.of(s.Device, s.x.top(min(s.sample.len(), mapRows)))
	centred := centre(z)
	return floats.Dot(centred.Data, centred.Data) / float64(z.rows), err
}

// centre returns some rows less their mean.
func centre(p points) cpu.Dense {
	m, means := cpu.DenseOf(p.wide()), make([]float64, p.cols)
	for i := range m.Rows {
		floats.Add(means, m.Row(i))
	}
	for i := range m.Rows {
		floats.AddScaled(m.Row(i), -1/float64(m.Rows), means)
	}
	return m
}

// principal returns at most mostRank eigenvalues of GᵀG plus any diagonal, largest first, and their vectors as columns.
func (s *search) principal(g cpu.Dense, diagonal []float64) (values []float64, vectors cpu.Dense, err error) {
	const spare, rounds = 16, 3
	rank := g.Cols
	if rank > mostRank {
		rank = min(mostRank, g.Rows)
	}
	inner := cpu.NewDense(min(g.Cols, rank+spare), g.Rows)
	ascending, columns, err := linalg.LeadingEigen(g.Cols, inner.Rows, rounds, func(dst, rows *mat.Dense) {
		s.double.Product(cpu.DoubleProduct{C: inner, A: cpu.DenseOf(rows), B: g, TransB: true})
		s.double.Product(cpu.DoubleProduct{C: cpu.DenseOf(dst), A: inner, B: g})
		if diagonal != nil {
			addColumns(cpu.DenseOf(dst), 1, diagonal, cpu.DenseOf(rows))
		}
	})
	if err := cmp.Or(s.poll(), err); err != nil {
		return nil, vectors, err
	}
	vectors = cpu.NewDense(g.Cols, rank)
	for j := range vectors.Cols {
		from := len(ascending) - 1 - j
		values = append(values, max(0, ascending[from]))
		for i := range vectors.Rows {
			vectors.Row(i)[j] = columns.At(i, from)
		}
	}
	return values, vectors, nil
}

// weighColumns returns a new matrix of the first columns, one for each value, times a power of that value.
func weighColumns(vectors cpu.Dense, values []float64, power float64) cpu.Dense {
	weighed, factors := cpu.NewDense(vectors.Rows, len(values)), make([]float64, len(values))
	for j, value := range values {
		factors[j] = math.Pow(max(value, linalg.EigenFloor*values[0])/values[0], power)
	}
	for i := range weighed.Rows {
		floats.MulTo(weighed.Row(i), vectors.Row(i)[:len(values)], factors)
	}
	return weighed
}

// chooseMap tries the roots of an image's pixels, and the principal components of many inputs.
// Those drop noise, and make every later product cheaper. A given kernel sees the inputs as they are.
func (s *search) chooseMap() error {
	if s.Kernel.Present() {
		return nil
	}
	if s.Pixels {
		next := s.best.setting
		next.inputs.root = true
		if _, err := s.try(next); err != nil {
			return err
		}
	}
	if s.Learn != kernel.Fixed || s.Inputs <= 2*mostRank || s.sample.len() <= 2*mostRank {
		return nil
	}
	x, err := s.best.inputs.of(s.Device, s.x.top(s.sample.len()))
	if err != nil {
		return err
	}
	values, vectors, err := s.principal(centre(x), nil)
	if err != nil || !(values[0] > 0) {
		return err
	}
	for _, rank := range []int{mostRank, mostRank / 2} {
		for _, whitening := range []float64{0, 0.25} {
			next := s.best.setting
			next.inputs.matrix = weighColumns(vectors, values[:rank], -whitening)
			if _, err := s.try(next); err != nil {
				return err
			}
		}
	}
	return nil
}
