package machine

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/kernels"
)

// Seven tiles are dealt to one, two or three lanes, and are too few for eight.
func TestAnExpansionHasTheSameBitsOnAnyLanes(t *testing.T) {
	k, all := kernels.RBF{Gamma: 0.5}, drawTable(3700)
	e := expansion{kernel: formOf(k), centres: all.x, coefficients: cpu.DenseOf(all.y)}
	z := all.x.top(150)
	var gram, want mat.Dense
	rows, centres := z.wide(), all.x.wide()
	gram.Apply(func(i, j int, _ float64) float64 { return k.Eval(rows.RawRowView(i), centres.RawRowView(j)) },
		mat.NewDense(z.rows, all.x.rows, nil))
	want.Mul(&gram, all.y)

	var first []float64
	for _, threads := range []int{1, 2, 3, 8} {
		d, got := cpu.New(threads), cpu.NewDense(z.rows, 2)
		if err := e.on(d, d, z.rows)(got, z.upload(d), t.Context().Err); err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = got.Data
		}
		if !slices.Equal(got.Data, first) || !mat.EqualApprox(got.Mat(), &want, 1e-6*mat.Norm(&want, math.Inf(1))) {
			t.Errorf("on %d threads the first row is %v, want %v", threads, got.Row(0), want.RawRowView(0))
		}
	}
}
