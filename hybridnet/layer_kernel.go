package hybridnet

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/kernels"
)

// kernelTypes has a value of each kernel's type. That lets the store hash it and the model file name it.
var kernelTypes = []any{
	kernels.RBF{}, kernels.Laplacian{}, kernels.Matern{}, kernels.Linear{}, kernels.Polynomial{},
	kernels.ArcCosine{}, kernels.ChiSquared{}, kernels.AdditiveChiSquared{},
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
	return byValue(k)
}

// resolveKernel checks a kernel and gives it its one canonical form, in which a bandwidth may be left open.
func resolveKernel(k kernels.Kernel) (kernels.Kernel, error) {
	form, err := nn.Describe(byValue(k))
	if err != nil {
		return nil, err
	}
	if form.Open {
		form.Scale = 0
	}
	return form.Public().(kernels.Kernel), nil
}

// formOf takes a resolved kernel apart. Nil is no kernel.
func formOf(k kernels.Kernel) (form nn.Kernel) {
	if k != nil {
		form, _ = nn.Describe(k) // it has been checked
	}
	return form
}

// kernelOf returns a resolved layer's own kernel, which is the zero Kernel if it has none.
func kernelOf(l Layer) nn.Kernel {
	k, ok := l.(kernelLayer)
	if !ok {
		return nn.Kernel{}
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
	return slices.ContainsFunc(within(n...), func(l Layer) bool { return kernelOf(l).Open })
}

// withScale returns resolved layers with each open bandwidth at so many times the γ that its inputs suggest.
func (n Net) withScale(scale float64) Net {
	return n.rewrite(func(l Layer) Layer {
		form := kernelOf(l)
		if !form.Open {
			return l
		}
		return l.(kernelLayer).withKernel(form.With(0, scale).(kernels.Kernel))
	})
}

// adapt gives each kernel within a resolved layer its γ, from some of the layer's inputs.
func adapt(l Layer, rows []float32, in compute.Image) Layer {
	return rewrite(l, func(l Layer) Layer {
		form := kernelOf(l)
		if form.With == nil {
			return l
		}
		if l.traits().perChannel {
			form = form.PerMap(in.Channels)
		}
		return l.(kernelLayer).withKernel(form.Adapt(rows, in.Values()).Public().(kernels.Kernel))
	})
}
