package nn

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// bandwidth learns a kernel's log γ for a map that was made with its first γ, by scaling the map's
// inputs and its landmarks. [kernel.Scaler] has the formula.
type bandwidth struct {
	inner  Layer
	kernel kernel.Kernel
	inputs int
	t      Tensor
}

// withBandwidth returns l, with a bandwidth to learn if its kernel asks for one.
func withBandwidth(l Layer, k kernel.Kernel, inputs int) Layer {
	if k.Learn == kernel.Fixed {
		return l
	}
	return &bandwidth{inner: l, kernel: k, inputs: inputs, t: tensorOf(k.GammaWeight(inputs))}
}

// tensorOf returns the tensor that holds one of a kernel's weights.
func tensorOf(w kernel.Weight) Tensor {
	return Tensor{Name: w.Name, Rows: 1, Cols: len(w.Start), Learnable: true, Pace: w.Pace}
}

func (l *bandwidth) Outputs() int       { return l.inner.Outputs() }
func (l *bandwidth) Tensors() []*Tensor { return append(l.inner.Tensors(), &l.t) }

func (l *bandwidth) Traits() Traits {
	t := l.inner.Traits()
	t.NoWeightGradient = t.NoWeightGradient || t.NoInputGradient
	t.spread = func(d compute.Device, x compute.Matrix) (float64, error) { return Spread(d, l.inner, l.apply(d, x)) }
	t.visit = l.visit
	return t
}

func (l *bandwidth) visit(d compute.Device, at site, f visitor) error {
	unscaled := at.landmarks
	at.landmarks = func() compute.Matrix { return l.apply(d, unscaled()) }
	at.rows = scaledRows{at.rows, l}
	at.moving = at.moving || at.learn
	return visit(d, l.inner, at, f)
}

// scaledRows are training rows as the map within a bandwidth sees them.
type scaledRows struct {
	Rows
	by *bandwidth
}

func (r scaledRows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	x, err := r.Rows.Inputs(d, raw)
	if err != nil {
		return x, err
	}
	return r.by.apply(d, x), nil
}

func (l *bandwidth) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	d.Fill(l.t.Value, float32(math.Log(l.kernel.Gamma)))
	return l.inner.Init(d, scope, rows)
}

// apply returns a new matrix of x, scaled.
func (l *bandwidth) apply(d compute.Device, x compute.Matrix) compute.Matrix {
	scaler, y := l.kernel.NewScaler(d, l.inputs, l.t.Value), d.Alloc(x.Rows, x.Cols)
	scaler.Update()
	scaler.Scale(y, x)
	return y
}

func (l *bandwidth) Op(d compute.Device, m Mode) Op {
	inner := m
	inner.Propagate = m.Propagate || m.Learn
	return &bandwidthOp{
		Mode: m, op: l.inner.Op(d, inner), t: &l.t, scaler: l.kernel.NewScaler(d, l.inputs, l.t.Value),
		x: d.Alloc(m.Rows, l.inputs), l: allocIf(d, l.Traits().Following, Landmarks(l), l.inputs),
	}
}

type bandwidthOp struct {
	Mode
	op        Op
	t         *Tensor
	scaler    *kernel.Scaler
	landmarks compute.Matrix // as they were given
	x, l      compute.Matrix // both sides, scaled
}

func (o *bandwidthOp) refresh() {
	o.scaler.Update()
	refresh(o.op)
}

func (o *bandwidthOp) Embed(landmarks compute.Matrix) {
	o.landmarks = landmarks
	if !o.Learn {
		o.embed()
	}
}

// embed passes the landmarks on, scaled, if they follow.
func (o *bandwidthOp) embed() {
	if o.l.Present() {
		o.scaler.Scale(o.l, o.landmarks)
		o.op.(Embedder).Embed(o.l)
	}
}

func (o *bandwidthOp) LandmarkGrad() compute.Matrix { return o.op.(Embedder).LandmarkGrad() }

func (o *bandwidthOp) Forward(x compute.Matrix) compute.Matrix {
	if o.Learn {
		o.scaler.Update()
		o.embed()
	}
	o.scaler.Scale(o.x.Top(x.Rows), x)
	return o.op.Forward(o.x.Top(x.Rows))
}

func (o *bandwidthOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.op.Backward(dy)
	o.unscale(kernel.RowSide, dx, o.x.Top(dy.Rows))
	if o.l.Present() {
		o.unscale(kernel.LandmarkSide, o.LandmarkGrad(), o.l)
	}
	if o.Learn {
		o.scaler.Gradient(o.t.Grad)
	}
	return dx
}

// unscale takes the gradient of some scaled rows back through the scaling, in place.
func (o *bandwidthOp) unscale(side kernel.Side, grad, scaled compute.Matrix) {
	if o.Learn {
		o.scaler.Share(side, grad, scaled)
	}
	if o.Propagate {
		o.scaler.Scale(grad, grad)
	}
}
