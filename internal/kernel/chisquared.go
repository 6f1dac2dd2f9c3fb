package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// ChiSquared is exp(−γd), or tanh(−γd), with d = Σ(xᵢ−yᵢ)²/(xᵢ+yᵢ) and 0/0 = 0.
type ChiSquared struct{ Tanh bool }

// Eval returns k(x, y), or NaN if an input is negative.
func (k ChiSquared) Eval(gamma float64, x, y []float64) float64 {
	return k.value(gamma, overSums(x, y, func(a, b float64) float64 { return (a - b) * (a - b) }))
}

func (k ChiSquared) value(gamma, d float64) float64 {
	if k.Tanh {
		return math.Tanh(-gamma * d)
	}
	return math.Exp(-gamma * d)
}

func (k ChiSquared) slope(gamma, d float64) float64 {
	value := k.value(gamma, d)
	if k.Tanh {
		return -gamma * (1 - value*value)
	}
	return -gamma * value
}

func (k ChiSquared) resolve() (Family, error) { return k, nil }

func (k ChiSquared) traits() Traits {
	far := func(gamma float64, row []float64) bool { return gamma*floats.Sum(row) > Reach*Reach } // the sum is d(x, 0)
	return Traits{NeedsNonNegative: true, Indefinite: k.Tanh, Far: far}
}

func (ChiSquared) metric() metric { return metric{between: chiDistance, power: 1} }

func (k ChiSquared) onHost(s hostSetting) Host {
	value := func(d float64) float64 { return k.value(s.gamma, d) }
	slope := func(d float64) float64 { return k.slope(s.gamma, d) }
	return sumHost{s.cpu, cpu.ChiDistance, value, slope}
}

func (k ChiSquared) onDevice(d compute.Device, s deviceSetting) Op {
	fn := compute.Exp
	if k.Tanh {
		fn = compute.Tanh
	}
	return newPairwiseOp(d, s.Sizes, fn, -s.gamma, compute.Chi)
}

func (ChiSquared) spectrum(float64) (Spectrum, error) { return Spectrum{}, errNoSpectrum }

// chiDistance is d as a device has it, where a negative input counts as 0.
func chiDistance(x, y []float64) (sum float64) {
	for i := range x {
		a, b := max(x[i], 0), max(y[i], 0)
		if a+b > 0 {
			sum += (a - b) * (a - b) / (a + b)
		}
	}
	return sum
}

// overSums returns Σ numerator(xᵢ, yᵢ)/(xᵢ+yᵢ) with 0/0 = 0, or NaN if an input is negative.
func overSums(x, y []float64, numerator func(a, b float64) float64) (sum float64) {
	mustMatch(x, y)
	for i, a := range x {
		b := y[i]
		if a < 0 || b < 0 {
			return math.NaN()
		}
		if a+b != 0 {
			sum += numerator(a, b) / (a + b)
		}
	}
	return sum
}

// AdditiveChiSquared is Σ2xᵢyᵢ/(xᵢ+yᵢ), with 0/0 = 0.
type AdditiveChiSquared struct{}

// Eval returns k(x, y), or NaN if an input is negative.
func (AdditiveChiSquared) Eval(x, y []float64) float64 {
	return overSums(x, y, func(a, b float64) float64 { return 2 * a * b })
}

func (k AdditiveChiSquared) resolve() (Family, error) { return k, nil }

func (AdditiveChiSquared) traits() Traits { return Traits{NeedsNonNegative: true} }

func (AdditiveChiSquared) onHost(s hostSetting) Host {
	return sumHost{s.cpu, cpu.HarmonicMeans, itself, one}
}

func (AdditiveChiSquared) onDevice(d compute.Device, s deviceSetting) Op {
	return newPairwiseOp(d, s.Sizes, compute.Identity, 1, compute.Harmonic)
}

func (AdditiveChiSquared) spectrum(float64) (Spectrum, error) { return Spectrum{}, errNoSpectrum }
