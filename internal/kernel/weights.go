package kernel

import (
	"math"
	"slices"
)

// GammaName is what a learned bandwidth is called among a kernel's weights.
const GammaName = "log gamma"

// Weight is one or more of a kernel's numbers that are learned. Any real value is allowed, since one that
// must be positive is learned by its logarithm. Numbers that are held fixed are not among the weights.
type Weight struct {
	Name  string // begins with "log " if Log is set, apart from the numbers of the parts that it is in
	Start []float64
	Log   bool // the values are logarithms
}

// Weights returns those of an adapted kernel, for rows of so many inputs.
func (k Kernel) Weights(inputs int) []Weight {
	if k.Learn == Fixed {
		return nil
	}
	count := 1
	if k.Learn == PerInput {
		count = inputs
	}
	return []Weight{{Name: GammaName, Start: slices.Repeat([]float64{math.Log(k.Gamma)}, count), Log: true}}
}

// Starts returns the first values of some weights, one after another.
func Starts(weights []Weight) (values []float64) {
	for _, w := range weights {
		values = append(values, w.Start...)
	}
	return values
}

// LearningAll returns k as a Gaussian process learns it: a bandwidth that was fixed is learned for each input.
func (k Kernel) LearningAll() Kernel {
	if k.hasBandwidth() && k.Learn == Fixed {
		k.Learn = PerInput
	}
	return k
}
