package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Scaler learns t = log γ on a device, once or for each input, for a kernel that is
// computed with its first γ₀. It multiplies the kernel's rows and landmarks by
//
//	s = exp((t − log γ₀)/p),
//
// where p is the power of the kernel's metric.
type Scaler struct {
	d                compute.Device
	power            float64
	t, ones, bias, s compute.Matrix
	shares           compute.Matrix // of t's gradient, a row for each Side
}

// Side is one of a kernel's two arguments.
type Side int

// The sides.
const (
	RowSide Side = iota
	LandmarkSide
)

// NewScaler returns the Scaler of a kernel with a γ, whose logarithm t holds.
func (k Kernel) NewScaler(d compute.Device, inputs int, t compute.Matrix) *Scaler {
	c := &Scaler{
		d: d, power: k.Power(), t: t,
		ones: d.Alloc(1, inputs), bias: d.Alloc(1, inputs), s: d.Alloc(1, inputs), shares: d.Alloc(2, inputs),
	}
	start := float64(float32(math.Log(k.Gamma))) // as t has it
	d.Fill(c.ones, 1)
	d.Fill(c.bias, float32(-start/c.power))
	return c
}

// Update computes s from the present t.
func (c *Scaler) Update() {
	a, b := c.t, c.ones
	if c.t.Cols > 1 {
		a, b = c.ones.Columns(0, 1), c.t
	}
	c.d.Product(compute.Product{C: c.s, A: a, B: b, Scale: float32(1 / c.power), Bias: c.bias, Map: compute.Exp})
}

// Scale sets dst = x·s. That also takes a gradient back through the scaling.
func (c *Scaler) Scale(dst, x compute.Matrix) { c.d.Multiply(dst, x, c.s) }

// Share notes a side's share of t's gradient, which is Σ grad·scaled/p. It overwrites the scaled rows.
func (c *Scaler) Share(side Side, grad, scaled compute.Matrix) {
	c.d.Multiply(scaled, scaled, grad)
	c.d.SumColumns(c.shares.Slice(int(side), int(side)+1), scaled, float32(1/c.power))
}

// Gradient sets dst to t's, from the sides' shares.
func (c *Scaler) Gradient(dst compute.Matrix) {
	if c.t.Cols > 1 {
		c.d.SumColumns(dst, c.shares, 1)
		return
	}
	sum := c.shares.Top(1)
	c.d.Add(sum, 1, sum, c.shares.Slice(1, 2))
	c.d.DotRows(dst, sum, compute.Matrix{})
}

// partOnDevice is OnDevice for a kernel within another, which learns its own γ. The params are for all its Weights.
func (k Kernel) partOnDevice(d compute.Device, s Sizes, params []Param) Op {
	if k.Learn == Fixed {
		return k.OnDevice(d, s, params)
	}
	last, inner := len(params)-1, s
	inner.Backward = s.Backward || s.Learn
	return &scaledOp{
		Sizes: s, inner: k.OnDevice(d, inner, params[:last]),
		scaler: k.NewScaler(d, s.Inputs, params[last].Value), grad: params[last].Grad,
		x: d.Alloc(s.Rows, s.Inputs), l: d.Alloc(s.Landmarks, s.Inputs), sides: newSides(d, inner),
	}
}

// scaledOp is an Op with a Scaler before it.
type scaledOp struct {
	Sizes
	inner     Op
	scaler    *Scaler
	grad      compute.Matrix // of log γ
	landmarks compute.Matrix // as they were given
	x, l      compute.Matrix // both sides, scaled
	sides                    // their gradients
}

func (o *scaledOp) SetLandmarks(l compute.Matrix) { o.landmarks = l }

func (o *scaledOp) Forward(x compute.Matrix) compute.Matrix {
	o.scaler.Update()
	o.scaler.Scale(o.l, o.landmarks)
	o.scaler.Scale(o.x.Top(x.Rows), x)
	o.inner.SetLandmarks(o.l)
	return o.inner.Forward(o.x.Top(x.Rows))
}

func (o *scaledOp) Backward(dx, dl, dk compute.Matrix) {
	rows := o.dx.Top(dk.Rows)
	o.inner.Backward(rows, o.dl, dk)
	if o.Learn {
		o.scaler.Share(RowSide, rows, o.x.Top(dk.Rows))
		o.scaler.Share(LandmarkSide, o.dl, o.l)
		o.scaler.Gradient(o.grad)
	}
	if dx.Present() {
		o.scaler.Scale(dx, rows)
	}
	if dl.Present() {
		o.scaler.Scale(dl, o.dl)
	}
}

// scaledHost does in float64 what a Scaler does.
type scaledHost struct {
	inner  Host
	power  float64
	gammas int // how many of the last weights are log γ
	scales []float64
}

// scaledOnHost is OnHost for a kernel that learns its γ.
func (k Kernel) scaledOnHost(s hostSetting) Host {
	gammas := len(k.GammaWeight(s.inputs).Start)
	logs := s.weights[len(s.weights)-gammas:]
	s.weights = s.weights[:len(s.weights)-gammas]
	h := scaledHost{inner: k.Family.onHost(s), power: k.Power(), gammas: gammas, scales: make([]float64, s.inputs)}
	for i := range h.scales {
		h.scales[i] = math.Exp((logs[i%gammas] - math.Log(k.Gamma)) / h.power)
	}
	return h
}

func (h scaledHost) scaled(x *mat.Dense) *mat.Dense {
	y := zerosLike(x)
	for i := range y.RawMatrix().Rows {
		floats.MulTo(y.RawRowView(i), x.RawRowView(i), h.scales)
	}
	return y
}

func (h scaledHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	gram := h.inner.Against(h.scaled(y))
	return func(x *mat.Dense) *mat.Dense { return gram(h.scaled(x)) }
}

func (h scaledHost) Diagonal(dst []float64, x *mat.Dense) { h.inner.Diagonal(dst, h.scaled(x)) }

func (h scaledHost) Backward(sum Gradient, g, x, y *mat.Dense) {
	x, y = h.scaled(x), h.scaled(y)
	others := len(sum.Weights) - h.gammas
	inner := Gradient{Weights: sum.Weights[:others], X: zerosLike(x), Y: zerosLike(y)}
	h.inner.Backward(inner, g, x, y)
	h.unscale(sum.Weights[others:], sum.X, inner.X, x)
	h.unscale(sum.Weights[others:], sum.Y, inner.Y, y)
}

// unscale takes the gradient of some scaled rows back to log γ, and to the rows unless dx is nil.
func (h scaledHost) unscale(dLogs []float64, dx, grad, scaled *mat.Dense) {
	for i := range grad.RawMatrix().Rows {
		for c, slope := range grad.RawRowView(i) {
			dLogs[c%h.gammas] += slope * scaled.At(i, c) / h.power
			if dx != nil {
				dx.RawRowView(i)[c] += slope * h.scales[c]
			}
		}
	}
}
