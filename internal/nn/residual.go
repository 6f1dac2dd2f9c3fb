package nn

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
)

// residual is He et al.'s (2016) y = x + f(x). Its tensors and its landmarks are f's.
type residual struct {
	*sequence
}

// NewResidual returns the layer, with f as in [NewSequence].
func NewResidual(in compute.Image, layers []Layer) Layer {
	return residual{NewSequence(in, layers).(*sequence)}
}

func (l residual) Outputs() int { return l.in.Values() }

func (l residual) Traits() Traits {
	t := l.sequence.Traits()
	if t.Misfit == nil {
		t.Misfit = l.checkShape(ShapeOf(l.sequence))
	}
	t.Shape = l.in
	t.Sign = min(t.Sign, SignOfInputs)
	return t
}

// checkShape accepts outputs of f that have the inputs' shape, or that are flat and as many.
func (l residual) checkShape(out compute.Image) error {
	switch {
	case out == l.in || out == Flat(l.in.Values()):
		return nil
	case out.Pixels() == 1:
		return fmt.Errorf("its layers take %d inputs to %d outputs, which cannot be added; "+
			"end them with Dense{Units: %[1]d}, or put a layer of %[2]d outputs below it", l.in.Values(), out.Values())
	}
	return fmt.Errorf("its layers take images of %v to %v, which cannot be added; "+
		"give each Conv a Padding of (Size − 1)/2 and no Stride, and the last one %d Filters", l.in, out, l.in.Channels)
}

func (l residual) Op(d compute.Device, m Mode) Op {
	return &residualOp{
		Embedder: l.sequence.Op(d, m).(Embedder), d: d,
		y: d.Alloc(m.Rows, l.Outputs()), dx: allocIf(d, m.Propagate, m.Rows, l.Outputs()),
	}
}

type residualOp struct {
	Embedder // f
	d        compute.Device
	y, dx    compute.Matrix
}

func (o *residualOp) refresh() { refresh(o.Embedder) }

func (o *residualOp) Forward(x compute.Matrix) compute.Matrix {
	y := o.y.Top(x.Rows)
	o.d.Add(y, 1, o.Embedder.Forward(x), x)
	return y
}

func (o *residualOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.dx.Top(dy.Rows)
	if !dx.Present() {
		o.Embedder.Backward(dy)
		return dx
	}
	o.d.Copy(dx, dy) // which f may overwrite
	o.d.Add(dx, 1, o.Embedder.Backward(dy), dx)
	return dx
}
