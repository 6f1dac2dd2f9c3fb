package kernels

import "github.com/hybridnet-go/lab/internal/kernel"

// RBF is the Gaussian kernel, exp(−γ‖x−y‖²). Its frequencies are N(0, 2γ).
type RBF struct {
	Gamma float64 // 0: from the data
	Scale float64 // multiplies γ
	Learn Learning
}

// Eval returns k(x, y).
func (k RBF) Eval(x, y []float64) float64 { return kernel.RBF{}.Eval(gammaOf(k.Gamma, k.Scale), x, y) }
