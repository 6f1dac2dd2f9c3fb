package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Dropout zeroes each of its inputs with probability Rate and divides the others
// by 1 − Rate. It does nothing when frozen, in validation or in prediction.
type Dropout struct{ Rate float64 }

func (l Dropout) resolve() (Layer, error) { return l, nn.CheckFraction("Rate", l.Rate) }

func (l Dropout) build(in compute.Image, scope random.Scope) nn.Layer {
	return nn.NewDropout(in, l.Rate, scope)
}

func (Dropout) traits() layerTraits { return layerTraits{} }

func (l Dropout) narrow(*narrowing) Layer { return l }
