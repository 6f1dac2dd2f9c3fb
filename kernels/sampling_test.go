package kernels_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

// counts returns how many landmarks have each value, for rows of one column.
func counts(t *testing.T, f kernels.Nystrom, rows []float64) map[float64]int {
	all := map[float64]int{}
	for _, x := range must(must(f.Fit(mat.NewVecDense(len(rows), rows)))(t).Tensor("landmarks"))(t).RawMatrix().Data {
		all[x]++
	}
	return all
}

// wantShares tests how often, over many seeds, each of some outcomes happens.
func wantShares(t *testing.T, want []float64, outcome func(seed uint64) int) {
	t.Helper()
	const draws = 400
	got := make([]float64, len(want))
	for seed := range uint64(draws) {
		got[outcome(seed)] += 1.0 / draws
	}
	if !slices.EqualFunc(got, want, func(got, p float64) bool { return math.Abs(got-p) <= 3.5*math.Sqrt(p*(1-p)/draws) }) {
		t.Errorf("the shares are %.3f, want %.3f", got, want)
	}
}

// missing returns the first row that is no landmark, or their number.
func missing(t *testing.T, f kernels.Nystrom, rows ...float64) int {
	chosen := counts(t, f, rows)
	return slices.IndexFunc(append(rows, math.NaN()), func(x float64) bool { return chosen[x] == 0 })
}

func TestUniformSampling(t *testing.T) {
	wantShares(t, []float64{1. / 3, 1. / 3, 1. / 3},
		func(seed uint64) int { return missing(t, kernels.Nystrom{Landmarks: 2, Seed: seed}, 0, 1, 9) })
	if got := counts(t, kernels.Nystrom{Landmarks: 9}, []float64{0, 1, 2}); !maps.Equal(got, map[float64]int{0: 3, 1: 3, 2: 3}) {
		t.Errorf("with more landmarks than rows, got %v", got)
	}
	wantShares(t, []float64{0.25, 0.25, 0.5}, func(seed uint64) int {
		return missing(t, kernels.Nystrom{Landmarks: 2, Sampling: kernels.WithReplacement, Seed: seed}, 0, 1)
	})
}

func TestSamplingByClass(t *testing.T) {
	labels := slices.Concat(slices.Repeat([]int{7}, 50), slices.Repeat([]int{0}, 5), []int{-1})
	rows := slices.Concat(slices.Repeat([]float64{7}, 50), slices.Repeat([]float64{0}, 5), []float64{-1})
	if got := counts(t, kernels.Nystrom{Landmarks: 9, Sampling: kernels.ByClass, Labels: labels}, rows); !maps.Equal(got,
		map[float64]int{7: 4, 0: 4, -1: 1}) {
		t.Errorf("got %v", got)
	}
}

// The first of 0, 1 and 3 is uniform, and the second in proportion to its squared distance.
func TestKMeansSampling(t *testing.T) {
	wantShares(t, []float64{(4./5 + 4./13) / 3, (9./10 + 9./13) / 3, (1./10 + 1./5) / 3}, func(seed uint64) int {
		return missing(t, kernels.Nystrom{Landmarks: 2, Sampling: kernels.KMeans, Seed: seed}, 0, 1, 3)
	})
	if got := counts(t, kernels.Nystrom{Landmarks: 4, Sampling: kernels.KMeans},
		append(make([]float64, 99), 1, 2, 3)); len(got) != 4 {
		t.Errorf("a row was repeated while others were left: %v", got)
	}
}

func TestDrineasMahoneySampling(t *testing.T) {
	rows, f := []float64{1, 1.5}, kernels.Nystrom{Kernel: kernels.Linear{}, Landmarks: 1, Sampling: kernels.DrineasMahoney}
	p := map[float64]float64{1: 1 / (1 + 5.0625), 1.5: 5.0625 / (1 + 5.0625)} // k(x, x)² = x⁴
	wantShares(t, []float64{p[1.5], p[1]}, func(seed uint64) int { f.Seed = seed; return missing(t, f, rows...) })

	f.Landmarks, f.Rank = 30, 1
	x := mat.NewVecDense(2, rows)
	m := must(f.Fit(x))(t)
	var want mat.Dense
	want.Apply(func(_, _ int, l float64) float64 { return 1 / math.Sqrt(30*p[l]) }, must(m.Tensor("landmarks"))(t).T())
	wantMatrix(t, "the scales", must(m.Tensor("scales"))(t), &want, 1e-6)
	if !(must(m.RelativeError(x))(t) < 1e-5) {
		t.Error("a kernel of rank 1 is not exact at rank 1")
	}
}

// One landmark is drawn in proportion to the diagonal of K·(K + λI)⁻¹, with λ the sum of all eigenvalues but the first.
func TestLeverageSampling(t *testing.T) {
	// K is a block of nine ones a side, and a lone 1. So λ is 1, and the nine have 9/10 between them, against 1/2.
	rows := append(make([]float64, 9), 100)
	wantShares(t, []float64{0.5 / 1.4, 0.9 / 1.4}, func(seed uint64) int {
		return counts(t, kernels.Nystrom{Kernel: kernels.RBF{Gamma: 1}, Landmarks: 1, Sampling: kernels.Leverage, Seed: seed},
			rows)[0]
	})
}
