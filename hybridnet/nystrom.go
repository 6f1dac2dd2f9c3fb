package hybridnet

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/kernels"
)

// Nystrom is the map
//
//	z(x) = [k(x, l₁), …, k(x, lₘ)]·W.
//
// The landmarks l are training rows. They pass through the layers below at every
// step, so they follow those layers as they learn. W starts at K₁₁^(−1/2), the
// inverse root of the landmarks' Gram matrix, and is learned, as Giffon et al.
// propose. Above 512 landmarks, or if Exact is set, the inverse of a Cholesky
// factor takes its place: it gives the same kernel at a fraction of the cost.
// That is not so with a Rank or an indefinite kernel, which need eigenvectors.
//
// Its tensors are "weights" (W) and "landmarks", which are rows before
// preprocessing: a saved model contains that much of the training data.
type Nystrom struct {
	Kernel    kernels.Kernel // default kernels.RBF{}
	Landmarks int            // m; default 256. If there are fewer training rows, some repeat.

	// Sampling chooses the landmarks, by the layer's inputs. The default is uniform, without replacement.
	Sampling kernels.Sampling
	// Given, if not nil, is the landmarks, as rows that Model.Predict would take.
	Given mat.Matrix
	// Rank, if not 0, is the number of outputs: those of K₁₁'s largest eigenvalues.
	Rank int

	// Exact keeps W·Wᵀ the inverse of K₁₁, and learns no W. The landmarks then follow the
	// layers below only every Refresh steps (default 50) and before each validation,
	// even in a frozen layer; the tensor "centres" is where they are in between. K₁₁ is
	// then factored again, and W turned so that the features change as little as they can.
	Exact   bool
	Refresh int

	// Learn makes the landmarks weights. They then live among the layer's own
	// inputs, and so does the tensor "landmarks".
	Learn bool

	// Redraw, if not 0, draws new landmarks after every so many epochs. The thesis
	// has 1. What W has learned then means nothing, unless Carry is set: that solves
	// for the W with which the features change least.
	Redraw int
	Carry  bool

	// PerMap gives each channel of an image a kernel of its own, on that feature map alone, with
	// one set of landmarks and one γ. There are then m outputs a channel, and "weights" has the
	// channels' W one above another; with ShareW they have one W between them.
	PerMap, ShareW bool
}

func (l Nystrom) spec() nn.Nystrom {
	return nn.Nystrom{
		Kernel: formOf(l.Kernel), Count: l.Landmarks, Sampling: nn.Sampling(l.Sampling),
		Given: nn.Take(l.Given), Rank: l.Rank, Exact: l.Exact, Refresh: l.Refresh,
		Learn: l.Learn, Redraw: l.Redraw, Carry: l.Carry, PerMap: l.PerMap, ShareW: l.ShareW,
	}
}

func (l Nystrom) resolve() (_ Layer, err error) {
	l.Kernel, err = resolveKernel(l.Kernel)
	if err != nil {
		return nil, err
	}
	spec, err := l.spec().Resolve()
	l.Landmarks, l.Refresh = spec.Count, spec.Refresh
	return l, cmp.Or(spec.Given.Check("Given", true), err)
}

func (l Nystrom) build(in compute.Image, _ random.Scope) nn.Layer {
	if l.PerMap {
		return l.spec().BuildPerMap(in)
	}
	return l.spec().Build(in.Values())
}

func (l Nystrom) traits() layerTraits {
	t := layerTraits{learnSet: l.Learn, mixes: true, perChannel: l.PerMap}
	if l.Given == nil {
		t.heldLandmarks = l.Landmarks
		t.featureWide = !l.PerMap
	}
	return t
}

func (l Nystrom) narrow(n *narrowing) Layer {
	if l.Given == nil {
		l.Landmarks = n.limit(l.Landmarks, trialFeatures)
		l.Rank = min(l.Rank, l.Landmarks)
	}
	return l
}

func (l Nystrom) kernel() kernels.Kernel { return l.Kernel }

func (l Nystrom) withKernel(k kernels.Kernel) Layer {
	l.Kernel = k
	return l
}

func (l Nystrom) detach() Layer {
	l.Given = nn.Take(l.Given).Matrix()
	return l
}
