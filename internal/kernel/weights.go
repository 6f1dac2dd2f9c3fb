package kernel

import (
	"math"
	"slices"
)

// GammaName is what a learned bandwidth is called among a kernel's weights.
const GammaName = "log gamma"

// LogPace lets a logarithm cross a few units in a short run, at rates that suit weights of size 0.03.
const LogPace = 10

// periodPace is that of a period's logarithm, a small change of which shifts the phase of distant rows by much.
const periodPace = 0.1

// Weight is one or more of a kernel's numbers that are learned. Any real value is allowed, since one that
// must be positive is learned by its logarithm. Numbers that are held fixed are not among the weights.
type Weight struct {
	Name  string // begins with "log " if Log is set, apart from the numbers of the parts that it is in
	Start []float64
	Log   bool    // the values are logarithms
	Pace  float32 // multiplies a network's rate; 0 means 1
}

// weighted is a family that has weights of its own, or holds kernels that may.
type weighted interface{ weights(inputs int) []Weight }

// holding is a family with settings that a network holds fixed, and that a Gaussian process learns.
type holding interface{ learningAll() Family }

// Weights returns those of an adapted kernel, for rows of so many inputs: its family's, and then its own γ.
func (k Kernel) Weights(inputs int) []Weight {
	weights := k.FamilyWeights(inputs)
	if k.Learn != Fixed {
		weights = append(weights, k.GammaWeight(inputs))
	}
	return weights
}

// FamilyWeights returns all of k's weights but its own γ.
func (k Kernel) FamilyWeights(inputs int) []Weight {
	if w, ok := k.Family.(weighted); ok {
		return w.weights(inputs)
	}
	return nil
}

// GammaWeight returns the weight of a kernel that learns its γ.
func (k Kernel) GammaWeight(inputs int) Weight {
	count := 1
	if k.Learn == PerInput {
		count = inputs
	}
	return Weight{Name: GammaName, Start: slices.Repeat([]float64{math.Log(k.Gamma)}, count), Log: true, Pace: LogPace}
}

// LearnsFormula reports whether k is, or holds, a user's formula that has weights.
func (k Kernel) LearnsFormula() bool {
	return slices.ContainsFunc(k.within(), func(part Kernel) bool {
		_, isFormula := part.Family.(Formula)
		return isFormula && len(part.Weights(1)) > 0
	})
}

// LearnSet reports whether a field Learn is set in k, or in a kernel within it.
func (k Kernel) LearnSet() bool {
	return slices.ContainsFunc(k.within(), func(part Kernel) bool {
		return part.Learn != Fixed || part.Traits().learnSet
	})
}

// Starts returns the first values of some weights, one after another.
func Starts(weights []Weight) (values []float64) {
	for _, w := range weights {
		values = append(values, w.Start...)
	}
	return values
}

// LearningAll returns an adapted kernel as a Gaussian process learns it. A bandwidth that was fixed is learned
// for each input, so are the settings that shape a kernel, and each term of a sum has an amplitude.
// It is the last change to make to a kernel, since [Kernel.Public] does not show all of it.
func (k Kernel) LearningAll() Kernel {
	return k.rewrite(func(k Kernel) Kernel {
		if k.hasBandwidth() && k.Learn == Fixed {
			k.Learn = PerInput
		}
		if h, ok := k.Family.(holding); ok {
			k.Family = h.learningAll()
		}
		return k
	})
}
