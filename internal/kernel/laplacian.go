package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Laplacian is exp(−γ‖x−y‖₁). With the Euclidean norm it is Matérn's kernel for ν = ½.
type Laplacian struct{ Euclidean bool }

var euclideanLaplacian = Matern{Nu: 0.5}

// Eval returns k(x, y).
func (k Laplacian) Eval(gamma float64, x, y []float64) float64 {
	if k.Euclidean {
		return euclideanLaplacian.Eval(gamma, x, y)
	}
	return math.Exp(-gamma * floats.Distance(x, y, 1))
}

func (k Laplacian) resolve() (Family, error) { return k, nil }

func (Laplacian) traits() Traits { return Traits{Far: BeyondReach} }

func (k Laplacian) metric() metric {
	if k.Euclidean {
		return euclideanLaplacian.metric()
	}
	return metric{between: func(x, y []float64) float64 { return floats.Distance(x, y, 1) }, power: 1}
}

func (k Laplacian) onHost(s hostSetting) Host {
	if k.Euclidean {
		return euclideanLaplacian.onHost(s)
	}
	value := func(d float64) float64 { return math.Exp(-s.gamma * d) }
	slope := func(d float64) float64 { return -s.gamma * value(d) }
	return sumHost{s.cpu, cpu.ManhattanDistance, value, slope}
}

func (k Laplacian) onDevice(d compute.Device, s deviceSetting) Op {
	if k.Euclidean {
		return euclideanLaplacian.onDevice(d, s)
	}
	return newPairwiseOp(d, s.Sizes, compute.Exp, -s.gamma, compute.Absolute)
}

// spectrum is Cauchy's distribution in each coordinate.
func (k Laplacian) spectrum(gamma float64) (Spectrum, error) {
	if k.Euclidean {
		return euclideanLaplacian.spectrum(gamma)
	}
	cauchy := func(rng *random.Stream) float64 { return math.Tan(math.Pi * (rng.Float64() - 0.5)) }
	return Spectrum{Unit: gamma, Coordinate: cauchy}, nil
}
