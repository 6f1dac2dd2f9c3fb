package kernels

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Kernel is a symmetric similarity between two rows of the same length.
//
// This package's kernels are recognised by their exact types, and computed by
// tuned code. Any other is called from one goroutine, pair by pair; it must not
// keep or change x or y. It may also be [Differentiable] and [Spectral].
type Kernel interface {
	Eval(x, y []float64) float64
}

// Differentiable is a kernel that a gradient can pass through, so that the layers
// below a Nyström layer, or its landmarks, can learn by back-propagation.
type Differentiable interface {
	Kernel
	// Grad sets dx, which starts at zero, to the gradient of k(x, y) with respect to x.
	Grad(dx, x, y []float64)
}

// Spectral is a kernel that has random Fourier features: k(x, y) is the mean of
// cos(w·(x − y)) over frequencies w.
type Spectral interface {
	Kernel
	// Frequency draws w, with no other randomness than rng's.
	Frequency(w []float64, rng *rand.Rand)
}

// Learning is how much of a bandwidth a network learns. It does so as log γ,
// the layer's tensor "log gamma", at ten times the trainer's rate.
type Learning string

// The ways to learn a bandwidth. The zero Learning keeps it fixed.
const (
	Shared   Learning = "shared"    // one γ
	PerInput Learning = "per input" // one for each input, which shows how much each matters
)

// builtin is a kernel of this package's, or a type that embeds one.
type builtin interface{ describe() (nn.Kernel, error) }

// summed is a kernel of this package's that is a function of one sum over the coordinates.
type summed interface {
	sum() cpu.Sum
	ofSum(float64) float64
}

func init() { nn.Describe = describe }

func describe(kernel any) (nn.Kernel, error) {
	if nn.Absent(kernel) {
		return describe(RBF{})
	}
	t := reflect.Indirect(reflect.ValueOf(kernel)).Type()
	if b, ok := kernel.(builtin); ok && t.PkgPath() == reflect.TypeFor[RBF]().PkgPath() {
		k, err := b.describe()
		k.Name = t.Name()
		if err != nil {
			err = fmt.Errorf("%s: %w", k.Name, err)
		}
		return k, err
	}
	k := nn.Kernel{
		Family: nn.Own, Name: cmp.Or(t.Name(), "the kernel"), Eval: kernel.(Kernel).Eval, With: func(_, _ float64) any {
			return kernel
		},
	}
	if d, ok := kernel.(Differentiable); ok {
		k.Grad = d.Grad
	}
	if s, ok := kernel.(Spectral); ok {
		k.Frequency = s.Frequency
	}
	return k, nil
}

// withBandwidth completes k in its one canonical form: γ itself, or else the multiple of the data's.
func withBandwidth(k nn.Kernel, gamma, scale float64, learn Learning) (nn.Kernel, error) {
	var known bool
	k.Learn, known = map[Learning]nn.Learning{"": nn.Fixed, Shared: nn.Shared, PerInput: nn.PerInput}[learn]
	if !known {
		return k, fmt.Errorf("there is no Learning %q; use kernels.Shared or kernels.PerInput", learn)
	}
	k.Open, k.Scale = gamma == 0 && scale == 0, cmp.Or(scale, 1)
	if gamma != 0 {
		k.Gamma, k.Scale = gamma*k.Scale, 0
	}
	return k, cmp.Or(nn.CheckPositive("Gamma", gamma), nn.CheckPositive("Scale", scale),
		nn.CheckPositive("Gamma times Scale", k.Gamma))
}

// gammaOf is Eval's γ.
func gammaOf(gamma, scale float64) float64 { return cmp.Or(gamma, 1) * cmp.Or(scale, 1) }
