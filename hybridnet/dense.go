package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Dense is the layer y = f(x·W + b). Its tensors are "weights", with a row an
// input and drawn by Glorot's rule, and "bias".
type Dense struct {
	Units      int        // default 1024
	Activation Activation // default none: the layer is linear

	// SpectralNorm, if not 0, bounds W's largest singular value, and so how far the layer can stretch a distance.
	// The layer then learns "free weights", and each step scales them down to W if they are over the bound.
	// Their norm is estimated by power iteration, with the tensor "direction", so W may be over it by a little.
	SpectralNorm float64
}

func (l Dense) resolve() (Layer, error) {
	l.Units = cmp.Or(l.Units, 1024)
	return l, cmp.Or(l.Activation.check(), nn.CheckSize("Units", l.Units),
		nn.CheckPositive("SpectralNorm", l.SpectralNorm))
}

func (l Dense) build(in compute.Image, _ random.Scope) nn.Layer {
	return l.Activation.on(func(f compute.Map) nn.Layer {
		if l.SpectralNorm > 0 {
			return nn.NewBoundedDense(in.Values(), l.Units, f, l.SpectralNorm)
		}
		return nn.NewDense(in.Values(), l.Units, f)
	})
}

func (Dense) traits() layerTraits { return layerTraits{} }

func (l Dense) narrow(n *narrowing) Layer {
	l.Units = n.limit(l.Units, trialUnits)
	return l
}
