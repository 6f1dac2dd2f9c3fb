package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// RationalQuadratic is (1 + γ‖x−y‖²/α)^−α.
type RationalQuadratic struct {
	Alpha float64

	learnAlpha bool
}

// The range of α. Above it float32 cannot add γ‖x−y‖²/α to 1, and the kernel is the Gaussian one.
const leastAlpha, mostAlpha = 0.01, 1000

func (k RationalQuadratic) formula(gamma float64) Formula {
	mark := "fixed"
	if k.learnAlpha {
		mark = "positive"
	}
	return Formula{
		Expr:    mark + "(alpha); pow(1 + fixed(gamma)*r2/alpha, -alpha)",
		Weights: map[string]float64{"alpha": k.Alpha, "gamma": gamma},
	}
}

func (k RationalQuadratic) resolve() (Family, error) {
	k.Alpha = cmp.Or(k.Alpha, 1)
	if !(k.Alpha >= leastAlpha && k.Alpha <= mostAlpha) {
		return nil, fmt.Errorf("its Alpha is %v; give one from %v to %v, or use RBF for the limit",
			k.Alpha, leastAlpha, mostAlpha)
	}
	return k, nil
}

func (RationalQuadratic) traits() Traits { return Traits{Far: alwaysFar} }

func (RationalQuadratic) metric() metric { return RBF{}.metric() }

func (k RationalQuadratic) learningAll() Family {
	k.learnAlpha = true
	return k
}

func (k RationalQuadratic) weights(inputs int) []Weight { return k.formula(1).weights(inputs) }

func (k RationalQuadratic) onHost(s hostSetting) Host {
	if s.gamma <= math.MaxFloat32 {
		return k.formula(s.gamma).onHost(s)
	}
	// A formula's numbers fit a float32, so a larger γ goes into the rows.
	scaled := Columns{Scales: slices.Repeat([]float64{math.Sqrt(s.gamma)}, s.inputs)}
	return columnsHost{k.formula(1).onHost(s), scaled.selection(s.inputs)}
}

func (k RationalQuadratic) onDevice(d compute.Device, s deviceSetting) Op {
	return k.formula(float64(s.gamma)).onDevice(d, s)
}

// spectrum follows from the kernel's being the mean of exp(−τγ‖x−y‖²), where τ has the gamma distribution
// of shape α and mean 1.
func (k RationalQuadratic) spectrum(gamma float64) (Spectrum, error) {
	stretch := func(rng *random.Stream) float64 { return math.Sqrt(gammaDraw(k.Alpha, rng) / k.Alpha) }
	return Spectrum{Unit: math.Sqrt(2 * gamma), Stretch: stretch}, nil
}

// gammaDraw draws from the gamma distribution of scale 1, by Marsaglia and Tsang's (2000) method.
func gammaDraw(shape float64, rng *random.Stream) float64 {
	if shape < 1 {
		return gammaDraw(shape+1, rng) * math.Pow(rng.Float64(), 1/shape)
	}
	d := shape - 1.0/3
	for {
		x := rng.Normal()
		v := math.Pow(1+x/math.Sqrt(9*d), 3)
		if v > 0 && math.Log(rng.Float64()) < x*x/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}
