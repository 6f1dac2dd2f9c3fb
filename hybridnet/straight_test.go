package hybridnet_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func logNormal(r *rand.Rand, spread float64) float64 { return math.Exp(spread * r.NormFloat64()) }

// sized returns n long-tailed amounts that are all of about one size.
func sized(r *rand.Rand, n int, spread float64) (amounts []float64) {
	size := 100 * logNormal(r, 1.5)
	for range n {
		amounts = append(amounts, size*logNormal(r, spread))
	}
	return amounts
}

func TestALinearLawInLongTailsIsLeastSquares(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) []float64{
		"a small difference": func(r *rand.Rand) []float64 {
			x := sized(r, 2, 0.05)
			return append(x, x[0]-x[1]+r.NormFloat64()/10)
		},
		"columns that repeat others": func(r *rand.Rand) []float64 {
			x := sized(r, 2, 0.4)
			return append(x, x[0]+x[1], 3*x[0], x[0]-x[1]+r.NormFloat64())
		},
		"a noisy sum of like columns": func(r *rand.Rand) []float64 {
			x := sized(r, 6, 0.3)
			return append(x, x[0]+x[1]+x[2]+x[3]+x[4]+x[5]+1000*r.NormFloat64())
		},
		"noise that grows with the size": func(r *rand.Rand) []float64 {
			x := sized(r, 2, 1)
			return append(x, (x[0]+x[1])*(1+r.NormFloat64()/20))
		},
	} {
		src := drawnRegression(600, draw)
		rows := rowsOf(t, src)
		got := must(fit(t, hn.Run{Data: src, Net: hn.Net{}}).Predict(rows.Test.X))(t)
		want := leastSquaresPredictions(t, rows)
		deviation := stat.StdDev(mat.Col(nil, 0, rows.Train.Y), nil)
		miss := math.Sqrt(squaredError(got, rows.Test.Y)) - math.Sqrt(squaredError(want, rows.Test.Y))
		wantNear(t, name, miss, 0, deviation/100)
	}
}

// leastSquaresPredictions predicts the test rows by a singular value decomposition of the training rows.
func leastSquaresPredictions(t *testing.T, rows *datasets.Data) mat.Matrix {
	withConstant := func(x mat.Matrix) *mat.Dense {
		n, _ := x.Dims()
		var wider mat.Dense
		wider.Augment(x, mat.NewVecDense(n, slices.Repeat([]float64{1}, n)))
		return &wider
	}
	var svd mat.SVD
	if !svd.Factorize(withConstant(rows.Train.X), mat.SVDThin) {
		t.Fatal("the training rows have no decomposition")
	}
	var slopes, values mat.Dense
	svd.SolveTo(&slopes, rows.Train.Y, svd.Rank(1e-6))
	values.Mul(withConstant(rows.Test.X), &slopes)
	return &values
}

func TestEachTargetsStraightColumnExtrapolates(t *testing.T) {
	r, src := rand.New(rand.NewPCG(5, 6)), datasets.Matrix{}
	y := mat.NewDense(600, 2, nil)
	for i := range 600 {
		a, b := logNormal(r, 1.5), logNormal(r, 1.5)
		src.Rows = append(src.Rows, []float64{a, b})
		y.SetRow(i, []float64{a + r.NormFloat64()/100, 2*b + r.NormFloat64()/100})
	}
	src.Y = y
	got := must(fit(t, hn.Run{Data: src, Net: hn.Net{}}).Predict(mat.NewDense(1, 2, []float64{1e4, 3e4})))(t)
	wantNear(t, "the first target", got.At(0, 0), 1e4, 100)
	wantNear(t, "the second", got.At(0, 1), 6e4, 600)
}
