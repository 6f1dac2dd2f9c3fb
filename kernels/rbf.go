package kernels

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
)

// RBF is the Gaussian kernel, exp(−γ‖x−y‖²). Its frequencies are N(0, 2γ).
type RBF struct {
	Gamma float64 // 0: from the data
	Scale float64 // multiplies γ
	Learn Learning
}

// Eval returns k(x, y).
func (k RBF) Eval(x, y []float64) float64 {
	d := floats.Distance(x, y, 2)
	return k.ofSum(d * d)
}

func (RBF) sum() cpu.Sum { return cpu.SquaredDistance }

func (k RBF) ofSum(d2 float64) float64 { return math.Exp(-gammaOf(k.Gamma, k.Scale) * d2) }

func (k RBF) describe() (nn.Kernel, error) {
	with := func(gamma, scale float64) any { return RBF{gamma, scale, k.Learn} }
	return withBandwidth(nn.Kernel{Family: nn.Gaussian, With: with}, k.Gamma, k.Scale, k.Learn)
}
