package kernel

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// Polynomial is (γx·y + Offset)^Degree.
type Polynomial struct {
	Degree int
	Offset float64
}

const (
	defaultDegree = 3
	mostDegree    = 32 // a float32 overflows soon after
)

// Eval returns k(x, y).
func (k Polynomial) Eval(gamma float64, x, y []float64) float64 {
	return math.Pow(gamma*floats.Dot(x, y)+k.Offset, float64(cmp.Or(k.Degree, defaultDegree)))
}

func (k Polynomial) resolve() (Family, error) {
	k.Degree = cmp.Or(k.Degree, defaultDegree)
	if k.Degree < 1 || k.Degree > mostDegree {
		return nil, fmt.Errorf("its Degree is %d; give one from 1 to %d", k.Degree, mostDegree)
	}
	if !(math.Abs(k.Offset) <= math.MaxFloat32) {
		return nil, fmt.Errorf("its Offset is %v; give a finite number", k.Offset)
	}
	return k, nil
}

func (k Polynomial) traits() Traits { return Traits{Indefinite: k.Offset < 0} }

func (Polynomial) metric() metric {
	return metric{between: SquaredDistance[float64], power: 2, fromOrigin: true}
}

func (k Polynomial) onHost(s hostSetting) Host {
	n := float64(k.Degree)
	value := func(dot float64) float64 { return math.Pow(s.gamma*dot+k.Offset, n) }
	slope := func(dot float64) float64 { return n * s.gamma * math.Pow(s.gamma*dot+k.Offset, n-1) }
	return sumHost{s.cpu, cpu.InnerProduct, value, slope}
}

func (k Polynomial) onDevice(d compute.Device, s deviceSetting) Op {
	return newZonalOp(d, s.Sizes, compute.Zonal{Degree: k.Degree, Gamma: s.gamma, Offset: float32(k.Offset)})
}

func (Polynomial) spectrum(float64) (Spectrum, error) { return Spectrum{}, errNoSpectrum }
