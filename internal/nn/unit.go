package nn

import "github.com/hybridnet-go/lab/internal/compute"

// unit scales each row to the length 1.
type unit struct {
	sameShape
	noTensors
}

// NewUnit returns the layer y = x/‖x‖, which leaves a zero row as it is.
func NewUnit(in compute.Image) Layer { return &unit{sameShape: sameShape{in}} }

func (l *unit) Traits() Traits { return Traits{Shape: l.in, Sign: SignOfInputs} }

func (l *unit) Op(d compute.Device, m Mode) Op {
	return &unitOp{
		d: d, y: d.Alloc(m.Rows, l.Outputs()), along: allocIf(d, m.Propagate, m.Rows, l.Outputs()),
		inverse: d.Alloc(1, m.Rows), dots: d.Alloc(1, m.Rows),
	}
}

type unitOp struct {
	d                       compute.Device
	y, along, inverse, dots compute.Matrix
}

func (o *unitOp) Forward(x compute.Matrix) compute.Matrix {
	y, inverse := o.y.Top(x.Rows), o.inverse.Columns(0, x.Rows)
	o.d.DotRows(inverse, x, x)
	o.d.Activate(inverse, compute.Matrix{}, inverse, compute.InverseRoot)
	o.d.ScaleRows(y, x, inverse)
	return y
}

// Backward returns (dy − (dy·y)y)/‖x‖.
func (o *unitOp) Backward(dy compute.Matrix) compute.Matrix {
	y, along, dots := o.y.Top(dy.Rows), o.along.Top(dy.Rows), o.dots.Columns(0, dy.Rows)
	o.d.DotRows(dots, dy, y)
	o.d.ScaleRows(along, y, dots)
	o.d.Add(dy, -1, along, dy)
	o.d.ScaleRows(dy, dy, o.inverse.Columns(0, dy.Rows))
	return dy
}
