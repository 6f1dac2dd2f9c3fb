package kernels

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Matern is Matérn's kernel, which lies between the Laplacian and the Gaussian in
// smoothness. With s = √(2ν)·γ‖x−y‖, so that 1/γ is its length scale, it is
//
//	exp(−s),   (1 + s)·exp(−s)   or   (1 + s + s²/3)·exp(−s).
type Matern struct {
	Nu    float64 // ν: 0.5, 1.5 or 2.5; default 1.5
	Gamma float64 // 0: from the data
	Scale float64 // multiplies γ
	Learn Learning
}

// Eval returns k(x, y), or NaN for another ν.
func (k Matern) Eval(x, y []float64) float64 { return k.ofDistance(floats.Distance(x, y, 2)) }

func (Matern) sum() cpu.Sum { return cpu.SquaredDistance }

func (k Matern) ofSum(d2 float64) float64 { return k.ofDistance(math.Sqrt(d2)) }

func (k Matern) ofDistance(d float64) float64 {
	nu := cmp.Or(k.Nu, 1.5)
	s := math.Sqrt(2*nu) * gammaOf(k.Gamma, k.Scale) * d
	switch nu {
	case 0.5:
		return math.Exp(-s)
	case 1.5:
		return (1 + s) * math.Exp(-s)
	case 2.5:
		return (1 + s + s*s/3) * math.Exp(-s)
	}
	return math.NaN()
}

func (k Matern) describe() (nn.Kernel, error) {
	nu := cmp.Or(k.Nu, 1.5)
	if nu != 0.5 && nu != 1.5 && nu != 2.5 {
		return nn.Kernel{}, fmt.Errorf("its Nu is %v; use 0.5, 1.5 or 2.5, or RBF for the limit", nu)
	}
	with := func(gamma, scale float64) any { return Matern{nu, gamma, scale, k.Learn} }
	return withBandwidth(nn.Kernel{Family: nn.Matern, Degree: int(2 * nu), With: with}, k.Gamma, k.Scale, k.Learn)
}
