package kernels

import "github.com/hybridnet-go/lab/internal/kernel"

// Formula is a kernel of your own, written as a Go expression. It needs no gradient and no
// registering, and runs on every device. It is written in
//
//	r2, r   ‖x−y‖² and ‖x−y‖
//	dot     x·y
//	x, y    one column of the two rows, within sum() or mean()
//
// and the names of its Weights, as in "1/(1 + g*r2)" or "exp(-g*sum(abs(x - y)))". It must be symmetric.
//
// A Nyström layer or a Gaussian process learns the weights. Write positive(g) to keep one positive: it is then
// learned as the tensor "log g". Write fixed(g) to hold it. Its spectrum is not known, so it has no Fourier features.
type Formula struct {
	Expr    string
	Weights map[string]float64 // their starts
}

// Eval returns k(x, y) with the weights at their starts, or NaN if the formula has a mistake.
// It reads the formula each time. [Gram] does so once, and says what the mistake is.
func (k Formula) Eval(x, y []float64) float64 {
	return kernel.Formula{Expr: k.Expr, Weights: k.Weights}.Eval(x, y)
}
