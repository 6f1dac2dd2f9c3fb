package hybridnet

import (
	"cmp"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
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
	Kernel   kernels.Kernel // one whose spectrum is known; default kernels.RBF{}
	Features int            // D; default 2048

	// Pairs gives √(2/D)·[cos(x·Ω), sin(x·Ω)] instead, with half as many frequencies and no phases.
	Pairs bool
	// Orthogonal makes each run of as many frequencies as inputs orthogonal (Yu et al., 2016).
	Orthogonal bool
	// Learn makes the frequencies weights.
	Learn bool
	// Frequencies, if not nil, is Ω. Then there is no Kernel, and Features follows from it.
	Frequencies mat.Matrix

	// PerColumn gives each input D features of its own, 16 by default, whose inner products tend to the sum of the
	// kernel over the inputs. Ω and b then have a row an input. The outputs are every input's first feature, then
	// every input's second, and so on.
	PerColumn bool
	// Mix, with PerColumn, maps each input's features to so many outputs by the learned "weights", with a row an output.
	Mix int
}

func (l RFF) columnSpec() nn.ColumnFourier {
	return nn.ColumnFourier{Kernel: formOf(l.Kernel), Features: l.Features, Mix: l.Mix, Learn: l.Learn}
}

func (l RFF) resolvePerColumn() (Layer, error) {
	if !l.PerColumn {
		return nil, errors.New("only features of each column are mixed; set PerColumn, or leave out Mix")
	}
	if l.Pairs || l.Orthogonal || l.Frequencies != nil {
		return nil, errors.New("with PerColumn, leave out Pairs, Orthogonal and Frequencies")
	}
	spec, err := l.columnSpec().Resolve()
	l.Features = spec.Features
	return l, err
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
	form := formOf(l.Kernel)
	if form.LearnSet() && form.Learn == kernel.Fixed {
		return nil, fmt.Errorf("frequencies are drawn once, so they cannot follow what this %s learns; "+
			"set the layer's Learn instead of the kernel's, or use Nystrom", form.Name)
	}
	if l.PerColumn || l.Mix != 0 {
		return l.resolvePerColumn()
	}
	spec, err := l.spec().Resolve()
	l.Features = spec.Features
	return l, cmp.Or(spec.Given.Check("Frequencies", false), err)
}

func (l RFF) build(in compute.Image, _ random.Scope) nn.Layer {
	if l.PerColumn {
		return l.columnSpec().Build(in.Values())
	}
	return l.spec().Build(in.Values())
}

func (l RFF) traits() layerTraits {
	return layerTraits{learnSet: l.Learn, featureWide: !l.PerColumn, perColumn: l.PerColumn}
}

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
