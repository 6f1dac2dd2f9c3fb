package kernels_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

// must is for results that a test only passes on: must(f())(t).
func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// normals returns the same matrix for the same shape. A float32 holds its values exactly.
func normals(rows, cols int) *mat.Dense {
	m, rng := mat.NewDense(rows, cols, nil), rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	m.Apply(func(int, int, float64) float64 { return float64(float32(rng.NormFloat64())) }, m)
	return m
}

func wantMatrix(t *testing.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	if !mat.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\ngot\n%.6g\nwant\n%.6g", what, mat.Formatted(got, mat.Excerpt(4)), mat.Formatted(want, mat.Excerpt(4)))
	}
}

// named are the kernels of testdata/sklearn_kernels.py.
var named = map[string]kernels.Kernel{
	"RBF":                 kernels.RBF{Gamma: 0.3},
	"Laplacian":           kernels.Laplacian{Gamma: 0.3},
	"Euclidean Laplacian": kernels.Laplacian{Gamma: 0.15, Scale: 2, Euclidean: true},
	"Matern 0.5":          kernels.Matern{Gamma: 0.3, Nu: 0.5},
	"Matern 1.5":          kernels.Matern{Gamma: 0.3},
	"Matern 2.5":          kernels.Matern{Gamma: 0.3, Nu: 2.5},
	"linear":              kernels.Linear{},
	"polynomial":          kernels.Polynomial{Gamma: 0.3, Offset: 1},
	"arc-cosine 0":        kernels.ArcCosine{},
	"arc-cosine 1":        kernels.ArcCosine{Degree: 1},
	"arc-cosine 2":        kernels.ArcCosine{Degree: 2},
	"chi2":                kernels.ChiSquared{Gamma: 0.3},
	"chi2, tanh":          kernels.ChiSquared{Gamma: 0.3, Tanh: true},
	"chi2, additive":      kernels.AdditiveChiSquared{},
}

// composed are its other kernels.
var composed = map[string]kernels.Kernel{
	"rational quadratic": kernels.RationalQuadratic{Alpha: 0.7, Gamma: 0.3},
	"periodic":           kernels.Periodic{Period: 1.7, Length: 0.8},
	"sum of products": kernels.Sum{
		kernels.Product{kernels.Amplitude{Value: 2}, named["RBF"]}, kernels.Product{named["linear"], named["Matern 2.5"]},
	},
	"columns": kernels.Columns{Kernel: named["RBF"], Indices: []int{3, 1}, Scales: []float64{2, 0.5}},
	"formula": kernels.Formula{
		Expr: "exp(-g*(r2 + sum(abs(x - y)))) + tanh(g*dot + 1)*exp(-r)", Weights: map[string]float64{"g": 0.3},
	},
}

func TestAgainstScikitLearn(t *testing.T) {
	var fixture map[string][][]float64
	if err := json.Unmarshal(must(os.ReadFile("testdata/sklearn_kernels.json"))(t), &fixture); err != nil {
		t.Fatal(err)
	}
	get := func(name string) *mat.Dense {
		return mat.NewDense(len(fixture[name]), len(fixture[name][0]), slices.Concat(fixture[name]...))
	}
	x, y := get("x"), get("y")
	all := maps.Clone(named)
	maps.Copy(all, composed)
	for name, k := range all {
		var each mat.Dense
		each.Apply(func(i, j int, _ float64) float64 { return k.Eval(x.RawRowView(i), y.RawRowView(j)) }, get(name))
		wantMatrix(t, name+", by Eval", &each, get(name), 1e-11)
		wantMatrix(t, name+", by Gram", must(kernels.Gram(k, x, y))(t), get(name), 1e-11)
	}
	for name, f := range map[string]fitter{
		"Nystroem":          kernels.Nystrom{Kernel: named["RBF"], Given: get("landmarks")},
		"RBFSampler, pairs": kernels.RFF{Frequencies: get("frequencies"), Pairs: true},
	} {
		wantMatrix(t, name, must(must(f.Fit(x))(t).Transform(x))(t), get(name), 2e-6)
	}
}
