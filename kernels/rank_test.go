package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

// With every row a landmark, the best error of rank r is that of the other eigenvalues (Eckart and Young).
func TestARankOfManyLandmarksIsNearlyTheBest(t *testing.T) {
	const rows, rank = 300, 20
	for _, distinct := range []int{rows, 7} {
		rng, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, 6, nil)
		x.Apply(func(i, j int, _ float64) float64 { return rng.NormFloat64() }, x)
		for i := distinct; i < rows; i++ {
			x.SetRow(i, x.RawRowView(i%distinct))
		}
		m, err := kernels.Nystrom{Landmarks: rows, Rank: rank}.Fit(x)
		if err != nil {
			t.Fatal(err)
		}
		gram, err := kernels.Gram(m.Kernel, x, nil)
		var eigen mat.EigenSym
		if err != nil || !eigen.Factorize(mat.NewSymDense(rows, gram.RawMatrix().Data), false) {
			t.Fatal(err)
		}
		values := eigen.Values(nil)
		best := floats.Norm(values[:rows-rank], 2) / floats.Norm(values, 2)
		if got, err := m.RelativeError(x); err != nil || !(math.Abs(got-best) < 0.01*best+1e-5) {
			t.Errorf("%d distinct rows: the error is %v, %v, and the least possible %v", distinct, got, err, best)
		}
	}
}
