package kernels

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// RationalQuadratic is (1 + γ‖x−y‖²/α)^−α, a mixture of Gaussian kernels of many
// bandwidths. As α grows it tends to [RBF] with the same γ.
type RationalQuadratic struct {
	Alpha float64 // α, from 0.01 to 1000; default 1
	Gamma float64 // 0: from the data
	Scale float64 // multiplies γ
	Learn Learning
}

// Eval returns k(x, y).
func (k RationalQuadratic) Eval(x, y []float64) float64 {
	alpha, d := cmp.Or(k.Alpha, 1), floats.Distance(x, y, 2)
	return math.Pow(1+gammaOf(k.Gamma, k.Scale)*d*d/alpha, -alpha)
}
