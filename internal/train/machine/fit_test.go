package machine

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/kernels"
)

func formOf(k kernels.Kernel) kernel.Kernel {
	form, _ := kernel.Of(k)
	return form
}

// table is rows for a test, of which the last fifth validate.
type table struct {
	x       points
	y       *mat.Dense
	weights []float64
}

// drawTable has two noisy targets and uneven weights. One row in ten is a copy, and one has no weight.
func drawTable(rows int) table {
	rng := rand.New(rand.NewPCG(1, 2))
	t := table{newPoints(rows, 3), mat.NewDense(rows, 2, nil), make([]float64, rows)}
	for i := range rows {
		x := t.x.row(i)
		for j := range x {
			x[j] = float32(rng.NormFloat64())
		}
		if i%10 == 9 {
			copy(x, t.x.row(i-3))
		}
		t.y.SetRow(i, []float64{
			3 + math.Sin(2*float64(x[0])) + 0.2*rng.NormFloat64(), float64(x[1]*x[2]) + 0.2*rng.NormFloat64(),
		})
		t.weights[i] = 0.5 + 2*rng.Float64()
	}
	t.weights[1] = 0
	return t
}

func (t table) problem(s Settings, l limits, threads int) Problem {
	d := cpu.New(threads)
	x := t.x.upload(d)
	return Problem{
		Settings: s, Train: t.x.rows * 4 / 5, Validation: t.x.rows - t.x.rows*4/5, Inputs: t.x.cols, Outputs: 2,
		Shapes: Shapes{
			formOf(kernels.Laplacian{Euclidean: true}), formOf(kernels.Matern{}),
			formOf(kernels.RBF{}), formOf(kernels.Laplacian{}),
		},
		Rows:        func(lo, hi int, visit func(int, compute.Matrix) error) error { return visit(lo, x.Slice(lo, hi)) },
		Target:      func(dst []float64, row int) { copy(dst, t.y.RawRowView(row)) },
		Independent: true, Weights: t.weights, Device: d, Host: d, State: State{}, Report: func(string, float64) {}, limits: l,
	}
}

// methods has limits under which a few hundred rows are solved in each way.
var methods = map[Method]limits{
	Factored:    usualLimits,
	Swept:       {swept: 1000, block: func(int) int { return 70 }},
	OnLandmarks: {landmarks: 40, block: sweepBlock},
}

func outputs(t *testing.T, m *Machine, x points) []float64 {
	t.Helper()
	d := cpu.New(1)
	values := make([]float32, x.rows*len(m.Offset))
	if err := m.On(d, d, x.cols).Outputs(t.Context(), values, x.upload(d)); err != nil {
		t.Fatal(err)
	}
	return linalg.Widen(1, len(values), values).RawRowView(0)
}

func gramOf(k kernels.Kernel, x, y points) *mat.Dense {
	a, b, gram := x.wide(), y.wide(), mat.NewDense(x.rows, y.rows, nil)
	gram.Apply(func(i, j int, _ float64) float64 { return k.Eval(a.RawRowView(i), b.RawRowView(j)) }, gram)
	return gram
}

// leastLoss returns, at all the rows, the function on some centres that has the least loss on the first n.
func (t table) leastLoss(k kernels.Kernel, alpha float64, centres points, n int) []float64 {
	w, y := mat.NewDiagDense(n, t.weights[:n]), mat.DenseCopyOf(t.y.Slice(0, n, 0, 2))
	var means [2]float64
	for j := range means {
		means[j] = floats.Dot(mat.Col(nil, j, y), t.weights[:n]) / floats.Sum(t.weights[:n])
	}
	y.Apply(func(_, j int, v float64) float64 { return v - means[j] }, y)
	features := gramOf(k, t.x.top(n), centres)
	var left, penalty, right, a, values mat.Dense
	left.Product(features.T(), w, features)
	penalty.Scale(alpha, gramOf(k, centres, centres))
	left.Add(&left, &penalty)
	right.Product(features.T(), w, y)
	_ = a.Solve(&left, &right) // a poor condition shows in the values
	values.Mul(gramOf(k, t.x, centres), &a)
	values.Apply(func(_, j int, v float64) float64 { return v + means[j] }, &values)
	return values.RawMatrix().Data
}

func TestEachSolverFindsTheLeastLoss(t *testing.T) {
	rows, k := drawTable(300), kernels.Laplacian{Euclidean: true, Gamma: 0.4}
	// The targets' noise is 0.2. The iterations are to end well within that, and not at the last digit.
	for method, tolerance := range map[Method]float64{Factored: 1e-5, Swept: 0.03, OnLandmarks: 0.01} {
		p := rows.problem(Settings{Kernel: formOf(k), Alpha: 0.1}, methods[method], 1)
		final, before, err := Fit(t.Context(), p)
		if err != nil {
			t.Fatal(err)
		}
		if final.Method != method || final.Rows != 269 || final.Trials != 0 {
			t.Errorf("%s: the facts are %+v", method, final.Facts)
		}
		for n, m := range map[int]*Machine{p.Train: before, rows.x.rows: final} {
			got, want := outputs(t, m, rows.x), rows.leastLoss(k, 0.1, m.centres, n)
			if rms := floats.Distance(got, want, 2) / math.Sqrt(float64(len(got))); !(rms <= tolerance) {
				t.Errorf("%s, on %d rows: the outputs are out by %.2g", method, n, rms)
			}
		}
	}
}

func TestLadderReachesOtherAlphas(t *testing.T) {
	rows, k := drawTable(60), kernels.RBF{Gamma: 0.5}
	rows.weights[1] = 1
	f := &fit{Problem: rows.problem(Settings{}, usualLimits, 1), double: cpu.New(1).Double(t.Context())}
	e, y := expansion{kernel: formOf(k), centres: rows.x}, cpu.DenseOf(rows.y)
	solve := func(alpha float64, terms int) ladder {
		u, err := f.factor(e, alpha, rows.weights)
		if err != nil {
			t.Fatal(err)
		}
		return f.newLadder(u, alpha, y, rows.weights, terms)
	}
	l := solve(0.1, ladderTerms)
	for ratio, tolerance := range map[float64]float64{1.0 / ladderReach: 0.02, 0.5: 1e-4, 1: 0, 4: 0.01, ladderReach: 0.1} {
		got, want := l.at(ratio).Data, solve(0.1*ratio, 0).Data
		if off := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(off <= tolerance) {
			t.Errorf("at %g times α the coefficients are out by %.2g", ratio, off)
		}
	}
}

func fitted(t *testing.T, p Problem) [2]*Machine {
	t.Helper()
	final, before, err := Fit(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return [2]*Machine{final, before}
}

func TestInterruptionsAndThreadsChangeNoBit(t *testing.T) {
	rows := drawTable(150)
	for method, l := range methods {
		settings, reports := Settings{Learn: kernel.FullMatrix}, 0
		p := rows.problem(settings, l, 1)
		p.Report = func(string, float64) { reports++ }
		want := fitted(t, p)

		for _, back := range []int{reports / 2, 20, 14, 9, 5, 2, 1} {
			ctx, cancel := context.WithCancel(t.Context())
			p, left := rows.problem(settings, l, 3), reports-back
			p.Report = func(string, float64) {
				if left--; left == 0 {
					cancel()
				}
			}
			if _, _, err := Fit(ctx, p); !errors.Is(err, context.Canceled) {
				t.Fatalf("%s: a cancelled fit ended with %v", method, err)
			}
			checkpoint := safetensors.Map{}
			p.State.Save(checkpoint)
			state, err := ReadState(checkpoint.Get)
			if err != nil {
				t.Fatal(err)
			}
			p = rows.problem(settings, l, 2)
			again := 0
			p.State, p.Report = state, func(string, float64) { again++ }
			for i, got := range fitted(t, p) {
				same := slices.Equal(outputs(t, got, rows.x), outputs(t, want[i], rows.x))
				if !same || !reflect.DeepEqual(got.Facts, want[i].Facts) {
					t.Errorf("%s, stopped %d reports from its end: it is %+v", method, back, got.Facts)
				}
			}
			if back == 1 && again > reports/2 {
				t.Errorf("%s: of %d reports, %d were made again", method, reports, again)
			}
			cancel()
		}
	}
}

// largest is a device that notes the size of its largest matrix.
type largest struct {
	compute.Device
	values int
}

func (l *largest) Alloc(rows, cols int) compute.Matrix {
	l.values = max(l.values, rows*cols)
	return l.Device.Alloc(rows, cols)
}

func TestIterationsHoldNoWholeKernelMatrix(t *testing.T) {
	const n = 1000
	for _, method := range []Method{Swept, OnLandmarks} {
		p := drawTable(n).problem(Settings{Kernel: formOf(kernels.RBF{Gamma: 1}), Alpha: 1}, methods[method], 1)
		d := &largest{Device: p.Device}
		p.Device = d
		f := &fit{Problem: p, double: p.Host.Double(t.Context())}
		if _, _, err := f.run(); err != nil {
			t.Fatal(err)
		}
		if most := max(d.values, len(f.square)); most > n*n/5 {
			t.Errorf("%s: a matrix has %d values", method, most)
		}
	}
}

func TestRowsOfHighestRankAreHeldOut(t *testing.T) {
	p := drawTable(100).problem(Settings{}, usualLimits, 1)
	p.Train, p.Validation, p.Rank = 100, 0, func(row int) float64 { return float64(row) }
	f := &fit{Problem: p, double: p.Host.Double(t.Context())}
	if err := f.arrange(); err != nil {
		t.Fatal(err)
	}
	learning, held := f.all.rows[:f.learning], f.all.rows[f.learning:]
	if len(held) != 18 || slices.Max(learning) > slices.Min(held) || slices.IsSorted(learning) {
		t.Errorf("it learns from %v and holds out %v", learning, held)
	}
}

func TestOpenRefusesTensorsThatDoNotFit(t *testing.T) {
	rows := drawTable(50)
	for _, learn := range []kernel.Learning{kernel.PerInput, kernel.FullMatrix} {
		m := fitted(t, rows.problem(Settings{Learn: learn}, usualLimits, 1))[0]
		tensors := func() safetensors.Map { return m.Tensors(cpu.New(1).Double(t.Context())) }
		opened, err := Open(m.Facts, m.Kernel(), 3, 2, tensors().Get)
		if err != nil || !slices.Equal(outputs(t, opened, rows.x), outputs(t, m, rows.x)) {
			t.Fatalf("%s: it opens as another machine (%v)", learn, err)
		}
		for _, name := range []string{centresName, coefficientsName, m.Map} {
			damaged := tensors()
			damaged[name] = tensorOf(cpu.NewDense(2, 7))
			if _, err := Open(m.Facts, m.Kernel(), 3, 2, damaged.Get); !errors.Is(err, safetensors.ErrDamaged) {
				t.Errorf("%s, with other %s: %v", learn, name, err)
			}
		}
	}
}
