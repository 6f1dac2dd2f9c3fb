package kernel_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/kernels"
)

const inputs = 3

// cauchy is a user's kernel, 1/(1 + ‖x−y‖²).
type cauchy struct{}

func (cauchy) Eval(x, y []float64) float64 { return 1 / (1 + kernel.SquaredDistance(x, y)) }

func (k cauchy) Grad(dx, x, y []float64) {
	floats.Scale(-2*math.Pow(k.Eval(x, y), 2), floats.SubTo(dx, x, y))
}

// suite has kernels in canonical form, with every field set in some case. Each passes every test here.
var suite = map[string]kernels.Kernel{
	"RBF":                kernels.RBF{Gamma: 0.7},
	"RBF, shared":        kernels.RBF{Gamma: 0.7, Learn: kernels.Shared},
	"Laplacian":          kernels.Laplacian{Gamma: 0.4, Learn: kernels.PerInput},
	"Euclidean":          kernels.Laplacian{Gamma: 0.4, Euclidean: true, Learn: kernels.Shared},
	"Matérn 3⁄2":         kernels.Matern{Nu: 1.5, Gamma: 0.6, Learn: kernels.PerInput},
	"Matérn 5⁄2":         kernels.Matern{Nu: 2.5, Gamma: 0.6},
	"Linear":             kernels.Linear{},
	"Polynomial":         kernels.Polynomial{Degree: 3, Offset: 1, Gamma: 0.2, Learn: kernels.PerInput},
	"ArcCosine 0":        kernels.ArcCosine{},
	"ArcCosine 1":        kernels.ArcCosine{Degree: 1},
	"ArcCosine 2":        kernels.ArcCosine{Degree: 2},
	"ChiSquared":         kernels.ChiSquared{Gamma: 0.5, Learn: kernels.PerInput},
	"ChiSquared, tanh":   kernels.ChiSquared{Gamma: 0.5, Tanh: true},
	"AdditiveChiSquared": kernels.AdditiveChiSquared{},
	"own":                cauchy{},

	"RationalQuadratic": kernels.RationalQuadratic{Alpha: 1.5, Gamma: 0.4, Learn: kernels.PerInput},
	"Periodic":          kernels.Periodic{Period: 1.3, Length: 2},
	"Periodic, learned": kernels.Periodic{Period: 1.3, Length: 2, Learn: true},
	"SpectralMixture":   kernels.SpectralMixture{Components: 2, Periods: []float64{3, 7}, Lengths: []float64{2, 1}},
	"Amplitude":         kernels.Amplitude{Value: 3},
	"in r2":             formula("1/(1 + g*r2)", "g"),
	"in r":              formula("positive(g, p); exp(-g*pow(r, 1 + p))", "g", "p"),
	"with a corner":     formula("exp(-fixed(g)*r)", "g"),
	"in dot":            formula("pow(c + dot, 2)", "c"),
	"by column":         formula("exp(-g*sum(abs(x - y))) + mean(x*y)", "g"),
	"in everything":     formula("a*exp(-r2)*dot + sum(min(x, y)) + where(r < 2, g, 0)", "a", "g"),
	"in a condition":    formula("where(dot < 4, exp(-r2), 1)"),
	"Sum": kernels.Sum{
		kernels.RBF{Gamma: 0.7, Learn: kernels.Shared}, kernels.Linear{}, cauchy{}, kernels.Amplitude{Value: 1},
	},
	"Product": kernels.Product{
		kernels.Amplitude{Value: 2}, kernels.Matern{Nu: 2.5, Gamma: 0.3, Learn: kernels.PerInput},
		kernels.Sum{kernels.Linear{}, formula("exp(-g*r2)", "g")},
	},
	"of one kernel": kernels.Sum{kernels.Product{kernels.Columns{Kernel: kernels.RBF{Gamma: 0.3}}}},
	"Columns": kernels.Columns{
		Kernel: kernels.RationalQuadratic{Alpha: 1, Gamma: 1, Learn: kernels.PerInput},
		Names:  []string{"c", "a"}, Indices: []int{2, 0}, OwnUnits: true, Scales: []float64{2, 0.5},
	},
	"turned components": kernels.Columns{Indices: []int{0, 1}, Kernel: kernels.SpectralMixture{
		Components: 2, Periods: []float64{3, -5, 7, 2}, Lengths: []float64{2, 1, 3, 4},
	}},
}

// formula starts each weight at 0.3.
func formula(text string, weights ...string) kernels.Formula {
	f := kernels.Formula{Expr: text}
	if len(weights) > 0 {
		f.Weights = map[string]float64{}
	}
	for _, name := range weights {
		f.Weights[name] = 0.3
	}
	return f
}

// positive returns a view, with gaps between its rows, of values from 0.1 to 2.1.
func positive(name string, rows, cols int) *mat.Dense {
	rng, m := random.New(1, name), mat.NewDense(rows, cols+1, nil)
	m.Apply(func(int, int, float64) float64 { return 0.1 + 2*rng.Float64() }, m)
	return m.Slice(0, rows, 0, cols).(*mat.Dense)
}

func eachKernel(t *testing.T, test func(t *testing.T, public kernels.Kernel, k kernel.Kernel)) {
	for name, public := range suite {
		t.Run(name, func(t *testing.T) {
			k, err := kernel.Of(public)
			if err != nil {
				t.Fatal(err)
			}
			test(t, public, k)
		})
	}
}

func mustBeNear(t *testing.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	var miss mat.Dense
	miss.Sub(got, want)
	if !linalg.AllFinite(&miss) || mat.Norm(&miss, 2) > tolerance*mat.Norm(want, 2) {
		t.Errorf("%s:\n%.6g, want\n%.6g", what, mat.Formatted(got), mat.Formatted(want))
	}
}

func TestEveryFamilyIsInTheSuite(t *testing.T) {
	tested := map[string]bool{}
	for _, public := range suite {
		tested[reflect.TypeOf(public).Name()] = true
	}
	for name := range kernel.Families {
		if !tested[name] {
			t.Errorf("the suite has no %s", name)
		}
	}
}

func TestPublicInvertsOf(t *testing.T) {
	eachKernel(t, func(t *testing.T, public kernels.Kernel, k kernel.Kernel) {
		if !reflect.DeepEqual(k.Public(), public) {
			t.Errorf("got %#v", k.Public())
		}
	})
}

func TestHostAgreesWithEval(t *testing.T) {
	x, y := positive("x", 5, inputs), positive("y", 4, inputs)
	eachKernel(t, func(t *testing.T, public kernels.Kernel, k kernel.Kernel) {
		host := k.OnHost(cpu.New(1), inputs, nil)
		want, diagonal, wantDiagonal := mat.NewDense(5, 4, nil), make([]float64, 5), mat.NewVecDense(5, nil)
		for i := range 5 {
			wantDiagonal.SetVec(i, public.Eval(x.RawRowView(i), x.RawRowView(i)))
			for j := range 4 {
				want.Set(i, j, public.Eval(x.RawRowView(i), y.RawRowView(j)))
			}
		}
		host.Diagonal(diagonal, x)
		mustBeNear(t, "the values", host.Against(y)(x), want, 1e-13)
		mustBeNear(t, "the diagonal", mat.NewVecDense(5, diagonal), wantDiagonal, 1e-13)
	})
}

// movedWeights returns k's weights, each a little away from its start.
func movedWeights(k kernel.Kernel, inputs int) []float64 {
	w, rng := kernel.Starts(k.Weights(inputs)), random.New(1, "weights")
	for i := range w {
		w[i] += 0.2 * rng.Float64()
	}
	return w
}

// hostGradient returns the gradient of Σ g ⊙ K.
func hostGradient(k kernel.Kernel, w []float64, g, x, y *mat.Dense) kernel.Gradient {
	_, inputs := x.Dims()
	sum := kernel.Gradient{
		Weights: make([]float64, len(w)),
		X:       mat.NewDense(x.RawMatrix().Rows, inputs, nil), Y: mat.NewDense(y.RawMatrix().Rows, inputs, nil),
	}
	k.OnHost(cpu.New(1), inputs, w).Backward(sum, g, x, y)
	return sum
}

func flatten(w []float64, x, y *mat.Dense) *mat.VecDense {
	values := slices.Concat(w, mat.DenseCopyOf(x).RawMatrix().Data, mat.DenseCopyOf(y).RawMatrix().Data)
	return mat.NewVecDense(len(values), values)
}

func TestHostGradientAgainstFiniteDifferences(t *testing.T) {
	x, y, g := positive("x", 5, inputs), positive("y", 4, inputs), positive("g", 5, 4)
	eachKernel(t, func(t *testing.T, _ kernels.Kernel, k kernel.Kernel) {
		for _, k := range []kernel.Kernel{k, k.LearningAll()} {
			w := movedWeights(k, inputs)
			loss := func(v []float64) float64 {
				x, y := mat.NewDense(5, inputs, v[len(w):][:5*inputs]), mat.NewDense(4, inputs, v[len(v)-4*inputs:])
				values := k.OnHost(cpu.New(1), inputs, v[:len(w)]).Against(y)(x)
				values.MulElem(values, g)
				return mat.Sum(values)
			}
			want := fd.Gradient(nil, loss, flatten(w, x, y).RawVector().Data, &fd.Settings{Formula: fd.Central})
			got := hostGradient(k, w, g, x, y)
			mustBeNear(t, "the gradient", flatten(got.Weights, got.X, got.Y), mat.NewVecDense(len(want), want), 1e-7)
		}
	})
}

func TestHostGradientIsFiniteWhereRowsMeet(t *testing.T) {
	x, g := positive("x", 4, inputs), positive("g", 4, 4)
	eachKernel(t, func(t *testing.T, _ kernels.Kernel, k kernel.Kernel) {
		k = k.LearningAll()
		got := hostGradient(k, movedWeights(k, inputs), g, x, x)
		if !linalg.AllFinite(flatten(got.Weights, got.X, got.Y)) {
			t.Errorf("the gradient is %v", flatten(got.Weights, got.X, got.Y).RawVector().Data)
		}
	})
}

// deviceRun returns an Op's values, and the gradient of Σ g ⊙ K, after a pass over more rows.
func deviceRun(k kernel.Kernel, s kernel.Sizes, w []float64, g, x, y *mat.Dense) (*mat.Dense, kernel.Gradient) {
	d := cpu.New(1)
	var params []kernel.Param
	for _, weight := range k.FamilyWeights(s.Inputs) {
		n := len(weight.Start)
		params = append(params, kernel.Param{Value: linalg.ToDevice(d, mat.NewDense(1, n, w[:n])), Grad: d.Alloc(1, n)})
		w = w[n:]
	}
	op := k.OnDevice(d, s, params)
	op.SetLandmarks(linalg.ToDevice(d, y))
	var values *mat.Dense
	var sum kernel.Gradient
	for _, pass := range [][2]*mat.Dense{{positive("more", s.Rows, s.Inputs), positive("more", s.Rows, s.Landmarks)}, {x, g}} {
		values = linalg.Fetch(d, op.Forward(linalg.ToDevice(d, pass[0])))
		var dx, dl compute.Matrix
		if s.Backward {
			dx, dl = d.Alloc(pass[0].Dims()), d.Alloc(y.Dims())
			d.Fill(dx, 9)
			d.Fill(dl, 9)
		}
		op.Backward(dx, dl, linalg.ToDevice(d, pass[1]))
		if s.Backward {
			sum.X, sum.Y = linalg.Fetch(d, dx), linalg.Fetch(d, dl)
		}
	}
	for _, p := range params {
		sum.Weights = append(sum.Weights, linalg.Fetch(d, p.Grad).RawRowView(0)...)
	}
	return values, sum
}

// A device takes the distances of a few inputs from differences, and those of more from products.
// A sum of one term has the kernel learn its own γ, which a layer does otherwise.
func TestDeviceAgreesWithHost(t *testing.T) {
	eachKernel(t, func(t *testing.T, _ kernels.Kernel, k kernel.Kernel) {
		k = kernel.Kernel{Family: kernel.Product{k}}
		for _, inputs := range []int{3, 6} {
			x, y, g := positive("x", 5, inputs), positive("y", 4, inputs), positive("g", 5, 4)
			y.SetRow(1, x.RawRowView(2))
			w, sizes := movedWeights(k, inputs), kernel.Sizes{Rows: 7, Landmarks: 4, Inputs: inputs, Learn: true}
			want := hostGradient(k, w, g, x, y)
			if len(w) > 0 {
				_, got := deviceRun(k, sizes, w, g, x, y)
				mustBeNear(t, "the weights' gradient alone",
					mat.NewVecDense(len(w), got.Weights), mat.NewVecDense(len(w), want.Weights), 1e-4)
			}
			sizes.Backward = true
			values, got := deviceRun(k, sizes, w, g, x, y)
			mustBeNear(t, "the values", values, k.OnHost(cpu.New(1), inputs, w).Against(y)(x), 1e-5)
			mustBeNear(t, "the gradient", flatten(got.Weights, got.X, got.Y), flatten(want.Weights, want.X, want.Y), 1e-4)
		}
	})
}

// The mean of a cosine has a standard error under 1/√draws.
func TestSpectraGiveTheKernels(t *testing.T) {
	const draws = 20_000
	mixture := kernels.SpectralMixture{Periods: []float64{3, 5}, Lengths: []float64{2, 3}}
	for name, public := range map[string]kernels.Kernel{
		"RationalQuadratic": kernels.RationalQuadratic{Alpha: 2.5, Gamma: 0.6},
		"with a heavy tail": kernels.RationalQuadratic{Alpha: 0.3, Gamma: 0.6},
		"Periodic":          kernels.Periodic{Period: 0.9, Length: 1.5},
		"with a sharp peak": kernels.Periodic{Period: 200, Length: 0.02},
		"SpectralMixture":   mixture,
		"two mixtures":      kernels.Product{mixture, mixture},
		"Sum":               kernels.Sum{kernels.Amplitude{Value: 0.5}, kernels.RBF{Gamma: 0.5}, kernels.Laplacian{Gamma: 0.3}},
		"Product":           kernels.Product{kernels.Amplitude{Value: 3}, kernels.Matern{Gamma: 0.4}, suite["Periodic"]},
		"Columns":           suite["Columns"],
		"turned components": suite["turned components"],
	} {
		k, err := kernel.Of(public)
		if err != nil {
			t.Fatal(err)
		}
		values, err := k.Frequencies(random.Scope{}, inputs, draws, false)
		if err != nil {
			t.Fatal(err)
		}
		gaps, origin := positive("gaps", 6, inputs), make([]float64, inputs)
		gaps.Apply(func(i, _ int, v float64) float64 { return (v - 1) * float64(i) / 3 }, gaps)
		var angles mat.Dense
		angles.Mul(gaps, linalg.Widen(inputs, draws, values))
		angles.Apply(func(_, _ int, v float64) float64 { return math.Cos(v) }, &angles)
		for i := range 6 {
			got, want := k.Variance()*floats.Sum(angles.RawRowView(i))/draws, public.Eval(gaps.RawRowView(i), origin)
			if !(math.Abs(got-want) <= 3*k.Variance()/math.Sqrt(draws)) {
				t.Errorf("%s: the frequencies give %.4f, and the kernel is %.4f", name, got, want)
			}
		}
	}
}

func TestPeriodsComeFromTheTargets(t *testing.T) {
	rng, rows, targets := random.New(1, "series"), mat.NewDense(256, 2, nil), make([]float64, 256)
	for i := range targets {
		time := float64(rng.IntN(1000))
		rows.SetRow(i, []float64{rng.Normal(), time})
		targets[i] = time*time/1e5 + math.Sin(2*math.Pi*time/52.2) + 0.5*math.Cos(2*math.Pi*time/7) + 0.1*rng.Normal()
	}
	k, _ := kernel.Of(kernels.Sum{kernels.Periodic{}, kernels.SpectralMixture{Components: 3}})
	k, err := k.Adapt(kernel.Sample{Rows: rows, Targets: targets})
	if err != nil {
		t.Fatal(err)
	}
	terms := k.Public().(kernels.Sum)
	periods := terms[1].(kernels.SpectralMixture).Periods
	got, want := []float64{terms[0].(kernels.Periodic).Period, periods[3], periods[5]}, []float64{52.2, 52.2, 7}
	for i := range want {
		if !(math.Abs(got[i]/want[i]-1) < 2e-3) {
			t.Errorf("the periods are %v, want %v", got, want)
		}
	}
}

func TestNoiseHasNoPeriod(t *testing.T) {
	rng, rows, targets := random.New(1, "noise"), mat.NewDense(201, 1, nil), make([]float64, 201)
	for i := range targets {
		rows.Set(i, 0, float64(i))
		targets[i] = rng.Normal()
	}
	k, _ := kernel.Of(kernels.Periodic{})
	k, err := k.Adapt(kernel.Sample{Rows: rows, Targets: targets})
	if err != nil || k.Family.(kernel.Periodic).Period != 400 {
		t.Errorf("got %+v, %v; want twice the range", k.Family, err)
	}
}
