package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// exponentialGram returns the Gram matrix of exp(−|x − y|) on random points, with a little added to its diagonal.
func exponentialGram(n int) cpu.Dense {
	rng, x, a := rand.New(rand.NewPCG(1, 2)), make([]float64, n), cpu.NewDense(n, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	for i := range n {
		for j := range n {
			a.Row(i)[j] = math.Exp(-math.Abs(x[i] - x[j]))
		}
		a.Row(i)[i] += 0.1
	}
	return a
}

func TestBlockedAlgebraAgreesWithGonumAtAnyThreadCount(t *testing.T) {
	for _, n := range []int{1, 24, 25, 121, 530} {
		a := exponentialGram(n)
		var want mat.Cholesky
		var wantInverse mat.SymDense
		if !want.Factorize(mat.NewSymDense(n, a.Data)) || want.InverseTo(&wantInverse) != nil {
			t.Fatal("gonum cannot factor the matrix")
		}
		var inverses []mat.Matrix
		for _, threads := range []int{1, 4} {
			d := cpu.New(threads).Double(t.Context())
			u, err := FactorBlocked(d, a.Clone())
			if err != nil || !(math.Abs(u.LogDet()-want.LogDet()) < 1e-9) {
				t.Fatalf("order %d: log det is %v, not %v (%v)", n, u.LogDet(), want.LogDet(), err)
			}
			identity := a.Clone()
			u.Solve(d, identity)
			for i := range n {
				identity.Row(i)[i]--
			}
			if size := mat.Norm(identity.Mat(), 2); !(size < 1e-9) {
				t.Errorf("order %d: A⁻¹A is %v from the identity", n, size)
			}
			u.Invert(d, a.Clone())
			inverses = append(inverses, mat.NewSymDense(n, u.Data))
		}
		if !mat.EqualApprox(inverses[0], &wantInverse, 1e-9) || !mat.Equal(inverses[0], inverses[1]) {
			t.Errorf("order %d: the inverse is wrong, or depends on the threads", n)
		}
	}
}

func TestFactorBlockedSaysWhyItStopped(t *testing.T) {
	for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
		a := exponentialGram(200)
		a.Row(150)[150] = bad
		if _, err := FactorBlocked(cpu.New(2).Double(t.Context()), a); !errors.Is(err, ErrNotPositive) {
			t.Errorf("with %v on the diagonal the error is %v", bad, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := FactorBlocked(cpu.New(2).Double(ctx), exponentialGram(200)); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled the error is %v", err)
	}
}

// BenchmarkBlocked counts n³/3 operations for a factorisation, and twice that for an inverse.
func BenchmarkBlocked(b *testing.B) {
	for _, n := range []int{256, 1000, 4000} {
		a, u, room := exponentialGram(n), Upper{cpu.NewDense(n, n)}, cpu.NewDense(n, n)
		d := cpu.New(0).Double(b.Context())
		factor := func() {
			if _, err := FactorBlocked(d, u.Dense); err != nil {
				b.Fatal(err)
			}
		}
		measure := func(name string, thirds float64, prepare, work func()) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for range b.N {
					b.StopTimer()
					u.Copy(a)
					prepare()
					b.StartTimer()
					work()
				}
				b.ReportMetric(thirds/3*math.Pow(float64(n), 3)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
		measure("factor", 1, func() {}, factor)
		measure("invert", 2, factor, func() { u.Invert(d, room) })
	}
}
