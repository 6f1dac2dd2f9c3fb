package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// RBF is the Gaussian kernel, exp(−γ‖x−y‖²).
type RBF struct{}

// Eval returns k(x, y).
func (RBF) Eval(gamma float64, x, y []float64) float64 {
	d := floats.Distance(x, y, 2)
	return math.Exp(-gamma * (d * d))
}

func (k RBF) resolve() (Family, error) { return k, nil }

func (RBF) traits() Traits {
	return Traits{Far: func(gamma float64, row []float64) bool { return BeyondReach(math.Sqrt(2*gamma), row) }}
}

func (RBF) metric() metric { return metric{between: SquaredDistance[float64], power: 2} }

func (RBF) onHost(s hostSetting) Host {
	value := func(d2 float64) float64 { return math.Exp(-s.gamma * d2) }
	slope := func(d2 float64) float64 { return -s.gamma * value(d2) }
	return sumHost{s.cpu, cpu.SquaredDistance, value, slope}
}

func (RBF) onDevice(d compute.Device, s deviceSetting) Op { return newRadialOp(d, s, compute.Gaussian) }

// spectrum is N(0, 2γ).
func (RBF) spectrum(gamma float64) (Spectrum, error) {
	return Spectrum{Unit: math.Sqrt(2 * gamma), Stretch: func(*random.Stream) float64 { return 1 }}, nil
}
