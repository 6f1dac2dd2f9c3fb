package kernel

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Amplitude is a learned positive constant.
type Amplitude struct{ Value float64 }

func (k Amplitude) formula() Formula {
	return Formula{Expr: "positive(amplitude)", Weights: map[string]float64{"amplitude": k.Value}}
}

func (k Amplitude) resolve() (Family, error) {
	k.Value = cmp.Or(k.Value, 1)
	return k, checkPositive("Value", k.Value)
}

func (Amplitude) traits() Traits { return Traits{hasAmplitude: true} }

func (k Amplitude) weights(inputs int) []Weight { return k.formula().weights(inputs) }

func (k Amplitude) onHost(s hostSetting) Host { return k.formula().onHost(s) }

func (k Amplitude) onDevice(d compute.Device, s deviceSetting) Op { return k.formula().onDevice(d, s) }

// spectrum has the one frequency 0.
func (k Amplitude) spectrum(float64) (Spectrum, error) {
	return Spectrum{Variance: k.Value, Draw: func([]float64, *random.Stream) {}}, nil
}
