package onnx

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
)

// These are the operations on plain matrices, whose formulas are in package compute.

func (t *tracer) Copy(dst, src compute.Matrix) {
	if t.onHost(dst, src) {
		t.host.Copy(dst, src)
		return
	}
	t.write(dst, t.read(src))
}

func (t *tracer) Add(dst compute.Matrix, scale float32, a, b compute.Matrix) {
	if t.onHost(dst, a, b) {
		t.host.Add(dst, scale, a, b)
		return
	}
	t.write(dst, t.plus(t.read(a).times(float64(scale)), b))
}

// plus adds a matrix that may be absent.
func (t *tracer) plus(v value, m compute.Matrix) value {
	if !m.Present() {
		return v
	}
	return v.add(t.read(m))
}

func (t *tracer) Multiply(dst, a, b compute.Matrix) {
	if t.onHost(dst, a, b) {
		t.host.Multiply(dst, a, b)
		return
	}
	t.write(dst, t.read(a).mul(t.read(b)))
}

func (t *tracer) ScaleRows(dst, src, scales compute.Matrix) {
	if t.onHost(dst, src, scales) {
		t.host.ScaleRows(dst, src, scales)
		return
	}
	t.write(dst, t.read(src).mul(t.transposed(scales)))
}

func (t *tracer) SumColumns(dst, src compute.Matrix, scale float32) {
	if t.onHost(dst, src) {
		t.host.SumColumns(dst, src, scale)
		return
	}
	v := t.read(src)
	t.require(!v.live)
	t.write(dst, v.sum(0).times(float64(scale)))
}

func (t *tracer) DotRows(dst, a, b compute.Matrix) {
	if t.onHost(dst, a, b) {
		t.host.DotRows(dst, a, b)
		return
	}
	terms := t.read(a)
	if b.Present() {
		terms = terms.mul(t.read(b))
	}
	t.write(dst, terms.sum(1).reshape(-1, dst.Cols))
}

func (t *tracer) Activate(dst, slope, src compute.Matrix, f compute.Map) {
	if t.onHost(dst, src) {
		t.host.Activate(dst, slope, src, f)
		return
	}
	t.write(dst, mapped(t.read(src), f))
}

// mapped applies a map, with no gain.
func mapped(v value, f compute.Map) value {
	switch f {
	case compute.Identity:
		return v
	case compute.ReLU:
		return v.apply("Relu")
	case compute.Tanh:
		return v.apply("Tanh")
	case compute.Sigmoid:
		return v.apply("Sigmoid")
	case compute.Cosine:
		return v.cos()
	case compute.Exp:
		return v.apply("Exp")
	case compute.InverseRoot:
		return v.is("Less", v.like(1e-24)).choose(v.like(0), v.like(1).div(v.apply("Sqrt")))
	}
	panic("onnx: a map has no nodes")
}

func (t *tracer) Transpose(dst, src compute.Matrix, cols int) {
	if t.onHost(dst, src) {
		t.host.Transpose(dst, src, cols)
		return
	}
	t.write(dst, t.read(src).reshape(-1, src.Cols/cols, cols).transpose(0, 2, 1).reshape(-1, src.Cols))
}

func (t *tracer) Product(p compute.Product) {
	if t.onHost(p.C, p.A, p.B, p.Bias) {
		t.forget(p.Slope)
		t.host.Product(p)
		return
	}
	factor := func(m compute.Matrix, transpose bool) value {
		if transpose {
			return t.transposed(m)
		}
		return t.read(m)
	}
	a, b := factor(p.A, p.TransA), factor(p.B, p.TransB)
	t.require(!b.live && (!p.Slope.Present() || p.Map == compute.Cosine))
	z := t.plus(a.apply("MatMul", b).times(float64(cmp.Or(p.Scale, 1))), p.Bias)
	if p.Map != compute.Cosine {
		t.write(p.C, mapped(z, p.Map))
		return
	}
	t.write(p.C, z.cos().times(float64(p.Gain)))
	if p.Slope.Present() { // which is how a layer of pairs gets its sines
		t.write(p.Slope, z.apply("Sin").times(-float64(p.Gain)))
	}
}
