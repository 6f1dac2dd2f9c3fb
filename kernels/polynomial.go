package kernels

import (
	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/kernel"
)

// Linear is x·y.
type Linear struct{}

// Eval returns k(x, y).
func (Linear) Eval(x, y []float64) float64 { return floats.Dot(x, y) }

// Polynomial is (γx·y + c)ⁿ. With no offset it has only terms of degree n;
// scikit-learn's default is c = 1.
type Polynomial struct {
	Degree int     // n; default 3
	Offset float64 // c
	Gamma  float64 // 0: 1 over the median squared length of the rows
	Scale  float64 // multiplies γ
	Learn  Learning
}

// Eval returns k(x, y).
func (k Polynomial) Eval(x, y []float64) float64 {
	return kernel.Polynomial{Degree: k.Degree, Offset: k.Offset}.Eval(gammaOf(k.Gamma, k.Scale), x, y)
}
