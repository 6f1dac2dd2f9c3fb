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
	xLength, yLength := floats.Norm(x, 2), floats.Norm(y, 2)
	if len(x) != len(y) {
		panic("kernels: the rows' lengths differ")
	}
	if xLength == 0 || yLength == 0 {
		return k.ofAngle(0, math.Pi/2)
	}
	// The arc cosine of x·y would lose half the digits of a small angle. The diagonals of the unit vectors'
	// rhombus lose none.
	var across, along float64
	for i := range x {
		u, v := x[i]/xLength, y[i]/yLength
		across, along = across+(u-v)*(u-v), along+(u+v)*(u+v)
	}
	return k.ofAngle(xLength*yLength, 2*math.Atan2(math.Sqrt(across), math.Sqrt(along)))
}

// ofProduct is Eval, quicker for knowing x·y and ‖x‖‖y‖.
func (k ArcCosine) ofProduct(x, y []float64, dot, lengths float64) float64 {
	if math.Abs(dot) >= 0.99*lengths {
		return k.Eval(x, y)
	}
	return k.ofAngle(lengths, math.Acos(dot/lengths))
}

func (k ArcCosine) ofAngle(lengths, theta float64) float64 {
	sin, cos := math.Sincos(theta)
	rest := math.Pi - theta
	switch k.Degree {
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
