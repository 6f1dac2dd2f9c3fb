package kernels_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

func failure[T any](_ T, err error) error { return err }

func TestBadInputIsNamed(t *testing.T) {
	x, squares, nan := normals(6, 3), &mat.Dense{}, normals(6, 3)
	squares.MulElem(x, x)
	nan.Set(4, 2, math.NaN())
	gram := func(k kernels.Kernel) error { return failure(kernels.Gram(k, x, nil)) }
	fit := func(f fitter) error { return failure(f.Fit(x)) }
	m := must(kernels.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 2}.Fit(squares))(t)
	for words, err := range map[string]error{ // the words are parted by |
		"x is nil":                   failure(kernels.Gram(nil, nil, nil)),
		"y is nil":                   failure(kernels.Gram(nil, x, (*mat.Dense)(nil))),
		"x is an empty":              failure(kernels.Gram(nil, &mat.Dense{}, nil)),
		"NaN|row 4, column 2":        failure(kernels.Gram(nil, x, nan)),
		"Inf|float32":                failure(kernels.Gram(nil, mat.NewDense(1, 1, []float64{1e39}), nil)),
		"y|6 values, not 3":          failure(kernels.Gram(nil, x, x.T())),
		"6×3|cannot multiply":        failure(kernels.Mul(x, x)),
		"b is nil":                   failure(kernels.Mul(x, nil)),
		"empty":                      failure(kernels.Mul(&mat.Dense{}, &mat.Dense{})),
		"RBF|Gamma|-1":               gram(kernels.RBF{Gamma: -1}),
		"Learning|all":               gram(kernels.Laplacian{Learn: "all"}),
		"Matern|Nu|2":                gram(kernels.Matern{Nu: 2}),
		"Polynomial|Degree":          gram(kernels.Polynomial{Degree: -1}),
		"Offset|NaN":                 gram(kernels.Polynomial{Offset: math.NaN()}),
		"ArcCosine|Degree|3":         gram(kernels.ArcCosine{Degree: 3}),
		"ChiSquared|negative|row":    gram(kernels.ChiSquared{Tanh: true}),
		"Additive|negative":          fit(kernels.Nystrom{Kernel: kernels.AdditiveChiSquared{}}),
		"Given|negative":             failure(kernels.Nystrom{Kernel: kernels.ChiSquared{}, Given: x}.Fit(squares)),
		"x has|negative":             failure(m.Transform(x)),
		"6 values, not 3":            failure(m.RelativeError(squares.T())),
		"no tensor|landmarks":        failure(m.Tensor("phases")),
		"Fit method":                 failure(new(kernels.Map).Transform(x)),
		"not one that":               failure((*kernels.Map)(nil).Tensor("weights")),
		"Features|-1":                fit(kernels.Fastfood{Features: -1}),
		"GB":                         fit(kernels.RFF{Features: 1 << 30}),
		"too large|Nystrom":          fit(kernels.RFF{Kernel: kernels.Laplacian{Gamma: 1e35}}),
		"Pairs|even":                 fit(kernels.RFF{Features: 3, Pairs: true}),
		"Linear|Nystrom":             fit(kernels.RFF{Kernel: kernels.Linear{}}),
		"embedding|Frequency":        fit(kernels.RFF{Kernel: embedding{}}),
		"Frequencies|6×3|3 inputs":   fit(kernels.RFF{Frequencies: x}),
		"Frequencies|NaN":            fit(kernels.RFF{Frequencies: nan.T()}),
		"leave out Kernel":           fit(kernels.RFF{Frequencies: x.T(), Kernel: kernels.RBF{}}),
		"6 features|Features is 5":   fit(kernels.RFF{Frequencies: x.T(), Features: 5}),
		"no kernel":                  failure(must(kernels.RFF{Frequencies: x.T()}.Fit(x))(t).RelativeError(x)),
		"Sampling|best":              fit(kernels.Nystrom{Sampling: "best"}),
		"needs Labels":               fit(kernels.Nystrom{Sampling: kernels.ByClass}),
		"1 Labels for 6":             fit(kernels.Nystrom{Sampling: kernels.ByClass, Labels: []int{0}}),
		"Rank is 3|2 landmarks":      fit(kernels.Nystrom{Landmarks: 2, Rank: 3}),
		"6 columns|has 3":            fit(kernels.Nystrom{Given: x.T()}),
		"leave out Sampling":         fit(kernels.Nystrom{Given: x, Sampling: kernels.KMeans}),
		"leverage|positive definite": fit(kernels.Nystrom{Kernel: kernels.Polynomial{Offset: -1}, Sampling: kernels.Leverage}),
		"not all finite":             fit(kernels.Nystrom{Kernel: kernels.Polynomial{Gamma: 1e20}, Landmarks: 2}),
		"not positive for any row": failure(
			kernels.Nystrom{Kernel: kernels.Linear{}, Sampling: kernels.DrineasMahoney}.Fit(mat.NewDense(2, 2, nil))),
	} {
		for word := range strings.SplitSeq("kernels: |"+words, "|") {
			if err == nil || !strings.Contains(err.Error(), word) {
				t.Errorf("got the error %v, want one with %q", err, words)
			}
		}
	}
	for _, k := range []kernels.Kernel{
		kernels.ChiSquared{}, kernels.AdditiveChiSquared{}, kernels.Matern{Nu: 2}, kernels.ArcCosine{Degree: 3},
	} {
		if got := k.Eval([]float64{-1}, []float64{2}); !math.IsNaN(got) {
			t.Errorf("%#v gives %v, want NaN", k, got)
		}
	}
}

func TestRowsThatAreAllTheSameGiveFiniteFeatures(t *testing.T) {
	for _, x := range []*mat.Dense{mat.NewDense(3, 2, nil), mat.NewDense(1, 2, []float64{1, 2})} {
		for name, k := range named {
			for _, s := range []kernels.Sampling{"", kernels.KMeans, kernels.DrineasMahoney, kernels.Leverage} {
				m, err := kernels.Nystrom{Kernel: k, Landmarks: 4, Sampling: s}.Fit(x)
				if err != nil && strings.Contains(err.Error(), "positive") {
					continue // the rows cannot be weighted
				}
				if z := must(must(m, err)(t).Transform(x))(t); !(mat.Norm(z, 2) < 100) {
					t.Errorf("%s, %q: %v", name, s, z.RawMatrix().Data)
				}
			}
		}
	}
}
