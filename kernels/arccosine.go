package kernels

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/nn"
)

// ArcCosine is Cho and Saul's (2009) kernel, ‖x‖ⁿ‖y‖ⁿ·Jₙ(θ)/π, with θ the angle
// between x and y and
//
//	J₀ = π − θ,   J₁ = sin θ + (π − θ)·cos θ,   J₂ = 3·sin θ·cos θ + (π − θ)(1 + 2cos²θ).
//
// It is the kernel of an infinitely wide random layer of steps (n = 0), ReLUs
// (n = 1) or their squares. A row of zeros is at a right angle to every row.
type ArcCosine struct {
	Degree int // n: 0, 1 or 2
}

// Eval returns k(x, y), or NaN for another degree.
func (k ArcCosine) Eval(x, y []float64) float64 {
	lengths, cos := floats.Norm(x, 2)*floats.Norm(y, 2), 0.0
	if lengths > 0 {
		cos = min(max(floats.Dot(x, y)/lengths, -1), 1)
	}
	switch sin, rest := math.Sqrt(1-cos*cos), math.Acos(-cos); k.Degree {
	case 0:
		return rest / math.Pi
	case 1:
		return lengths * (sin + rest*cos) / math.Pi
	case 2:
		return lengths * lengths * (3*sin*cos + rest*(1+2*cos*cos)) / math.Pi
	}
	return math.NaN()
}

func (k ArcCosine) describe() (nn.Kernel, error) {
	if k.Degree < 0 || k.Degree > 2 {
		return nn.Kernel{}, fmt.Errorf("its Degree is %d; use 0, 1 or 2", k.Degree)
	}
	return nn.Kernel{Family: nn.ArcCosine, Degree: k.Degree, With: func(_, _ float64) any { return k }}, nil
}
