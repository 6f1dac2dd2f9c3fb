package linalg

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The matrix min(i, j), for i and j from 1 to n, has the eigenvalues 1/(4·sin²((2k − 1)π/(4n + 2))).
func TestLeadingEigenOfBrownianMotion(t *testing.T) {
	const n, size = 60, 12
	k := mat.NewDense(n, n, nil)
	k.Apply(func(i, j int, _ float64) float64 { return float64(min(i, j) + 1) }, k)
	values, vectors, err := LeadingEigen(n, size, 8, func(dst, rows *mat.Dense) { dst.Mul(rows, k) })
	if err != nil {
		t.Fatal(err)
	}
	for rank := 1; rank <= 3; rank++ {
		want := 1 / (4 * math.Pow(math.Sin(float64(2*rank-1)*math.Pi/(4*n+2)), 2))
		vector := vectors.ColView(size - rank)
		var miss mat.VecDense
		miss.MulVec(k, vector)
		miss.AddScaledVec(&miss, -want, vector)
		if !(math.Abs(values[size-rank]/want-1) < 1e-9 && miss.Norm(2) < 1e-6*want && mat.Norm(vector, 2) > 0.999) {
			t.Errorf("eigenvalue %d is %v, want %v; its vector misses by %v", rank, values[size-rank], want, miss.Norm(2))
		}
	}
}
