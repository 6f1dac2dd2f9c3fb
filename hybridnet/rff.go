package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
	"github.com/hybridnet-go/lab/kernels"
)

// RFF is Rahimi and Recht's random Fourier features,
//
//	z(x) = √(2/D)·cos(x·Ω + b),
//
// whose inner products tend to the kernel as D grows. Its tensors, "frequencies"
// (Ω, with a row an input) and "phases" (b), are drawn once and never learned.
type RFF struct {
	Kernel   kernels.Kernel // default kernels.RBF{}
	Features int            // D; default 2048
}

func (l RFF) resolve() (_ Layer, err error) {
	l.Features = cmp.Or(l.Features, 2048)
	l.Kernel, err = resolveKernel(l.Kernel)
	return l, cmp.Or(err, checkSize("Features", l.Features))
}

func (l RFF) build(inputs int, _ random.Scope) nn.Layer {
	return nn.NewFourier(inputs, l.Features, gammaOf(l.Kernel))
}

func (l RFF) kernel() kernels.Kernel { return l.Kernel }

func (l RFF) withKernel(k kernels.Kernel) Layer {
	l.Kernel = k
	return l
}
