package kernels

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// RBF is the Gaussian kernel, exp(−γ‖x−y‖²).
type RBF struct {
	// Gamma is γ. Zero takes it from the data: 1 over the median of the non-zero
	// squared distances between the layer's inputs, before training.
	Gamma float64

	// Scale, if not 0, multiplies γ. It lets a sweep be centred on the data's own γ.
	Scale float64
}

// Eval returns k(x, y). Having no data, it takes a zero Gamma for 1.
func (k RBF) Eval(x, y []float64) float64 {
	d := floats.Distance(x, y, 2)
	return math.Exp(-cmp.Or(k.Gamma, 1) * cmp.Or(k.Scale, 1) * d * d)
}
