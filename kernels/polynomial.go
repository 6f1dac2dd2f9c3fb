package kernels

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Linear is x·y.
type Linear struct{}

// Eval returns k(x, y).
func (Linear) Eval(x, y []float64) float64 { return floats.Dot(x, y) }

func (Linear) sum() cpu.Sum { return cpu.InnerProduct }

func (Linear) ofSum(dot float64) float64 { return dot }

func (k Linear) describe() (nn.Kernel, error) {
	return nn.Kernel{Family: nn.Polynomial, Degree: 1, With: func(_, _ float64) any { return k }}, nil
}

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
func (k Polynomial) Eval(x, y []float64) float64 { return k.ofSum(floats.Dot(x, y)) }

func (Polynomial) sum() cpu.Sum { return cpu.InnerProduct }

func (k Polynomial) ofSum(dot float64) float64 {
	return math.Pow(gammaOf(k.Gamma, k.Scale)*dot+k.Offset, float64(cmp.Or(k.Degree, 3)))
}

func (k Polynomial) describe() (nn.Kernel, error) {
	const most = 32 // a float32 overflows soon after
	degree := cmp.Or(k.Degree, 3)
	if degree < 1 || degree > most {
		return nn.Kernel{}, fmt.Errorf("its Degree is %d; give one from 1 to %d", degree, most)
	}
	if !(math.Abs(k.Offset) <= math.MaxFloat32) {
		return nn.Kernel{}, fmt.Errorf("its Offset is %v; give a finite number", k.Offset)
	}
	with := func(gamma, scale float64) any { return Polynomial{degree, k.Offset, gamma, scale, k.Learn} }
	return withBandwidth(nn.Kernel{Family: nn.Polynomial, Degree: degree, Offset: k.Offset, With: with}, k.Gamma,
		k.Scale, k.Learn)
}
