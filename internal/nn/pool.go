package nn

import "github.com/hybridnet-go/lab/internal/compute"

// pool shrinks images, channel by channel.
type pool struct {
	windowed
	noTensors
	average bool
}

// NewPool returns a layer that takes the largest value, or the mean, of each channel under a window with no padding.
func NewPool(w compute.Window, average bool) Layer {
	return &pool{windowed: windowed{w, w.In.Channels}, average: average}
}

func (l *pool) Traits() Traits {
	return Traits{Misfit: l.check(), Shape: l.shape(), Sign: SignOfInputs}
}

func (l *pool) Op(d compute.Device, m Mode) Op {
	return &poolOp{
		pool: l, d: d, y: d.Alloc(m.Rows, l.Outputs()),
		choice: allocIf(d, m.Propagate && !l.average, m.Rows, l.Outputs()),
		dx:     allocIf(d, m.Propagate, m.Rows, l.In.Values()),
	}
}

type poolOp struct {
	*pool
	d             compute.Device
	y, choice, dx compute.Matrix
}

func (o *poolOp) Forward(x compute.Matrix) compute.Matrix {
	o.d.Pool(compute.Pool{Window: o.Window, Average: o.average, Y: o.y.Top(x.Rows), X: x, Choice: o.choice.Top(x.Rows)})
	return o.y.Top(x.Rows)
}

func (o *poolOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.dx.Top(dy.Rows)
	o.d.PoolGrad(compute.PoolGrad{Window: o.Window, Average: o.average, DX: dx, DY: dy, Choice: o.choice.Top(dy.Rows)})
	return dx
}
