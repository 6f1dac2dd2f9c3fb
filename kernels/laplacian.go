package kernels

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Laplacian is exp(−γ‖x−y‖₁), as in scikit-learn, or exp(−γ‖x−y‖₂).
type Laplacian struct {
	Gamma     float64 // 0: from the data
	Scale     float64 // multiplies γ
	Learn     Learning
	Euclidean bool // the L2 norm
}

// Eval returns k(x, y).
func (k Laplacian) Eval(x, y []float64) float64 {
	if k.Euclidean {
		return k.ofDistance(floats.Distance(x, y, 2))
	}
	return k.ofDistance(floats.Distance(x, y, 1))
}

func (k Laplacian) ofDistance(d float64) float64 { return math.Exp(-gammaOf(k.Gamma, k.Scale) * d) }

func (k Laplacian) sum() cpu.Sum {
	if k.Euclidean {
		return cpu.SquaredDistance
	}
	return cpu.ManhattanDistance
}

func (k Laplacian) ofSum(sum float64) float64 {
	if k.Euclidean {
		return k.ofDistance(math.Sqrt(sum))
	}
	return k.ofDistance(sum)
}

func (k Laplacian) describe() (nn.Kernel, error) {
	form := nn.Kernel{
		Family: nn.Manhattan, With: func(gamma, scale float64) any {
			return Laplacian{gamma, scale, k.Learn, k.Euclidean}
		},
	}
	if k.Euclidean {
		form.Family, form.Degree = nn.Matern, 1
	}
	return withBandwidth(form, k.Gamma, k.Scale, k.Learn)
}
