package nn

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// bandwidthPace lets log γ cross a few units in a short run, at rates that suit weights of size 0.03.
const bandwidthPace = 10

// bandwidth learns t = log γ, once or for each input, for a map that was made
// with γ₀. It multiplies the map's inputs, and its landmarks, by
//
//	s = exp((t − log γ₀)/p),
//
// where p is the kernel's power.
type bandwidth struct {
	inner        Layer
	inputs       int
	t            Tensor
	start, power float64
}

// withBandwidth returns l, with a bandwidth to learn if its kernel asks for one.
func withBandwidth(l Layer, k kernel.Kernel, inputs int) Layer {
	if k.Learn == kernel.Fixed {
		return l
	}
	t := Tensor{Name: kernel.GammaName, Rows: 1, Cols: 1, Learnable: true, Pace: bandwidthPace}
	if k.Learn == kernel.PerInput {
		t.Cols = inputs
	}
	return &bandwidth{l, inputs, t, float64(float32(math.Log(k.Gamma))), k.Power()}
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
	d.Fill(l.t.Value, float32(l.start))
	return l.inner.Init(d, scope, rows)
}

// scaler computes s.
type scaler struct {
	*bandwidth
	d             compute.Device
	ones, bias, s compute.Matrix
}

func (l *bandwidth) scaler(d compute.Device) scaler {
	return scaler{
		bandwidth: l, d: d, s: d.Alloc(1, l.inputs),
		ones: filled(d, 1, l.inputs, 1), bias: filled(d, 1, l.inputs, float32(-l.start/l.power)),
	}
}

func (c *scaler) update() {
	a, b := c.t.Value, c.ones
	if c.t.Cols > 1 {
		a, b = c.ones.Columns(0, 1), c.t.Value
	}
	c.d.Product(compute.Product{C: c.s, A: a, B: b, Scale: float32(1 / c.power), Bias: c.bias, Map: compute.Exp})
}

// apply returns a new matrix of x·s.
func (l *bandwidth) apply(d compute.Device, x compute.Matrix) compute.Matrix {
	c, y := l.scaler(d), d.Alloc(x.Rows, x.Cols)
	c.update()
	d.Multiply(y, x, c.s)
	return y
}

func (l *bandwidth) Op(d compute.Device, m Mode) Op {
	inner := m
	inner.Propagate = m.Propagate || m.Learn
	return &bandwidthOp{
		scaler: l.scaler(d), Mode: m, op: l.inner.Op(d, inner),
		x: d.Alloc(m.Rows, l.inputs), l: allocIf(d, l.Traits().Following, Landmarks(l), l.inputs),
		sums: d.Alloc(2, l.inputs),
	}
}

type bandwidthOp struct {
	scaler
	Mode
	op        Op
	landmarks compute.Matrix // as they were given
	x, l      compute.Matrix // both sides, scaled
	sums      compute.Matrix
}

func (o *bandwidthOp) refresh() {
	o.update()
	refresh(o.op)
}

func (o *bandwidthOp) Embed(landmarks compute.Matrix) {
	o.landmarks = landmarks
	if !o.Learn && o.l.Present() {
		o.embed()
	}
}

func (o *bandwidthOp) embed() {
	o.d.Multiply(o.l, o.landmarks, o.s)
	o.op.(Embedder).Embed(o.l)
}

func (o *bandwidthOp) LandmarkGrad() compute.Matrix { return o.op.(Embedder).LandmarkGrad() }

func (o *bandwidthOp) Forward(x compute.Matrix) compute.Matrix {
	if o.Learn {
		o.update()
		if o.l.Present() {
			o.embed()
		}
	}
	o.d.Multiply(o.x.Top(x.Rows), x, o.s)
	return o.op.Forward(o.x.Top(x.Rows))
}

func (o *bandwidthOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.op.Backward(dy)
	o.side(0, dx, o.x.Top(dy.Rows))
	if o.l.Present() {
		o.side(1, o.LandmarkGrad(), o.l)
	}
	if !o.Learn {
		return dx
	}
	if o.t.Cols > 1 {
		o.d.SumColumns(o.t.Grad, o.sums, 1)
		return dx
	}
	sum := o.sums.Top(1)
	o.d.Add(sum, 1, sum, o.sums.Slice(1, 2))
	o.d.DotRows(o.t.Grad, sum, compute.Matrix{})
	return dx
}

// side takes the gradient of some scaled rows back through the scaling, in place.
// Their share of t's gradient is Σ grad·scaled/p.
func (o *bandwidthOp) side(i int, grad, scaled compute.Matrix) {
	if o.Learn {
		o.d.Multiply(scaled, scaled, grad)
		o.d.SumColumns(o.sums.Slice(i, i+1), scaled, float32(1/o.power))
	}
	if o.Propagate {
		o.d.Multiply(grad, grad, o.s)
	}
}
