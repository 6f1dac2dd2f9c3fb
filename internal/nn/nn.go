// Package nn holds layers as a device sees them, each with its own backward
// pass, and joins them into networks for training and for inference.
//
// A row is an example. A [Layer] owns tensors, and makes an [Op], which owns
// buffers, for each way in which it is run.
package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/random"
)

// Tensor is a matrix that a layer keeps.
type Tensor struct {
	Name       string
	Rows, Cols int
	Learnable  bool
	Penalised  bool // by L2

	Value compute.Matrix // absent until the layer is placed on a device
	Grad  compute.Matrix // absent unless the layer is learning
}

// Layer is a function of rows. Making one takes no memory, so that its size can be checked first.
type Layer interface {
	Outputs() int
	Tensors() []*Tensor
	// Init sets the placed tensors to their first values. A layer with
	// landmarks is given them, as its own inputs.
	Init(d compute.Device, scope random.Scope, landmarks compute.Matrix) error
	Op(d compute.Device, m Mode) Op
}

// Anchored is a layer that compares its inputs with landmarks. The landmarks
// are rows of the network's input, and reach it through the layers below.
// Unless its Mode has Propagate set, its Op is an Embedder. With Propagate set,
// they are the last rows of every input, and have no rows in the output.
type Anchored interface {
	Layer
	Landmarks() int
}

// Mode is how a layer is to be run. With only Rows set it is inference.
type Mode struct {
	Rows      int  // the most that an input will have, guests included
	Guests    int  // how many at the end of each input are landmarks, not examples
	Learn     bool // the layer is not frozen: Backward sets its tensors' gradients
	Propagate bool // a layer below is learning: Backward returns the input's gradient
}

// Op is a layer with buffers. What it returns is valid until it is next called.
type Op interface {
	Forward(x compute.Matrix) compute.Matrix
	// Backward takes the gradient of the last Forward's output, which it may overwrite.
	Backward(dy compute.Matrix) compute.Matrix
}

// Embedder is an Op that keeps its landmarks from one input to the next.
type Embedder interface {
	Embed(landmarks compute.Matrix)
}

// refresher is an Op that keeps something derived from tensors.
type refresher interface{ refresh() }

// Place gives l's tensors memory on d.
func Place(d compute.Device, l Layer) {
	for _, t := range l.Tensors() {
		t.Value = d.Alloc(t.Rows, t.Cols)
	}
}

// Learns reports whether l has anything to learn.
func Learns(l Layer) bool {
	for _, t := range l.Tensors() {
		if t.Learnable {
			return true
		}
	}
	return false
}

// allocIf returns a matrix if it is needed, and an absent one if not.
func allocIf(d compute.Device, needed bool, rows, cols int) compute.Matrix {
	if !needed {
		return compute.Matrix{}
	}
	return d.Alloc(rows, cols)
}

// draw sets t's values, row by row.
func (t *Tensor) draw(d compute.Device, next func() float64) {
	values := make([]float32, t.Rows*t.Cols)
	for i := range values {
		values[i] = float32(next())
	}
	d.Write(t.Value, values)
}
