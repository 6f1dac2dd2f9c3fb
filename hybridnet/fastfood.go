package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/kernels"
)

// Fastfood is the map of Le, Sarlós and Smola (2013): [RFF] with frequencies that
// are never written out, but are stacks of
//
//	S·H·G·Π·H·B,
//
// where H is a Hadamard transform, Π a permutation and the others are diagonal.
// A row costs D·log d operations and not D·d.
//
// It trains best with [Adam]. Under RMSprop, give it half of RFF's rate.
//
// The inputs are padded to a power of two, at least 64, and there are as many
// stacks of that size as the features need. The tensors "S", "G", "B" and
// "permutation" have a row a stack; S leaves out the factor that γ sets. There are also "phases".
type Fastfood struct {
	Kernel   kernels.Kernel // RBF, Matern or the Euclidean Laplacian; default kernels.RBF{}
	Features int            // D; default 2048

	// Learn makes S, G and B weights, as in Yang et al.'s Deep Fried networks.
	Learn bool
}

func (l Fastfood) spec() nn.Fastfood {
	return nn.Fastfood{Kernel: formOf(l.Kernel), Features: l.Features, Learn: l.Learn}
}

func (l Fastfood) resolve() (_ Layer, err error) {
	l.Kernel, err = resolveKernel(l.Kernel)
	if err != nil {
		return nil, err
	}
	spec, err := l.spec().Resolve()
	l.Features = spec.Features
	return l, err
}

func (l Fastfood) build(in compute.Image, _ random.Scope) nn.Layer {
	return l.spec().Build(in.Values())
}

func (l Fastfood) traits() layerTraits { return layerTraits{learnSet: l.Learn, featureWide: true} }

func (l Fastfood) narrow(n *narrowing) Layer {
	l.Features = n.limit(l.Features, trialFeatures)
	return l
}

func (l Fastfood) kernel() kernels.Kernel { return l.Kernel }

func (l Fastfood) withKernel(k kernels.Kernel) Layer {
	l.Kernel = k
	return l
}
