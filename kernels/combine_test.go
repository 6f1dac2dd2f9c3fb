package kernels_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

func TestMapsOfComposedKernels(t *testing.T) {
	x := normals(40, 3)
	season := kernels.Columns{Kernel: kernels.Periodic{Period: 2}, Indices: []int{1}}
	stationary := kernels.Sum{kernels.Product{kernels.Amplitude{Value: 4}, season}, kernels.RationalQuadratic{}}
	formula := kernels.Formula{Expr: "1/(1 + g*r2)", Weights: map[string]float64{"g": 0.5}}
	for name, c := range map[string]struct {
		fitter
		most float64
	}{
		"Nyström on every row": {kernels.Nystrom{Kernel: kernels.Sum{stationary, formula}, Landmarks: 40}, 1e-4},
		"by leverage":          {kernels.Nystrom{Kernel: formula, Landmarks: 40, Sampling: kernels.Leverage}, 1e-4},
		"RFF":                  {kernels.RFF{Kernel: stationary, Features: 8192}, 0.04},
		"pairs":                {kernels.RFF{Kernel: stationary, Features: 8192, Pairs: true}, 0.04},
		"a spectral mixture":   {kernels.RFF{Kernel: kernels.SpectralMixture{}, Features: 8192}, 0.04},
		"Fastfood":             {kernels.Fastfood{Kernel: kernels.RationalQuadratic{}, Features: 8192}, 0.04},
	} {
		miss := must(must(c.Fit(x))(t).RelativeError(x))(t)
		if !(miss < c.most) {
			t.Errorf("%s misses by %v", name, miss)
		}
	}

	// Rows far from the origin are mapped in float64, and must have the same variance.
	var far mat.Dense
	far.Apply(func(_, _ int, v float64) float64 { return v + 1e9 }, x)
	for _, pairs := range []bool{false, true} {
		m := must(kernels.RFF{Kernel: stationary, Features: 8192, Pairs: pairs}.Fit(&far))(t)
		miss := must(m.RelativeError(&far))(t)
		if !(miss < 0.04) {
			t.Errorf("far from the origin RFF misses by %v", miss)
		}
	}
}

func TestEachPartTakesItsGammaFromItsOwnColumns(t *testing.T) {
	x := mat.NewDense(2, 2, []float64{0, 0, 2, 10})
	on := func(column int, k kernels.Kernel) kernels.Kernel {
		return kernels.Columns{Kernel: k, Indices: []int{column}}
	}
	given := kernels.Product{on(0, kernels.RBF{}), on(1, &kernels.Matern{Scale: 2})}
	m := must(kernels.Nystrom{Kernel: given, Landmarks: 2}.Fit(x))(t)
	want := kernels.Product{on(0, kernels.RBF{Gamma: 0.25}), on(1, kernels.Matern{Nu: 1.5, Gamma: 0.2})}
	if !reflect.DeepEqual(m.Kernel, want) || !reflect.DeepEqual(given[0], on(0, kernels.RBF{})) {
		t.Errorf("the map has %+v, and what was given is now %+v", m.Kernel, given)
	}
}

func TestRationalQuadraticOfTinyRows(t *testing.T) {
	k := must(kernels.Gram(kernels.RationalQuadratic{}, mat.NewDense(2, 1, []float64{0, 1e-25}), nil))(t)
	wantMatrix(t, "the Gram matrix", k, mat.NewDense(2, 2, []float64{1, 0.5, 0.5, 1}), 1e-14)
}

func TestMistakesInComposedKernels(t *testing.T) {
	loop := make(kernels.Sum, 50)
	for i := range loop {
		loop[i] = loop
	}
	x, rbf := normals(5, 3), kernels.RBF{}
	for want, k := range map[string]kernels.Kernel{
		"Formula: at character 9":          kernels.Formula{Expr: "1/(1 + r^2)"},
		"g is not known":                   kernels.Formula{Expr: "exp(-g*r2)"},
		"_cross is not known":              kernels.Formula{Expr: "_cross"},
		"not symmetric":                    kernels.Formula{Expr: "exp(sum(x - y))"},
		"k(y, x)":                          kernels.Formula{Expr: "dot + a*sum(x)", Weights: map[string]float64{"a": 0}},
		"Sum: it is empty":                 kernels.Sum{},
		"Product: part 1: it is nil":       kernels.Product{rbf, nil},
		"Columns: part 0: it is nil":       kernels.Columns{Kernel: (*kernels.RBF)(nil)},
		"Sum: part 1: RBF: Gamma is -1":    kernels.Sum{rbf, kernels.RBF{Gamma: -1}},
		"holds itself":                     loop,
		"have 3, but there are 3 inputs":   kernels.Columns{Kernel: rbf, Indices: []int{3}},
		"numbered from 0":                  kernels.Columns{Kernel: rbf, Indices: []int{-1}},
		"2 Scales for 3 inputs":            kernels.Columns{Kernel: rbf, Scales: []float64{1, 2}},
		"Scales have NaN":                  kernels.Columns{Kernel: rbf, Scales: []float64{1, 2, math.NaN()}},
		"give it Indices":                  kernels.Columns{Kernel: rbf, Names: []string{"age"}},
		"3 Periods for 2 Components":       kernels.SpectralMixture{Components: 2, Periods: []float64{1, 2, 3}},
		"Periods have 0":                   kernels.SpectralMixture{Periods: []float64{0}},
		"Lengths have -1":                  kernels.SpectralMixture{Lengths: []float64{-1}},
		"Period is 1e-40":                  kernels.Periodic{Period: 1e-40},
		"the inputs of Sum must not be ne": kernels.Sum{rbf, kernels.ChiSquared{}},
	} {
		_, err := kernels.Gram(k, x, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for want, f := range map[string]fitter{
		"Formula has no known spectrum":         kernels.RFF{Kernel: kernels.Formula{Expr: "exp(-r2)"}},
		"within it Linear is not a function of": kernels.RFF{Kernel: kernels.Sum{rbf, kernels.Linear{}}},
		"which Periodic is not":                 kernels.Fastfood{Kernel: kernels.Periodic{}},
	} {
		_, err := f.Fit(x)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
