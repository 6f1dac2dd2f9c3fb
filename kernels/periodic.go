package kernels

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/kernel"
)

// Periodic is the kernel of functions that repeat in every input,
//
//	exp(−2·Σ sin²(π(xᵢ − yᵢ)/Period)/Length²).
//
// [Columns] gives it the one column that is the time.
type Periodic struct {
	// Period is in the data's own units, and for a date in seconds. Above a hidden layer it is in that layer's.
	// Zero takes the strongest cycle of a regression's first target, and otherwise twice the inputs' range.
	// Eval has no data, and takes it for 1.
	Period float64
	// Length has no unit. Under 1, the function may vary much within a period. Zero is √inputs.
	Length float64
	// Learn makes both weights, the tensors "log period" and "log length". The period must start near its value.
	Learn bool
}

// Eval returns k(x, y).
func (k Periodic) Eval(x, y []float64) float64 {
	var squares float64
	for _, gap := range floats.SubTo(make([]float64, len(x)), x, y) {
		squares += math.Pow(math.Sin(math.Pi*gap/cmp.Or(k.Period, 1)), 2)
	}
	return math.Exp(-2 * squares / cmp.Or(k.Length*k.Length, float64(len(x))))
}

// SpectralMixture is Wilson and Adams's (2013) kernel, which learns its own spectrum as a
// mixture of normal distributions. With τ = x − y it is the sum, over its components, of
//
//	amplitude·exp(−Σ(τᵢ/lengthᵢ)²/2)·cos(2π·Σ τᵢ/periodᵢ).
//
// Component q learns the tensors "q.log amplitude", "q.log period" and "q.log length".
// The amplitudes start equal, with the sum 1. Its units are as [Periodic]'s.
type SpectralMixture struct {
	Components int // default as many as there are Periods or Lengths, or else 4

	// Periods and Lengths are the starts: one for each component, or a component's for every input and then
	// the next one's. A period may be negative. Nil takes them from the data: a smooth trend, and
	// the strongest cycles of a regression's first target. Eval has no data, and takes them for 1.
	Periods, Lengths []float64
}

// Eval returns k(x, y), or NaN if the settings are wrong.
func (k SpectralMixture) Eval(x, y []float64) float64 { return kernel.SpectralMixture(k).Eval(x, y) }
