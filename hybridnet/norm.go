package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// BatchNorm is Ioffe and Szegedy's batch normalisation of each channel, or of each input that is not an image's:
//
//	y = f(scale·(x − μ)/√(σ² + 10⁻⁵) + shift).
//
// In training, μ and σ² are the batch's. Sampled landmarks use them too, and do not count
// in them. When it is frozen, in validation and in prediction they are the tensors "mean" and
// "variance", which move a tenth of the way to each batch's. It learns "scale" and "shift".
type BatchNorm struct {
	Activation Activation // f; default none
}

func (l BatchNorm) resolve() (Layer, error) { return l, l.Activation.check() }

func (l BatchNorm) build(in compute.Image, _ random.Scope) nn.Layer {
	return l.Activation.on(func(f compute.Map) nn.Layer { return nn.NewBatchNorm(in, f) })
}

func (BatchNorm) traits() layerTraits { return layerTraits{} }

func (l BatchNorm) narrow(*narrowing) Layer { return l }

// LayerNorm is Ba, Kiros and Hinton's layer normalisation,
//
//	y = scale·(x − μ)/√(σ² + 10⁻⁵) + shift,
//
// where μ and σ² are those of all of one example's values. It learns "scale" and "shift"
// for each input, or for each channel of an image. It is the same in training and in prediction.
type LayerNorm struct{}

func (l LayerNorm) resolve() (Layer, error) { return l, nil }

func (LayerNorm) build(in compute.Image, _ random.Scope) nn.Layer { return nn.NewLayerNorm(in) }

func (LayerNorm) traits() layerTraits { return layerTraits{} }

func (l LayerNorm) narrow(*narrowing) Layer { return l }

// L2Norm divides each example by its Euclidean length, unless that is 0.
// Giffon et al. put it below their linear and RBF heads.
type L2Norm struct{}

func (l L2Norm) resolve() (Layer, error) { return l, nil }

func (L2Norm) build(in compute.Image, _ random.Scope) nn.Layer { return nn.NewUnit(in) }

func (L2Norm) traits() layerTraits { return layerTraits{} }

func (l L2Norm) narrow(*narrowing) Layer { return l }
