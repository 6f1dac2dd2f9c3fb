package onnx

import (
	"math"
	"math/bits"

	"github.com/hybridnet-go/lab/internal/compute"
)

// products returns xᵢ·yⱼ, ‖xᵢ‖² in a column and ‖yⱼ‖² in a row. In float64 they keep the
// small distances and angles for which a device goes back to the rows.
func products(x, y value) (dots, xx, yy value) {
	x, y = x.as(float64Type), y.as(float64Type).transpose(1, 0)
	return x.apply("MatMul", y), x.mul(x).sum(1), y.mul(y).sum(0)
}

func (t *tracer) Radial(r compute.Radial) {
	if t.onHost(r.K, r.X, r.Y) {
		t.host.Radial(r)
		return
	}
	x, y := t.read(r.X), t.read(r.Y).as(float64Type)
	centre := y.sum(0).times(1 / float64(r.Y.Rows))
	dots, xx, yy := products(x.sub(centre), y.sub(centre))
	squares := xx.add(yy).sub(dots.times(2)).atLeast(0)
	t.write(r.K, radial(r.Shape, float64(r.Gamma), squares).as(x.kind))
}

func radial(shape compute.Shape, gamma float64, squares value) value {
	if shape == compute.Gaussian {
		return squares.times(-gamma).apply("Exp")
	}
	twiceNu := float64(2*(shape-compute.Matern12) + 1)
	s := squares.apply("Sqrt").times(math.Sqrt(twiceNu) * gamma)
	k := s.apply("Neg").apply("Exp")
	switch shape {
	case compute.Matern32:
		return k.mul(s.plus(1))
	case compute.Matern52:
		return k.mul(s.plus(1).add(s.mul(s).times(1.0 / 3)))
	}
	return k
}

func (t *tracer) Zonal(z compute.Zonal) {
	if t.onHost(z.K, z.X, z.Y) {
		t.host.Zonal(z)
		return
	}
	x := t.read(z.X)
	dots, xx, yy := products(x, t.read(z.Y))
	k := dots.times(float64(z.Gamma)).plus(float64(z.Offset)).apply("Pow", dots.like(float64(z.Degree)))
	if z.Angular {
		k = arcCosine(z.Degree, dots, xx.mul(yy).apply("Sqrt"))
	}
	t.write(z.K, k.as(x.kind))
}

func arcCosine(degree int, dots, lengths value) value {
	cos := dots.over(lengths).clamp(dots.like(-1), dots.like(1))
	sin := cos.like(1).sub(cos.mul(cos)).apply("Sqrt")
	rest := cos.like(math.Pi).sub(cos.as(float32Type).apply("Acos").as(float64Type).refined(sin, cos))
	j := rest
	switch degree {
	case 1:
		j = sin.add(rest.mul(cos)).mul(lengths)
	case 2:
		j = sin.mul(cos).times(3).add(rest.mul(cos.mul(cos).times(2).plus(1))).mul(lengths).mul(lengths)
	}
	return j.times(1 / math.Pi)
}

func (t *tracer) Pairwise(p compute.Pairwise) {
	if t.onHost(p.K, p.X, p.Y) {
		t.host.Pairwise(p)
		return
	}
	x, y := t.read(p.X).reshape(-1, 1, p.X.Cols), t.read(p.Y)
	if p.Term != compute.Absolute {
		x, y = x.atLeast(0), y.atLeast(0)
	}
	var terms value
	switch gap := x.sub(y); p.Term {
	case compute.Absolute:
		terms = gap.apply("Abs")
	case compute.Chi:
		terms = gap.mul(gap).over(x.add(y))
	case compute.Harmonic:
		terms = x.times(2).mul(y).over(x.add(y))
	}
	t.widest = max(t.widest, p.Y.Rows*p.Y.Cols)
	t.write(p.K, mapped(terms.sum(2).reshape(-1, p.K.Cols).times(float64(p.Scale)), p.Map))
}

func (t *tracer) Fastfood(f compute.Fastfood) {
	if t.onHost(f.Y, f.X) {
		t.host.Fastfood(f)
		return
	}
	count, size := f.Dims(f.X.Cols, f.Y.Cols)
	var order []int
	for i, from := range t.numbers(f.Order) {
		order = append(order, i/size*size+int(from))
	}
	z := t.emit("Pad", float32Type, nil, t.read(f.X), t.integers(0, 0, 0, size-f.X.Cols)).reshape(-1, 1, size)
	z = hadamard(z.mul(t.read(f.B)), size).reshape(-1, count*size).pick(order)
	z = hadamard(z.mul(t.read(f.G).reshape(-1)), size).reshape(-1, count*size).mul(t.read(f.S).reshape(-1))
	t.write(f.Y, z.columns(0, f.Y.Cols).times(float64(f.Scale)).add(t.read(f.Phase)).cos().times(float64(f.Gain)))
}

// hadamard transforms each run of size numbers. Hadamard's matrix is the Kronecker product of two
// smaller ones, so that is a product on each side of the run, folded into a rectangle.
func hadamard(v value, size int) value {
	matrix := func(n int) value {
		signs := make([]float32, n*n)
		for i := range signs {
			signs[i] = float32(1 - 2*(bits.OnesCount(uint(i/n&(i%n)))%2))
		}
		return v.graph.constant(float32Type, signs, n, n)
	}
	rows := 1 << (bits.Len(uint(size-1)) / 2)
	return matrix(rows).apply("MatMul", v.reshape(-1, rows, size/rows).apply("MatMul", matrix(size/rows)))
}
