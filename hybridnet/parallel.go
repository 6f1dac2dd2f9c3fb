package hybridnet

import (
	"errors"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Parallel gives its input to each of several layers, and puts their outputs side
// by side. It is how a net uses several kernels, or several bandwidths, at once. A branch may be a [Net].
//
// A branch's tensors have its number before their names, as in "1.frequencies".
// The sampled "landmarks" are those of all the branches, one after another.
type Parallel struct {
	Branches Net

	// Sum adds the outputs instead, which must be equally many, with a learned
	// weight for each branch. Those are the tensor "weights", and start at 1/√branches.
	Sum bool
}

func (l Parallel) resolve() (Layer, error) {
	if len(l.Branches) == 0 {
		return nil, errors.New("it has no Branches")
	}
	branches := make(Net, len(l.Branches))
	for i, b := range l.Branches {
		var err error
		branches[i], err = resolveLayer(b)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf("branch", i, b), err)
		}
	}
	return Parallel{branches, l.Sum}, nil
}

func (l Parallel) build(in compute.Image, scope random.Scope) nn.Layer {
	branches := make([]nn.Layer, len(l.Branches))
	for i, b := range l.Branches {
		branches[i] = b.build(in, nn.BranchScope(scope, i))
	}
	return nn.NewParallel(in.Values(), branches, l.Sum)
}

func (Parallel) traits() layerTraits { return layerTraits{} }

// narrow has only to note that summed branches stay equally wide if they are all narrowed in one way.
func (l Parallel) narrow(n *narrowing) Layer {
	for _, b := range l.Branches {
		n.stuck = n.stuck || l.Sum && !b.traits().featureWide
	}
	return l
}

func (l Parallel) layers() Net { return l.Branches }

func (l Parallel) lowest() Net { return l.Branches }

func (l Parallel) withLayers(branches Net) Layer {
	l.Branches = branches
	return l
}

func (l Parallel) adaptLayers(a adapter) (Net, error) { return a.sideBySide(l.Branches) }
