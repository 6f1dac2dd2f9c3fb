package kernels

import (
	"cmp"
	"math/rand/v2"

	"github.com/hybridnet-go/lab/internal/kernel"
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

	// FullMatrix is a whole metric, which also finds the directions that matter. It is for hybridnet.KernelRidge alone.
	FullMatrix Learning = "full matrix"
)

// takeApart checks a kernel and returns what computes it. Nil is the default kernel.
func takeApart(k Kernel) (kernel.Kernel, error) {
	if nn.Absent(k) {
		k = RBF{}
	}
	return kernel.Of(k)
}

// gammaOf is Eval's γ.
func gammaOf(gamma, scale float64) float64 { return cmp.Or(gamma, 1) * cmp.Or(scale, 1) }
