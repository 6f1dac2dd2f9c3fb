package hybridnet

import (
	"cmp"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Conv is a two-dimensional convolution, as PyTorch's Conv2d. It takes images, or the
// outputs of another layer for images; any other layer above it sees its outputs flattened.
//
// Its tensors are "bias" and "weights", drawn by He's rule. Those have a column a filter, and a
// row for each value under the window: row by row, with the channels last, as in an image.
type Conv struct {
	Filters    int        // default 32
	Size       int        // the side of the window; default 3
	Stride     int        // default 1
	Padding    int        // zeros on every side; (Size − 1)/2 keeps an image's size
	Activation Activation // default none
}

func (l Conv) resolve() (Layer, error) {
	l.Filters, l.Size, l.Stride = cmp.Or(l.Filters, 32), cmp.Or(l.Size, 3), cmp.Or(l.Stride, 1)
	err := cmp.Or(nn.CheckSize("Filters", l.Filters), nn.CheckSize("Size", l.Size), nn.CheckSize("Stride", l.Stride),
		l.Activation.check())
	if err == nil && (l.Padding < 0 || l.Padding >= l.Size) {
		err = fmt.Errorf("the Padding is %d; give from 0 to %d, so that every window has some of the image",
			l.Padding, l.Size-1)
	}
	return l, err
}

func (l Conv) build(in compute.Image, _ random.Scope) nn.Layer {
	window := compute.Window{In: in, Size: l.Size, Stride: l.Stride, Padding: l.Padding}
	return l.Activation.on(func(f compute.Map) nn.Layer { return nn.NewConvolution(window, l.Filters, f) })
}

func (Conv) traits() layerTraits { return layerTraits{} }

func (l Conv) narrow(*narrowing) Layer { return l }
