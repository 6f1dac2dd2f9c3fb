package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
	"github.com/hybridnet-go/lab/kernels"
)

// Nystrom is Giffon et al.'s adaptive Nyström map,
//
//	z(x) = [k(x, l₁), …, k(x, lₘ)]·W.
//
// The landmarks l are training rows, drawn once. They pass through the layers
// below at every step, so they follow those layers as they learn. W starts at
// K₁₁^(−1/2), the inverse root of the landmarks' Gram matrix, and is learned.
//
// Its tensors are "weights" (W) and "landmarks", which are rows before
// preprocessing: a saved model contains that much of the training data.
type Nystrom struct {
	Kernel    kernels.Kernel // default kernels.RBF{}
	Landmarks int            // m; default 256. If there are fewer training rows, some repeat.
}

func (l Nystrom) resolve() (_ Layer, err error) {
	l.Landmarks = cmp.Or(l.Landmarks, 256)
	l.Kernel, err = resolveKernel(l.Kernel)
	return l, cmp.Or(err, checkSize("Landmarks", l.Landmarks))
}

func (l Nystrom) build(inputs int, _ random.Scope) nn.Layer {
	return nn.NewNystrom(inputs, l.Landmarks, gammaOf(l.Kernel))
}

func (l Nystrom) kernel() kernels.Kernel { return l.Kernel }

func (l Nystrom) withKernel(k kernels.Kernel) Layer {
	l.Kernel = k
	return l
}
