package hybridnet

import (
	"cmp"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
)

// Dense is the layer y = f(x·W + b). Its tensors are "weights", with a row an
// input and drawn by Glorot's rule, and "bias".
type Dense struct {
	Units      int        // default 1024
	Activation Activation // default none: the layer is linear
}

// Activation is a function applied to each of a layer's outputs.
type Activation string

// The activations.
const (
	ReLU    Activation = "ReLU"
	Tanh    Activation = "tanh"
	Sigmoid Activation = "sigmoid"
)

var activations = map[Activation]compute.Map{"": compute.Identity, ReLU: compute.ReLU, Tanh: compute.Tanh, Sigmoid: compute.Sigmoid}

func (l Dense) resolve() (Layer, error) {
	if _, ok := activations[l.Activation]; !ok {
		return nil, fmt.Errorf("the Activation is %q; use hybridnet.ReLU, Tanh or Sigmoid, or none", l.Activation)
	}
	l.Units = cmp.Or(l.Units, 1024)
	return l, nn.CheckSize("Units", l.Units)
}

func (l Dense) build(inputs int, _ random.Scope) nn.Layer {
	return nn.NewDense(inputs, l.Units, activations[l.Activation])
}
