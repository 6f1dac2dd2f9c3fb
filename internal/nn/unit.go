package nn

import "github.com/hybridnet-go/lab/internal/compute"

type unit struct {
	alike
	bare
}

// NewUnit returns the layer y = x/‖x‖, which leaves a zero row as it is.
func NewUnit(in compute.Image) Layer { return &unit{alike: alike{in}} }

func (l *unit) Op(d compute.Device, m Mode) Op {
	return &unitOp{
		d, d.Alloc(m.Rows, l.Outputs()), allocIf(d, m.Propagate, m.Rows, l.Outputs()), d.Alloc(1, m.Rows),
		d.Alloc(1, m.Rows),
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
