package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
)

// activation applies a function to each value.
type activation struct {
	sameShape
	noTensors
	fn compute.Map
}

// NewActivation returns the layer y = f(x).
func NewActivation(in compute.Image, f compute.Map) Layer {
	return &activation{sameShape: sameShape{in}, fn: f}
}

func (l *activation) Traits() Traits {
	return Traits{Shape: l.in, Sign: max(signOf(l.fn), SignOfInputs)}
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
