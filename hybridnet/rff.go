package hybridnet

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/kernels"
)

// RFF is Rahimi and Recht's random Fourier features,
//
//	z(x) = √(2/D)·cos(x·Ω + b),
//
// whose inner products tend to the kernel as D grows. Its tensors are
// "frequencies" (Ω, with a row an input) and "phases" (b), which are never learned.
type RFF struct {
	Kernel   kernels.Kernel // RBF, Laplacian, Matern or a kernels.Spectral; default kernels.RBF{}
	Features int            // D; default 2048

	// Pairs gives √(2/D)·[cos(x·Ω), sin(x·Ω)] instead, with half as many frequencies and no phases.
	Pairs bool
	// Orthogonal makes each run of as many frequencies as inputs orthogonal (Yu et al., 2016).
	Orthogonal bool
	// Learn makes the frequencies weights.
	Learn bool
	// Frequencies, if not nil, is Ω. Then there is no Kernel, and Features follows from it.
	Frequencies mat.Matrix
}

func (l RFF) spec() nn.Fourier {
	return nn.Fourier{
		Kernel: formOf(l.Kernel), Features: l.Features, Pairs: l.Pairs, Orthogonal: l.Orthogonal, Learn: l.Learn,
		Given: nn.Take(l.Frequencies),
	}
}

func (l RFF) resolve() (_ Layer, err error) {
	if l.Frequencies == nil || l.Kernel != nil {
		l.Kernel, err = resolveKernel(l.Kernel)
		if err != nil {
			return nil, err
		}
	}
	spec, err := l.spec().Resolve()
	l.Features = spec.Features
	return l, cmp.Or(spec.Given.Check("Frequencies", false), err)
}

func (l RFF) build(in compute.Image, _ random.Scope) nn.Layer { return l.spec().Build(in.Values()) }

func (l RFF) traits() layerTraits { return layerTraits{learnSet: l.Learn, featureWide: true} }

func (l RFF) narrow(n *narrowing) Layer {
	n.stuck = n.stuck || l.Frequencies != nil
	l.Features = n.limit(l.Features, trialFeatures)
	return l
}

func (l RFF) kernel() kernels.Kernel { return l.Kernel }

func (l RFF) withKernel(k kernels.Kernel) Layer {
	l.Kernel = k
	return l
}

func (l RFF) detach() Layer {
	l.Frequencies = nn.Take(l.Frequencies).Matrix()
	return l
}
