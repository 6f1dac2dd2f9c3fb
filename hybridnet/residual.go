package hybridnet

import (
	"errors"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Residual is the layer x + f(x), where f is its layers, the lowest first. They must give back the shape
// that they take, as dense layers or convolutions can. Their tensors are named as those of a [Net] are.
type Residual []Layer

func (l Residual) resolve() (Layer, error) {
	if len(l) == 0 {
		return nil, errors.New("it has no layers")
	}
	layers, err := Net(l).resolveEach()
	return Residual(layers), err
}

func (l Residual) build(in compute.Image, scope random.Scope) nn.Layer {
	return nn.NewResidual(in, Net(l).buildEach(in, scope))
}

func (Residual) traits() layerTraits { return layerTraits{} }

func (l Residual) narrow(*narrowing) Layer { return l }

func (l Residual) layers() Net { return Net(l) }

func (l Residual) lowest() Net { return Net(l).lowest() }

func (Residual) withLayers(layers Net) Layer { return Residual(layers) }

func (l Residual) adaptLayers(a adapter) (Net, error) { return a.inTurn(Net(l)) }
