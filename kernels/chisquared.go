package kernels

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
)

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
	return k.ofSum(overSums(x, y, func(a, b float64) float64 { return (a - b) * (a - b) }))
}

func (ChiSquared) sum() cpu.Sum { return cpu.ChiDistance }

func (k ChiSquared) ofSum(d float64) float64 {
	if k.Tanh {
		return math.Tanh(-gammaOf(k.Gamma, k.Scale) * d)
	}
	return math.Exp(-gammaOf(k.Gamma, k.Scale) * d)
}

func (k ChiSquared) describe() (nn.Kernel, error) {
	form := nn.Kernel{
		Family: nn.ChiExponential, With: func(gamma, scale float64) any {
			return ChiSquared{gamma, scale, k.Learn, k.Tanh}
		},
	}
	if k.Tanh {
		form.Family = nn.ChiTanh
	}
	return withBandwidth(form, k.Gamma, k.Scale, k.Learn)
}

// AdditiveChiSquared is Σ2xᵢyᵢ/(xᵢ+yᵢ), with 0/0 = 0. Its inputs are as [ChiSquared]'s.
type AdditiveChiSquared struct{}

// Eval returns k(x, y).
func (AdditiveChiSquared) Eval(x, y []float64) float64 {
	return overSums(x, y, func(a, b float64) float64 { return 2 * a * b })
}

func (AdditiveChiSquared) sum() cpu.Sum { return cpu.HarmonicMeans }

func (AdditiveChiSquared) ofSum(sum float64) float64 { return sum }

func (k AdditiveChiSquared) describe() (nn.Kernel, error) {
	return nn.Kernel{Family: nn.ChiAdditive, With: func(_, _ float64) any { return k }}, nil
}

func overSums(x, y []float64, numerator func(a, b float64) float64) (sum float64) {
	if len(x) != len(y) {
		panic("kernels: the rows' lengths differ")
	}
	for i, a := range x {
		if b := y[i]; a < 0 || b < 0 {
			return math.NaN()
		} else if a+b != 0 {
			sum += numerator(a, b) / (a + b)
		}
	}
	return sum
}
