package kernels

import "github.com/hybridnet-go/lab/internal/kernel"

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
func (k ArcCosine) Eval(x, y []float64) float64 { return kernel.ArcCosine(k).Eval(x, y) }
