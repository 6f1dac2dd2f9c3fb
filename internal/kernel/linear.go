package kernel

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// Linear is x·y.
type Linear struct{}

func (k Linear) resolve() (Family, error) { return k, nil }

func (Linear) traits() Traits { return Traits{} }

func (Linear) onHost(s hostSetting) Host { return sumHost{s.cpu, cpu.InnerProduct, itself, one} }

func (Linear) onDevice(d compute.Device, s deviceSetting) Op {
	return newZonalOp(d, s.Sizes, compute.Zonal{Degree: 1, Gamma: 1})
}

func (Linear) spectrum(float64) (Spectrum, error) { return Spectrum{}, errNoSpectrum }

// itself and one are the value and the slope of a kernel that is just its sum.
func itself(sum float64) float64 { return sum }
func one(float64) float64        { return 1 }
