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
}

func (l Dense) resolve() (Layer, error) {
	l.Units = cmp.Or(l.Units, 1024)
	return l, cmp.Or(l.Activation.check(), nn.CheckSize("Units", l.Units))
}

func (l Dense) build(in compute.Image, _ random.Scope) nn.Layer {
	return nn.NewDense(in.Values(), l.Units, activations[l.Activation])
}

func (Dense) traits() layerTraits { return layerTraits{} }

func (l Dense) narrow(n *narrowing) Layer {
	l.Units = n.limit(l.Units, trialUnits)
	return l
}
