package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

// Errors are the sizes, in ascending order, of one target's errors on rows that were held out of training.
// They say how far from its prediction a new observation may lie, whatever the model is.
type Errors []float64

// ErrorsOf returns those of each of so many targets. The values and the truth have a row an example.
func ErrorsOf(values, truth []float64, targets int) []Errors {
	all := make([]Errors, targets)
	for i, y := range truth {
		all[i%targets] = append(all[i%targets], math.Abs(values[i]-y))
	}
	for _, errors := range all {
		slices.Sort(errors)
	}
	return all
}

// Deviation returns their root mean square.
func (e Errors) Deviation() float64 { return floats.Norm(e, 2) / math.Sqrt(float64(len(e))) }

// Reach returns the size that a new row's error stays within, with at least the given probability.
// That is the ⌈(n + 1)·level⌉-th of the n errors: split conformal prediction (Papadopoulos et al., 2002).
//
// If there are too few errors for that, it is what Student's t gives for normal ones, and no less than the largest.
func (e Errors) Reach(level float64) float64 {
	const rounding = 1e-9
	n := float64(len(e))
	rank := int(math.Ceil((n+1)*level - rounding))
	switch {
	case rank < 1:
		return 0
	case rank <= len(e):
		return e[rank-1]
	}
	x := mathext.InvRegIncBeta(n/2, 0.5, 1-level) // P(|t| > t₀) = I(n/(n + t₀²); n/2, ½)
	return max(e[len(e)-1], e.Deviation()*math.Sqrt(n/x-n))
}
