package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Pool shrinks images, by taking each channel's largest value under a window.
// Rows and columns that no whole window reaches are dropped.
type Pool struct {
	Size    int  // the side of the window; default 2
	Stride  int  // default Size
	Average bool // take the mean instead
}

func (l Pool) resolve() (Layer, error) {
	l.Size = cmp.Or(l.Size, 2)
	l.Stride = cmp.Or(l.Stride, l.Size)
	return l, cmp.Or(nn.CheckSize("Size", l.Size), nn.CheckSize("Stride", l.Stride))
}

func (l Pool) build(in compute.Image, _ random.Scope) nn.Layer {
	return nn.NewPool(compute.Window{In: in, Size: l.Size, Stride: l.Stride}, l.Average)
}

func (Pool) traits() layerTraits { return layerTraits{} }

func (l Pool) narrow(*narrowing) Layer { return l }
