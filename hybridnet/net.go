package hybridnet

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Net is layers, the lowest first.
//
// It is a Layer too, so it can be a branch of a [Parallel], or a block that is numbered, frozen and retrained as one.
// Its layers' tensors then have their numbers before their names, as in "1.weights", and the sampled "landmarks" are
// those of all its layers, one after another. As a layer, an empty Net passes its inputs on as they are.
type Net []Layer

func (n Net) resolve() (Layer, error) { return n.resolveEach() }

func (n Net) resolveEach() (resolved Net, err error) {
	resolved = make(Net, len(n))
	for i, l := range n {
		resolved[i], err = resolveLayer(l)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf("its layer", i, l), err)
		}
	}
	return resolved, nil
}

func (n Net) build(in compute.Image, scope random.Scope) nn.Layer {
	if len(n) == 0 {
		return nn.NewIdentity(in)
	}
	return nn.NewSequence(in, n.buildEach(in, scope))
}

// buildEach ends at a layer that does not suit its inputs, since that has no outputs to build on.
func (n Net) buildEach(in compute.Image, scope random.Scope) (built []nn.Layer) {
	for i, l := range n {
		built = append(built, l.build(in, nn.LayerScope(scope, i)))
		if in.Values() > 0 && nn.Check(built[i]) != nil {
			break
		}
		in = nn.ShapeOf(built[i])
	}
	return built
}

func (Net) traits() layerTraits { return layerTraits{} }

func (n Net) narrow(*narrowing) Layer { return n }

func (n Net) layers() Net { return n }

func (n Net) lowest() Net { return n[:min(len(n), 1)] }

func (Net) withLayers(layers Net) Layer { return layers }

func (n Net) adaptLayers(a adapter) (Net, error) { return a.inTurn(n) }
