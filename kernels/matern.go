package kernels

import "github.com/hybridnet-go/lab/internal/kernel"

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
func (k Matern) Eval(x, y []float64) float64 {
	return kernel.Matern{Nu: k.Nu}.Eval(gammaOf(k.Gamma, k.Scale), x, y)
}
