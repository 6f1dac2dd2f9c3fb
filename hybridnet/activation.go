package hybridnet

import (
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
	GELU    Activation = "GELU" // x·Φ(x), with Φ the normal distribution function
	SiLU    Activation = "SiLU" // x·sigmoid(x)
)

// activations are those that a device applies as a part of the operation before.
var activations = map[Activation]compute.Map{
	"": compute.Identity, ReLU: compute.ReLU, Tanh: compute.Tanh, Sigmoid: compute.Sigmoid,
}

// activationFormulas are the others.
var activationFormulas = map[Activation]nn.Formula{GELU: {Expr: "gelu(x)"}, SiLU: {Expr: "silu(x)"}}

const activationNames = "hybridnet.ReLU, GELU, SiLU, Tanh or Sigmoid"

func (a Activation) check() error {
	_, fused := activations[a]
	_, formula := activationFormulas[a]
	if !fused && !formula {
		return fmt.Errorf("the Activation is %q; use %s, or none, or put a Formula above the layer", a, activationNames)
	}
	return nil
}

// on returns a layer with the activation. The function makes the layer with a map for it to apply itself.
func (a Activation) on(layer func(compute.Map) nn.Layer) nn.Layer {
	if f, ok := activationFormulas[a]; ok {
		return nn.WithActivation(layer(compute.Identity), f)
	}
	return layer(activations[a])
}

func (a Activation) resolve() (Layer, error) {
	if a == "" {
		return nil, fmt.Errorf("it is empty; use %s, or leave the layer out", activationNames)
	}
	return a, a.check()
}

func (a Activation) build(in compute.Image, _ random.Scope) nn.Layer {
	if f, ok := activationFormulas[a]; ok {
		return f.Build(in)
	}
	return nn.NewActivation(in, activations[a])
}

func (Activation) traits() layerTraits { return layerTraits{} }

func (a Activation) narrow(*narrowing) Layer { return a }
