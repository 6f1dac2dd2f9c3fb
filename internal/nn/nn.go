// Package nn holds layers as a device sees them, each with its own backward
// pass, and joins them into networks for training and for inference.
//
// A row is an example. A [Layer] owns tensors, and makes an [Op], which owns
// buffers, for each way in which it is run.
package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Tensor is a matrix that a layer keeps.
type Tensor struct {
	Name       string
	Rows, Cols int
	Learnable  bool
	Derived    bool    // not learned, yet training may change it
	Penalised  bool    // by L2
	Pace       float32 // multiplies the trainer's rate; 0 means 1

	Value compute.Matrix // absent until the layer is placed on a device
	Grad  compute.Matrix // absent unless the layer is learning
}

// Layer is a function of rows. Making one takes no memory, so that its size can be checked first.
type Layer interface {
	Outputs() int
	Tensors() []*Tensor
	Traits() Traits
	// Init sets the placed tensors to their first values. A layer that has landmarks
	// returns them as raw rows. What it allocates is the caller's to free.
	Init(d compute.Device, scope random.Scope, rows Rows) (anchors []float64, err error)
	Op(d compute.Device, m Mode) Op
}

// Rows are the training rows, for a layer to choose landmarks from.
type Rows interface {
	Len() int
	// Class is row i's, from 0.
	Class(i int32) int32
	// Raw returns some rows as the network takes them, one after another.
	Raw(indices []int32) []float64
	// Inputs returns a new matrix of what the layer's inputs are for raw rows.
	Inputs(d compute.Device, raw []float64) (compute.Matrix, error)
}

// Mode is how a layer is to be run. With only Rows set it is inference.
type Mode struct {
	Rows         int  // the most that an input will have, LandmarkRows included
	LandmarkRows int  // how many at the end of each input are landmarks of layers above, not examples
	Learn        bool // the layer is not frozen: Backward sets its tensors' gradients
	Propagate    bool // Backward returns the input's gradient

	// FullPrecision keeps products in float32 even so. Otherwise only inference does.
	FullPrecision bool

	// Again, which a learning layer has, says that a batch is being run once more, and must leave no trace.
	Again *bool
}

// slopes returns room for a map's derivatives, if Backward will need them.
func (m Mode) slopes(d compute.Device, f compute.Map, width int) compute.Matrix {
	return allocIf(d, f != compute.Identity && (m.Learn || m.Propagate), m.Rows, width)
}

// lowPrecision reports whether large products may be in the device's lower precision.
func (m Mode) lowPrecision() bool { return (m.Learn || m.Propagate) && !m.FullPrecision }

// Op is a layer with buffers. What it returns is valid until it is next called.
type Op interface {
	// Forward leaves x as it is.
	Forward(x compute.Matrix) compute.Matrix
	// Backward takes the gradient of the last Forward's output, which it may overwrite.
	Backward(dy compute.Matrix) compute.Matrix
}

// Embedder is an Op with landmarks.
type Embedder interface {
	Op
	// Embed sets the landmarks, as inputs of the layer. They must stay as they are until the next call.
	Embed(landmarks compute.Matrix)
	// LandmarkGrad returns their gradient, after a Backward that propagates.
	LandmarkGrad() compute.Matrix
}

// refresh brings up to date whatever an Op keeps that it derived from tensors.
func refresh(op Op) {
	if r, ok := op.(interface{ refresh() }); ok {
		r.refresh()
	}
}

func refreshAll(ops []Op) {
	for _, op := range ops {
		refresh(op)
	}
}

// noTensors is what a layer that keeps nothing has for its tensors and their first values.
type noTensors struct{}

func (noTensors) Tensors() []*Tensor { return nil }

func (noTensors) Init(compute.Device, random.Scope, Rows) ([]float64, error) { return nil, nil }

// sameShape is part of a layer whose outputs have the shape of its inputs.
type sameShape struct{ in compute.Image }

func (l sameShape) Outputs() int { return l.in.Values() }

// Place gives l's tensors memory on d.
func Place(d compute.Device, l Layer) {
	for _, t := range l.Tensors() {
		t.Value = d.Alloc(t.Rows, t.Cols)
	}
}

// allocIf returns a matrix if it is needed, and an absent one if not.
func allocIf(d compute.Device, needed bool, rows, cols int) compute.Matrix {
	if !needed {
		return compute.Matrix{}
	}
	return d.Alloc(rows, cols)
}

// filled returns a new matrix with one value throughout.
func filled(d compute.Device, rows, cols int, value float32) compute.Matrix {
	m := d.Alloc(rows, cols)
	d.Fill(m, value)
	return m
}

// draw sets t's values, row by row.
func (t *Tensor) draw(d compute.Device, next func() float64) {
	values := make([]float32, t.Rows*t.Cols)
	for i := range values {
		values[i] = float32(next())
	}
	d.Write(t.Value, values)
}

// drawUniform sets weights to draws between −limit and limit.
func (t *Tensor) drawUniform(d compute.Device, scope random.Scope, limit float64) {
	rng := scope.Stream("weights")
	t.draw(d, func() float64 { return limit * (2*rng.Float64() - 1) })
}
