package kernels

import "github.com/hybridnet-go/lab/internal/kernel"

// ChiSquared is the exponential χ² kernel, exp(−γd), with d = Σ(xᵢ−yᵢ)²/(xᵢ+yᵢ)
// and 0/0 = 0. It suits histograms and the outputs of a ReLU.
//
// Inputs must not be negative. Eval gives NaN for one; [Gram] and a [Map] refuse
// it; and a net whose χ² layer could meet one in training is refused. A negative
// value that reaches a trained net counts as 0.
type ChiSquared struct {
	Gamma float64 // 0: from the data
	Scale float64 // multiplies γ
	Learn Learning

	// Tanh gives tanh(−γd), which with a Gamma of 1 is Giffon et al.'s form. It is not
	// positive definite: Nyström keeps only the positive part of its spectrum.
	Tanh bool
}

// Eval returns k(x, y).
func (k ChiSquared) Eval(x, y []float64) float64 {
	return kernel.ChiSquared{Tanh: k.Tanh}.Eval(gammaOf(k.Gamma, k.Scale), x, y)
}

// AdditiveChiSquared is Σ2xᵢyᵢ/(xᵢ+yᵢ), with 0/0 = 0. Its inputs are as [ChiSquared]'s.
type AdditiveChiSquared struct{}

// Eval returns k(x, y).
func (AdditiveChiSquared) Eval(x, y []float64) float64 { return kernel.AdditiveChiSquared{}.Eval(x, y) }
