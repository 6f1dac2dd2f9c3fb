package hybridnet

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/kernels"
)

// kernelTypes has a value of each kernel's type. That lets the store hash it and the model file name it.
var kernelTypes = []any{
	kernels.RBF{}, kernels.Laplacian{}, kernels.Matern{}, kernels.Linear{}, kernels.Polynomial{},
	kernels.ArcCosine{}, kernels.ChiSquared{}, kernels.AdditiveChiSquared{},
	kernels.RationalQuadratic{}, kernels.Periodic{}, kernels.SpectralMixture{}, kernels.Formula{},
	kernels.Amplitude{}, kernels.Sum{}, kernels.Product{}, kernels.Columns{},
}

// kernelLayer is a layer with a kernel, whose γ may come from its inputs.
type kernelLayer interface {
	Layer
	kernel() kernels.Kernel
	withKernel(kernels.Kernel) Layer
}

// copyKernel returns a built-in kernel by value, sharing nothing with it. A user's own is returned as it is.
func copyKernel(k kernels.Kernel) kernels.Kernel {
	if !codec.Knows(byValue(k)) {
		return k
	}
	return kernel.Copy(k)
}

// resolveKernel checks a kernel and gives it its one canonical form, in which a bandwidth may be left open.
func resolveKernel(k kernels.Kernel) (kernels.Kernel, error) {
	k = byValue(k)
	if k == nil {
		k = kernels.RBF{}
	}
	form, err := kernel.Of(k)
	if err != nil {
		return nil, err
	}
	return form.Public(), nil
}

// formOf takes a resolved kernel apart. Nil is no kernel.
func formOf(k kernels.Kernel) (form kernel.Kernel) {
	if k != nil {
		form, _ = kernel.Of(k) // it has been checked
	}
	return form
}

// kernelOf returns a resolved layer's own kernel, which is the zero Kernel if it has none.
func kernelOf(l Layer) kernel.Kernel {
	k, ok := l.(kernelLayer)
	if !ok {
		return kernel.Kernel{}
	}
	return formOf(k.kernel())
}

// hasKernel reports whether l is a kernel layer, or holds one.
func hasKernel(l Layer) bool {
	return slices.ContainsFunc(within(l), func(part Layer) bool {
		_, ok := part.(kernelLayer)
		return ok
	})
}

// gammaOf returns the γ of a layer that has been adapted, if it has one.
func gammaOf(l Layer) (gamma float64, ok bool) {
	gamma = kernelOf(l).Gamma
	return gamma, gamma != 0
}

// hasOpenBandwidth reports whether a kernel within resolved layers has a γ, and says nothing of its size.
func (n Net) hasOpenBandwidth() bool {
	return slices.ContainsFunc(within(n...), func(l Layer) bool { return kernelOf(l).Open() })
}

// withScale returns resolved layers with each open bandwidth at so many times the γ that its inputs suggest.
func (n Net) withScale(scale float64) Net {
	return n.rewrite(func(l Layer) Layer {
		form := kernelOf(l)
		if !form.Open() {
			return l
		}
		return l.(kernelLayer).withKernel(form.WithScale(scale).Public())
	})
}

// inOwnUnits returns those of a table's inputs that the kernels within a resolved first layer take in their own units.
func inOwnUnits(l Layer, inputs []data.Input) (taken []data.Input) {
	c, ok := l.(container)
	if !ok {
		return kernelOf(l).InOwnUnits(inputs)
	}
	for _, lowest := range c.lowest() {
		taken = append(taken, inOwnUnits(lowest, inputs)...)
	}
	return taken
}
