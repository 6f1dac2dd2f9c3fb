package kernel_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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
func movedWeights(k kernel.Kernel) []float64 {
	w, rng := kernel.Starts(k.Weights(inputs)), random.New(1, "weights")
	for i := range w {
		w[i] += 0.2 * rng.Float64()
	}
	return w
}

// hostGradient returns the gradient of Σ g ⊙ K.
func hostGradient(k kernel.Kernel, w []float64, g, x, y *mat.Dense) kernel.Gradient {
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
			w := movedWeights(k)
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
		got := hostGradient(k, movedWeights(k), g, x, x)
		if !linalg.AllFinite(flatten(got.Weights, got.X, got.Y)) {
			t.Errorf("the gradient is %v", flatten(got.Weights, got.X, got.Y).RawVector().Data)
		}
	})
}
