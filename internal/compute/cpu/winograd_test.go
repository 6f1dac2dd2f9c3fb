//go:build amd64 && !purego

package cpu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
)

// unevenLines has rows whose sizes span 16 decades. Every fifth is all zeros, and every third has no negative value.
func unevenLines(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	for i := range rows {
		size := math.Pow(10, 16*rng.Float64()-8) * float64(min(i%5, 1))
		for j := range cols {
			x := rng.NormFloat64()
			if i%3 == 0 {
				x = math.Abs(x)
			}
			m.Set(i, j, float64(float32(size*x)))
		}
	}
	return m
}

func upload(d *Device, m mat.Matrix, transposed bool) compute.Matrix {
	if transposed {
		m = m.T()
	}
	rows, cols := m.Dims()
	values := make([]float32, rows*cols)
	for at := range values {
		values[at] = float32(m.At(at/cols, at%cols))
	}
	return compute.Upload(d, rows, cols, values)
}

func TestWinogradErrsByRoundingsOfTheLengths(t *testing.T) {
	l := *append(supported(), &portable)[0]
	if l.winograd = winogradFor(&l); l.winograd == nil {
		t.Skip("the processor has no AVX-512")
	}
	if !l.winogradAgrees() {
		t.Error("the routines fail their own check")
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, s := range [][3]int{{32, 96, 96}, {33, 97, 113}, {58, 301, 130}, {47, 128, 2100}, {275, 905, 150}} {
		m, k, n := s[0], s[1], s[2]
		a, b := unevenLines(rng, m, k), unevenLines(rng, n, k)
		var want mat.Dense
		want.Mul(a, b.T())
		for way := range 8 {
			var results [2][]float32
			for i, threads := range []int{1, 3} {
				d := newDevice(&l, threads)
				p := compute.Product{TransA: way&1 != 0, TransB: way&2 != 0, Reused: way&4 != 0, LowPrecision: true}
				p.C, p.A, p.B = d.Alloc(m, n), upload(d, a, p.TransA), upload(d, b.T(), p.TransB)
				d.Multiply(p.B, p.B, p.B) // a packed copy of this must not be used again
				d.Product(p)
				d.Copy(p.B, upload(d, b.T(), p.TransB))
				d.Product(p)
				if results[i], _ = compute.Download(d, p.C); d.winograd.productJob == nil {
					t.Fatalf("%v is not computed Winograd's way", s)
				}
			}
			if !slices.Equal(results[0], results[1]) {
				t.Errorf("%v, way %d: the threads change the result", s, way)
			}
			for at, got := range results[0] {
				i, j := at/n, at%n
				lengths := floats.Norm(a.RawRowView(i), 2) * floats.Norm(b.RawRowView(j), 2)
				if !(math.Abs(float64(got)-want.At(i, j)) <= 16*0x1p-24*lengths) {
					t.Fatalf("%v, way %d: element (%d, %d) is %v, want %v", s, way, i, j, got, want.At(i, j))
				}
			}
		}
	}
}
