package kernels_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

// spreadOut returns rows about 1 apart, which take the given centres in turn.
func spreadOut(rows, cols int, centres ...float64) *mat.Dense {
	x := normals(rows, cols)
	x.Apply(func(i, _ int, v float64) float64 { return centres[i%len(centres)] + math.Abs(v) }, x)
	return x
}

var layouts = map[string][]float64{"far": {1.7e9}, "spread": {0, 5000}, "far and spread": {0, 1.7e9, 1.7e12}}

func byEval(k kernels.Kernel, x, y *mat.Dense) *mat.Dense {
	gram := mat.NewDense(x.RawMatrix().Rows, y.RawMatrix().Rows, nil)
	gram.Apply(func(i, j int, _ float64) float64 { return k.Eval(x.RawRowView(i), y.RawRowView(j)) }, gram)
	return gram
}

func TestGramKeepsNearDistancesAmongFarOnes(t *testing.T) {
	for _, far := range []float64{5000, 1.7e9, 1e15} {
		x, near := mat.NewDense(4, 1, []float64{0, 1, far, far + 1}), math.Exp(-0.5)
		want := mat.NewDense(4, 4, []float64{1, near, 0, 0, near, 1, 0, 0, 0, 0, 1, near, 0, 0, near, 1})
		wantMatrix(t, fmt.Sprint(far), must(kernels.Gram(kernels.RBF{Gamma: 0.5}, x, nil))(t), want, 1e-15)
	}
}

func TestGramHasFloat64sPrecision(t *testing.T) {
	all := map[string]kernels.Kernel{"own": sinc{}}
	maps.Copy(all, named)
	for _, level := range []string{"portable", "auto"} {
		t.Setenv("HYBRIDNET_CPU", level)
		for layout, centres := range layouts {
			x, y := spreadOut(37, 5, centres...), spreadOut(11, 5, centres...)
			clear(x.RawRowView(3))
			clear(y.RawRowView(4))
			for name, k := range all {
				wantMatrix(t, level+", "+layout+", "+name, must(kernels.Gram(k, x, y))(t), byEval(k, x, y), 1e-14)
			}
		}
	}
}

func TestArcCosineOfASmallAngle(t *testing.T) {
	for _, theta := range []float64{1e-12, 1e-8, 1e-4, 0.2, math.Pi - 1e-8} {
		x := mat.NewDense(2, 2, []float64{3, 0, math.Cos(theta), math.Sin(theta)})
		got, want := must(kernels.Gram(kernels.ArcCosine{}, x, nil))(t).At(0, 1), 1-theta/math.Pi
		if !(math.Abs(got-want) <= 1e-15) {
			t.Errorf("at an angle of %v the kernel is %v, want %v", theta, got, want)
		}
	}
}

// The three distances are 1, 2 and 3 units.
func TestGammaFromRowsOfAnyOriginAndUnit(t *testing.T) {
	for _, c := range []struct{ origin, unit float64 }{{1.7e9, 1}, {0, 1e17}, {0, 1e-20}} {
		x := mat.NewDense(3, 1, []float64{c.origin, c.origin + c.unit, c.origin + 3*c.unit})
		want := byEval(kernels.RBF{Gamma: 1 / (4 * c.unit * c.unit)}, x, x)
		wantMatrix(t, fmt.Sprint(c), must(kernels.Gram(nil, x, nil))(t), want, 1e-14)
		for _, f := range []fitter{kernels.RFF{}, kernels.Fastfood{}, kernels.Nystrom{Landmarks: 3}} {
			z := must(must(f.Fit(x))(t).Transform(x))(t)
			wantMatrix(t, fmt.Sprintf("%v, %T", c, f), must(kernels.Mul(z, z.T()))(t), want, 0.1)
		}
	}
}

// trueError is RelativeError by Eval and gonum.
func trueError(t *testing.T, m *kernels.Map, x *mat.Dense) float64 {
	z, k := must(m.Transform(x))(t), byEval(m.Kernel, x, x)
	var miss mat.Dense
	miss.Mul(z, z.T())
	miss.Sub(&miss, k)
	return mat.Norm(&miss, 2) / mat.Norm(k, 2)
}

func TestMapsOfFarAndSpreadRows(t *testing.T) {
	const rows, features = 24, 1 << 13
	random, exact := 5/math.Sqrt(features), 1e-4
	limits := map[fitter]float64{kernels.RFF{Kernel: sinc{}, Features: features}: random}
	for _, name := range []string{"RBF", "Matern 0.5", "Matern 2.5"} {
		limits[kernels.RFF{Kernel: named[name], Features: features, Pairs: true}] = random
		limits[kernels.Fastfood{Kernel: named[name], Features: features}] = random
	}
	limits[kernels.RFF{Kernel: named["Laplacian"], Features: features}] = random
	for name, k := range named {
		if name != "chi2, tanh" {
			limits[&kernels.Nystrom{Kernel: k, Landmarks: rows}] = exact
		}
	}
	// These take every row only if they can tell the rows apart.
	limits[&kernels.Nystrom{Kernel: named["RBF"], Landmarks: rows, Sampling: kernels.KMeans}] = exact
	limits[&kernels.Nystrom{Kernel: sinc{}, Landmarks: rows, Sampling: kernels.KMeans}] = exact
	for layout, centres := range layouts {
		x := spreadOut(rows, 3, centres...)
		for f, limit := range limits {
			m, err := f.Fit(x)
			if err != nil && layout != "spread" && strings.Contains(err.Error(), "not all finite") && growsFast(f) {
				continue
			}
			truth := trueError(t, must(m, err)(t), x)
			told := must(m.RelativeError(x))(t)
			if !(truth < limit && math.Abs(told-truth) < 1e-6) {
				t.Errorf("%s, %#v: the error is %.3g, and is said to be %.3g; want under %.3g", layout, f, truth, told, limit)
			}
		}
	}
}

// growsFast reports whether a map's kernel overflows a float32 on far rows.
func growsFast(f fitter) bool {
	n, ok := f.(*kernels.Nystrom)
	return ok && (n.Kernel == named["polynomial"] || n.Kernel == named["arc-cosine 2"])
}

// Rows go from the origin out past the point where a map changes its precision, and no feature may jump there.
func TestBothPrecisionsGiveOneMap(t *testing.T) {
	const rows = 80
	x := mat.NewDense(rows, 2, nil)
	for i := range rows {
		x.SetRow(i, []float64{float64(i / 2), 0.3*float64(i/2) + 0.7*float64(i%2)})
	}
	k := kernels.RBF{Gamma: 0.5}
	for _, f := range []fitter{
		kernels.RFF{Kernel: k, Features: 1 << 13}, kernels.RFF{Kernel: k, Features: 1 << 13, Pairs: true},
		kernels.Fastfood{Kernel: k, Features: 1<<13 + 1}, kernels.Nystrom{Kernel: k, Given: x.Slice(40, 80, 0, 2)},
	} {
		m, some := must(f.Fit(x))(t), x.Slice(40, 80, 0, 2).(*mat.Dense)
		z := must(m.Transform(some))(t)
		wantMatrix(t, fmt.Sprintf("%T", f), must(kernels.Mul(z, z.T()))(t), byEval(k, some, some), 0.06)
		for _, i := range []int{0, 39} {
			alone := must(m.Transform(some.Slice(i, i+1, 0, 2)))(t)
			if !slices.Equal(alone.RawRowView(0), z.RawRowView(i)) {
				t.Errorf("%T: row %d differs alone", f, i)
			}
		}
	}
}

func TestGivenMatricesKeepTheirDigits(t *testing.T) {
	x := spreadOut(5, 1, 1.7e9)
	landmarks := must(must(kernels.Nystrom{Given: x}.Fit(x))(t).Tensor("landmarks"))(t)
	wantMatrix(t, "the landmarks", landmarks, x, 0)

	z := must(must(kernels.RFF{Frequencies: mat.NewDense(1, 1, []float64{0.1}), Pairs: true}.Fit(x))(t).Transform(x))(t)
	sin, cos := math.Sincos(0.1 * x.At(2, 0))
	wantMatrix(t, "the features", z.Slice(2, 3, 0, 2), mat.NewDense(1, 2, []float64{cos, sin}), 1e-12)
}

func TestLeverageOfFarRowsIsThatOfTheSameRowsAtTheOrigin(t *testing.T) {
	f := kernels.Nystrom{Kernel: named["RBF"], Landmarks: 10, Sampling: kernels.Leverage}
	near := must(must(f.Fit(spreadOut(60, 3, 0)))(t).Tensor("landmarks"))(t)
	far := must(must(f.Fit(spreadOut(60, 3, 1.7e9)))(t).Tensor("landmarks"))(t)
	far.Apply(func(_, _ int, v float64) float64 { return v - 1.7e9 }, far)
	wantMatrix(t, "the landmarks", far, near, 1e-6)
}

func BenchmarkGram(b *testing.B) {
	for _, cols := range []int{8, 784} {
		x := spreadOut(2000, cols, 0)
		for _, name := range []string{"RBF", "Laplacian", "chi2", "arc-cosine 1"} {
			b.Run(fmt.Sprintf("%s/%d", name, cols), func(b *testing.B) {
				for b.Loop() {
					if _, err := kernels.Gram(named[name], x, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
