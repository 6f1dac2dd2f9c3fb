package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// bare is what a layer with no tensors has in their place.
type bare struct{}

func (bare) Tensors() []*Tensor                                         { return nil }
func (bare) Init(compute.Device, random.Scope, Rows) ([]float64, error) { return nil, nil }

// alike is a layer whose outputs have the shape of its inputs.
type alike struct{ in compute.Image }

func (l alike) shape() compute.Image { return l.in }
func (l alike) Outputs() int         { return l.in.Values() }

type activation struct {
	alike
	bare
	fn compute.Map
}

// NewActivation returns the layer y = f(x).
func NewActivation(in compute.Image, f compute.Map) Layer {
	return &activation{alike: alike{in}, fn: f}
}

func (l *activation) Op(d compute.Device, m Mode) Op {
	return &activationOp{l.fn, d, d.Alloc(m.Rows, l.Outputs()), allocIf(d, m.Propagate, m.Rows, l.Outputs())}
}

type activationOp struct {
	fn       compute.Map
	d        compute.Device
	y, slope compute.Matrix
}

func (o *activationOp) Forward(x compute.Matrix) compute.Matrix {
	o.d.Activate(o.y.Top(x.Rows), o.slope.Top(x.Rows), x, o.fn)
	return o.y.Top(x.Rows)
}

func (o *activationOp) Backward(dy compute.Matrix) compute.Matrix {
	o.d.Multiply(dy, dy, o.slope.Top(dy.Rows))
	return dy
}
