package kernels

import "github.com/hybridnet-go/lab/internal/kernel"

// Laplacian is exp(−γ‖x−y‖₁), as in scikit-learn, or exp(−γ‖x−y‖₂).
type Laplacian struct {
	Gamma     float64 // 0: from the data
	Scale     float64 // multiplies γ
	Learn     Learning
	Euclidean bool // the L2 norm
}

// Eval returns k(x, y).
func (k Laplacian) Eval(x, y []float64) float64 {
	return kernel.Laplacian{Euclidean: k.Euclidean}.Eval(gammaOf(k.Gamma, k.Scale), x, y)
}
