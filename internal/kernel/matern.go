package kernel

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Matern is Matérn's kernel. With s = √(2ν)·γ‖x−y‖ it is, for ν = ½, 3⁄2 and 5⁄2,
//
//	exp(−s),   (1 + s)·exp(−s)   and   (1 + s + s²/3)·exp(−s).
type Matern struct{ Nu float64 }

const defaultNu = 1.5

// Eval returns k(x, y), or NaN for another ν.
func (k Matern) Eval(gamma float64, x, y []float64) float64 {
	k.Nu = cmp.Or(k.Nu, defaultNu)
	return k.value(gamma, floats.Distance(x, y, 2))
}

func (k Matern) value(gamma, distance float64) float64 {
	s := math.Sqrt(2*k.Nu) * gamma * distance
	switch k.Nu {
	case 0.5:
		return math.Exp(-s)
	case 1.5:
		return (1 + s) * math.Exp(-s)
	case 2.5:
		return (1 + s + s*s/3) * math.Exp(-s)
	}
	return math.NaN()
}

// slope is the derivative by the squared distance. At the corner that ν = ½ has where the rows meet, it is 0.
func (k Matern) slope(gamma, distance float64) float64 {
	rate := math.Sqrt(2*k.Nu) * gamma
	s := rate * distance
	common := -rate * rate / 2 * math.Exp(-s)
	switch {
	case k.Nu == 2.5:
		return common * (1 + s) / 3
	case k.Nu == 1.5:
		return common
	case s == 0:
		return 0
	}
	return common / s
}

func (k Matern) resolve() (Family, error) {
	k.Nu = cmp.Or(k.Nu, defaultNu)
	if k.Nu != 0.5 && k.Nu != 1.5 && k.Nu != 2.5 {
		return nil, fmt.Errorf("its Nu is %v; use 0.5, 1.5 or 2.5, or RBF for the limit", k.Nu)
	}
	return k, nil
}

func (Matern) traits() Traits { return Traits{Far: BeyondReach} }

func (Matern) metric() metric {
	distance := func(x, y []float64) float64 { return math.Sqrt(SquaredDistance(x, y)) }
	return metric{between: distance, power: 1, root: true}
}

func (k Matern) onHost(s hostSetting) Host {
	value := func(d2 float64) float64 { return k.value(s.gamma, math.Sqrt(d2)) }
	slope := func(d2 float64) float64 { return k.slope(s.gamma, math.Sqrt(d2)) }
	return sumHost{s.cpu, cpu.SquaredDistance, value, slope}
}

func (k Matern) onDevice(d compute.Device, s deviceSetting) Op {
	return newRadialOp(d, s, compute.Matern12+compute.Shape(k.Nu))
}

// spectrum is Student's t with 2ν degrees of freedom.
func (k Matern) spectrum(gamma float64) (Spectrum, error) {
	stretch := func(rng *random.Stream) float64 { return math.Sqrt(2 * k.Nu / SquaredNormals(int(2*k.Nu), rng)) }
	return Spectrum{Unit: gamma, Stretch: stretch}, nil
}
