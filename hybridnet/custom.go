package hybridnet

import (
	"errors"
	"math/rand/v2"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/nn/probe"
)

// Custom is a layer of your own. Its tensor, if it has weights, is "weights", in one row.
//
// [Check] tests its gradient, and [Register] lets it be stored.
type Custom struct{ Function Function }

// Function is what a [Custom] layer does to one row. It is called from one
// goroutine at a time, and must not keep its arguments or change x or w.
//
// Two more methods are optional. Without the first, the weights start at zero.
// Without the second, only [SPSA] can train the layer or those below it.
//
//	// Init sets the first weights, with no other randomness than rng's.
//	Init(w []float64, rng *rand.Rand) // of math/rand/v2
//
//	// Backward is given the gradient dy of the outputs, and sets those of
//	// the inputs and the weights, which start at zero.
//	Backward(dx, dw, dy, x, w []float64)
type Function interface {
	// Size returns how many outputs and weights the layer has, for so many inputs.
	Size(inputs int) (outputs, weights int)
	// Forward sets the outputs y, which start at zero, for the inputs x and weights w.
	Forward(y, x, w []float64)
}

// The optional methods of a Function.
type (
	initialised interface {
		Init(w []float64, rng *rand.Rand)
	}
	differentiable interface {
		Backward(dx, dw, dy, x, w []float64)
	}
)

func (l Custom) resolve() (Layer, error) {
	l.Function = byValue(l.Function)
	if l.Function == nil {
		return nil, errors.New("its Function is nil")
	}
	return l, nil
}

func (l Custom) spec(inputs int) nn.Custom {
	c := nn.Custom{Inputs: inputs, Outputs: 1, Weights: 1, Forward: l.Function.Forward}
	if inputs != 0 {
		c.Outputs, c.Weights = l.Function.Size(inputs)
	}
	if f, ok := l.Function.(initialised); ok {
		c.Start = f.Init
	}
	if f, ok := l.Function.(differentiable); ok {
		c.Backward = f.Backward
	}
	return c
}

func (l Custom) build(in compute.Image, _ random.Scope) nn.Layer {
	return nn.NewCustom(l.spec(in.Values()))
}

func (l Custom) traits() layerTraits {
	return layerTraits{fingerprint: func(inputs int) []canon.Number { return probe.Layer(l.spec(inputs)) }}
}

func (l Custom) narrow(n *narrowing) Layer {
	n.stuck = true // its code may take inputs of one width only
	return l
}
