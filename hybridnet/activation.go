package hybridnet

import (
	"errors"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Activation is a function applied to each of a layer's outputs. It is also a
// Layer by itself, but is quicker as the field of a [Dense], [Conv] or [BatchNorm].
type Activation string

// The activations.
const (
	ReLU    Activation = "ReLU"
	Tanh    Activation = "tanh"
	Sigmoid Activation = "sigmoid"
)

var activations = map[Activation]compute.Map{
	"": compute.Identity, ReLU: compute.ReLU, Tanh: compute.Tanh, Sigmoid: compute.Sigmoid,
}

func (a Activation) check() error {
	if _, ok := activations[a]; !ok {
		return fmt.Errorf("the Activation is %q; use hybridnet.ReLU, Tanh or Sigmoid, or none", a)
	}
	return nil
}

func (a Activation) resolve() (Layer, error) {
	if a == "" {
		return nil, errors.New("it is empty; use hybridnet.ReLU, Tanh or Sigmoid, or leave the layer out")
	}
	return a, a.check()
}

func (a Activation) build(in compute.Image, _ random.Scope) nn.Layer {
	return nn.NewActivation(in, activations[a])
}

func (Activation) traits() layerTraits { return layerTraits{} }

func (a Activation) narrow(*narrowing) Layer { return a }
