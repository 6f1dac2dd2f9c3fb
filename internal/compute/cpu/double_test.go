package cpu

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// drawDense returns a view with gaps between its rows.
func drawDense(rng *rand.Rand, rows, cols int) Dense {
	m := NewDense(rows, cols+3)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m.Columns(1, cols+1)
}

func turnedIf(transposed bool, m Dense) Dense {
	if transposed {
		return DenseOf(mat.DenseCopyOf(m.Mat().T()))
	}
	return m
}

func TestDoubleProductsAreTheirDefinitionAtAnyThreadCount(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	sizes := [][3]int{{1, 1, 1}, {7, 25, 3}, {50, 49, 250}, {250, 530, 40}, {200, 270, 270}}
	for _, size := range sizes {
		for flags := range 16 {
			m, n, k := size[0], size[1], size[2]
			p := DoubleProduct{TransA: flags&1 != 0, TransB: flags&2 != 0, Add: rng.IntN(2) == 0, Scale: -0.5}
			p.Distance, p.Upper, p.LowerB = flags/4 == 1, flags/4 >= 2, flags/4 == 3
			a, b, before := drawDense(rng, m, k), drawDense(rng, k, n), drawDense(rng, m, n)
			for i := 0; p.LowerB && i < k; i++ {
				clear(b.Row(i)[max(0, i+n-k+1):])
			}
			p.A, p.B = turnedIf(p.TransA, a), turnedIf(p.TransB, b)
			want, term := before.Clone(), times
			if p.Distance {
				term = squaredDifference
			}
			w := &doubleWalk{k: k, rowStep: a.Stride, colStep: 1, bStep: b.Stride, cStep: n, scale: p.Scale}
			if p.Add {
				w.keep = 1
			}
			defineTile(want.Data, a.Data, b.Data, w, m, n, term)
			for _, l := range usable() {
				var results []Dense
				for _, threads := range []int{1, 5} {
					p.C = before.Clone()
					newDevice(l, threads).Double(t.Context()).Product(p)
					results = append(results, p.C)
				}
				for at, x := range want.Data {
					got, again := results[0].Data[at], results[1].Data[at]
					if wanted := !p.Upper || at%n >= at/n; wanted && (!(math.Abs(got-x) < 1e-11) || got != again) {
						t.Fatalf("%s, %v, flags %d: element %d is %v and %v, not %v", l.name, size, flags, at, got, again, x)
					}
				}
			}
		}
	}
}

func TestSubstituteUndoesAProduct(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, l := range usable() {
		for _, n := range []int{1, 13, MostSubstituted} {
			for _, transposed := range []bool{false, true} {
				u, x := drawDense(rng, n, n), drawDense(rng, n, 101)
				for i := range n {
					clear(u.Row(i)[:i])
					u.Row(i)[i] += 20
				}
				var b mat.Dense
				b.Mul(turnedIf(transposed, u).Mat(), x.Mat())
				for i := 1; i < n; i++ {
					u.Row(i)[i-1] = math.NaN()
				}
				newDevice(l, 3).Double(t.Context()).Substitute(u, DenseOf(&b), transposed)
				if !mat.EqualApprox(&b, x.Mat(), 1e-12) {
					t.Errorf("%s, order %d, transposed %v: wrong solution", l.name, n, transposed)
				}
			}
		}
	}
}

func TestDoubleExpIsRightToTheLastDigits(t *testing.T) {
	x := []float64{0, -700, 700, 1e-300}
	for v := -90.0; v < 10; v += 0.0371 {
		x = append(x, v)
	}
	for _, l := range usable() {
		got := append(slices.Clone(x), math.NaN())
		newDevice(l, 1).Double(t.Context()).Exp(got)
		for i, v := range x {
			if !(math.Abs(got[i]/math.Exp(v)-1) < 1e-15) {
				t.Fatalf("%s: exp(%v) is %v, not %v", l.name, v, got[i], math.Exp(v))
			}
		}
		if !math.IsNaN(got[len(x)]) {
			t.Errorf("%s: exp(NaN) is %v", l.name, got[len(x)])
		}
	}
}

func TestDoubleStartsNoTaskOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := 0
	New(1).Double(ctx).Each(10, func(_ Double, task int) {
		done++
		if task == 2 {
			cancel()
		}
	})
	if done != 3 {
		t.Errorf("%d tasks were done, not 3", done)
	}
}
