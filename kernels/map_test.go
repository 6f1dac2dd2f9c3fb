package kernels_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

type fitter interface {
	Fit(mat.Matrix) (*kernels.Map, error)
}

func errorOf(t *testing.T, f fitter, x mat.Matrix) float64 {
	t.Helper()
	return must(must(f.Fit(x))(t).RelativeError(x))(t)
}

// sinc is Πᵢ sin(xᵢ−yᵢ)/(xᵢ−yᵢ), whose frequencies are uniform from −1 to 1.
type sinc struct{}

func (sinc) Eval(x, y []float64) float64 {
	k := 1.0
	for i := range x {
		if d := x[i] - y[i]; d != 0 {
			k *= math.Sin(d) / d
		}
	}
	return k
}

func (sinc) Frequency(w []float64, rng *rand.Rand) {
	for i := range w {
		w[i] = 2*rng.Float64() - 1
	}
}

// One feature's estimate has a variance of about 1, and these kernels' values are about a half.
func TestRandomMapsConvergeToEveryKernelThatTheyTake(t *testing.T) {
	const features = 1 << 14
	x, all := normals(30, 5), map[string]kernels.Kernel{"own": sinc{}}
	maps.Copy(all, named)
	for name, k := range all {
		isotropic := name == "RBF" || name == "Euclidean Laplacian" || strings.HasPrefix(name, "Matern")
		spectral := isotropic || name == "Laplacian" || name == "own"
		for f, takes := range map[fitter]bool{
			kernels.RFF{Kernel: k, Features: features}:                                spectral,
			kernels.RFF{Kernel: k, Features: features, Pairs: true}:                   spectral,
			kernels.RFF{Kernel: k, Features: features, Orthogonal: true}:              isotropic,
			kernels.RFF{Kernel: k, Features: features, Orthogonal: true, Pairs: true}: isotropic,
			kernels.Fastfood{Kernel: k, Features: features + 1}:                       isotropic,
		} {
			m, err := f.Fit(x)
			if (err == nil) != takes {
				t.Errorf("%#v gives the error %v", f, err)
			}
			if err != nil {
				continue
			}
			z := must(m.Transform(x))(t)
			miss := must(kernels.Mul(z, z.T()))(t)
			miss.Apply(func(i, j int, v float64) float64 { return v - k.Eval(x.RawRowView(i), x.RawRowView(j)) }, miss)
			if scaled := mat.Norm(miss, 2) / 30 * math.Sqrt(features); !(scaled < 2) {
				t.Errorf("%#v: the error is %.3g/√D", f, scaled)
			}
		}
	}
}

func TestNystromConvergesToEveryDefiniteKernel(t *testing.T) {
	x := normals(100, 3)
	x.MulElem(x, x)
	for name, k := range named {
		if name == "chi2, tanh" {
			continue
		}
		few, more, all := errorOf(t, kernels.Nystrom{Kernel: k, Landmarks: 2}, x), errorOf(t,
			kernels.Nystrom{Kernel: k, Landmarks: 30}, x), errorOf(t, kernels.Nystrom{Kernel: k, Landmarks: 110}, x)
		if !(more < few/2 && all < 1e-4) {
			t.Errorf("%s: 2, 30 and 110 landmarks of 100 rows give errors of %.3g, %.3g and %.3g", name, few, more, all)
		}
	}
	// So many take a Cholesky factor, and here nearly all of them repeat.
	if got := errorOf(t, kernels.Nystrom{Landmarks: 520}, x); !(got < 1e-4) {
		t.Errorf("520 landmarks give an error of %.3g", got)
	}
}

// With every row a landmark, a Rank must give the best approximation of that rank (Eckart and Young).
func TestRankKeepsTheLargestEigenvalues(t *testing.T) {
	x := normals(20, 4)
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(20, must(kernels.Gram(nil, x, nil))(t).RawMatrix().Data), false)
	values := eigen.Values(nil)
	if got, want := errorOf(t, kernels.Nystrom{Landmarks: 20, Rank: 6}, x), floats.Norm(values[:14], 2)/floats.Norm(values,
		2); !(math.Abs(got-want) <= 1e-5) {
		t.Errorf("the error is %v, want %v", got, want)
	}
}

func TestRelativeErrorOverSeveralChunks(t *testing.T) {
	x := normals(600, 3)
	m := must(kernels.RFF{Features: 16}.Fit(x))(t)
	z, k, miss := must(m.Transform(x))(t), must(kernels.Gram(m.Kernel, x, nil))(t), &mat.Dense{}
	miss.Mul(z, z.T())
	miss.Sub(miss, k)
	if got, want := must(m.RelativeError(x))(t), mat.Norm(miss, 2)/mat.Norm(k, 2); !(math.Abs(got-want) <= 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOrthogonalFrequencies(t *testing.T) {
	x := normals(40, 16)
	w := must(must(kernels.RFF{Features: 37, Orthogonal: true}.Fit(x))(t).Tensor("frequencies"))(t)
	for i := range 37 {
		for j := i - i%16; j < i; j++ {
			if a, b := w.ColView(i), w.ColView(j); !(math.Abs(mat.Dot(a, b)) <= 1e-6*mat.Norm(a, 2)*mat.Norm(b, 2)) {
				t.Errorf("frequencies %d and %d are not orthogonal", i, j)
			}
		}
	}
	var plain, orthogonal float64
	for seed := range uint64(10) {
		plain += errorOf(t, kernels.RFF{Features: 64, Pairs: true, Seed: seed}, x)
		orthogonal += errorOf(t, kernels.RFF{Features: 64, Pairs: true, Orthogonal: true, Seed: seed}, x)
	}
	if !(orthogonal < 0.8*plain) {
		t.Errorf("the errors are %.3g with them and %.3g without", orthogonal/10, plain/10)
	}
}

func TestSeedRepeatsAMapForEveryGoroutine(t *testing.T) {
	x := normals(30, 70)
	for _, seeded := range []func(uint64) fitter{
		func(seed uint64) fitter { return kernels.RFF{Features: 9, Seed: seed} },
		func(seed uint64) fitter { return kernels.Fastfood{Features: 9, Seed: seed} },
		func(seed uint64) fitter { return kernels.Nystrom{Landmarks: 9, Seed: seed} },
	} {
		want := must(must(seeded(1).Fit(x))(t).Transform(x))(t)
		if mat.Equal(must(must(seeded(2).Fit(x))(t).Transform(x))(t), want) {
			t.Errorf("%T ignores its seed", seeded(0))
		}
		var wg sync.WaitGroup
		m := must(seeded(1).Fit(x))(t)
		for i := range 30 {
			wg.Go(func() {
				if got, err := m.Transform(x.RowView(i).T()); err != nil || !mat.Equal(got, want.RowView(i).T()) {
					t.Errorf("%T: row %d differs alone, with the error %v", seeded(0), i, err)
				}
			})
		}
		wg.Wait()
	}
}
