package kernels_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/kernels"
)

func TestMulAgainstGonum(t *testing.T) {
	// A matrix, a transpose and a view.
	forms := func(rows, cols int) []mat.Matrix {
		return []mat.Matrix{normals(rows, cols), normals(cols, rows).T(), normals(rows+2, cols+3).Slice(1, rows+1, 2, cols+2)}
	}
	for _, size := range [][3]int{{1, 1, 1}, {7, 1, 5}, {33, 130, 67}} {
		for i, a := range forms(size[0], size[1]) {
			for j, b := range forms(size[1], size[2]) {
				var want mat.Dense
				want.Mul(a, b)
				wantMatrix(t, fmt.Sprint(size, i, j), must(kernels.Mul(a, b))(t), &want, 2e-5)
			}
		}
	}
}

func TestGramOfManyWideRowsFarFromTheOrigin(t *testing.T) {
	x := normals(600, 300)
	x.Apply(func(_, _ int, v float64) float64 { return float64(float32(v + 100)) }, x)
	y := mat.DenseCopyOf(x.Slice(560, 600, 0, 300))
	for _, k := range []kernels.Kernel{
		kernels.RBF{Gamma: 0.002}, kernels.Matern{Nu: 0.5, Gamma: 0.04}, kernels.Laplacian{Gamma: 0.003},
	} {
		got, want := must(kernels.Gram(k, x, y))(t), &mat.Dense{}
		want.Apply(func(i, j int, _ float64) float64 { return k.Eval(x.RawRowView(i), y.RawRowView(j)) }, got)
		wantMatrix(t, fmt.Sprintf("%+v", k), got, want, 1e-13)
	}
}

func TestGammaIsOneOverTheMedian(t *testing.T) {
	x := normals(7, 3) // 21 pairs
	x.MulElem(x, x)
	for _, k := range []kernels.Kernel{
		kernels.RBF{Scale: 2}, kernels.Laplacian{Scale: 2}, kernels.Laplacian{Scale: 2, Euclidean: true},
		kernels.ChiSquared{Scale: 2},
	} {
		var values []float64
		gram := must(kernels.Gram(k, x, nil))(t)
		for i := range 7 {
			values = append(values, gram.RawRowView(i)[:i]...)
		}
		slices.Sort(values)
		if !(math.Abs(values[10]-math.Exp(-2)) <= 1e-14) {
			t.Errorf("%#v: the median value is %v, want exp(−2)", k, values[10])
		}
	}
	var squares []float64
	for i := range 7 {
		squares = append(squares, floats.Dot(x.RawRowView(i), x.RawRowView(i)))
	}
	slices.Sort(squares)
	if k := must(kernels.Nystrom{Kernel: kernels.Polynomial{}, Landmarks: 2}.Fit(x))(
		t).Kernel.(kernels.Polynomial); !(math.Abs(k.Gamma*squares[3]-1) <= 1e-14) {
		t.Errorf("got %+v, and the median squared length is %v", k, squares[3])
	}
}

// embedding has all of RBF's methods but one.
type embedding struct{ kernels.RBF }

func (embedding) Eval(x, y []float64) float64 { return x[0] * y[0] }

func TestStructThatEmbedsRBFIsNotOne(t *testing.T) {
	x := mat.NewDense(2, 2, []float64{2, 7, 3, 9})
	for _, k := range []kernels.Kernel{embedding{}, &embedding{}} {
		wantMatrix(t, "Gram", must(kernels.Gram(k, x, nil))(t), mat.NewDense(2, 2, []float64{4, 6, 6, 9}), 0)
	}
}
