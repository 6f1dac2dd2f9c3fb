package main

import (
	"math"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func affine(s isa) {
	s.begin("affine", "func(dst, a, b []float32, scale float32)")
	scale := s.scalar("scale")
	s.each([]string{"dst", "a", "b"}, func(c cursor) {
		y := c.get("b")
		b.VFMADD231PS(c.get("a"), scale, y)
		c.put("dst", y)
	})
	end()
}

func multiply(s isa) {
	s.begin("multiply", "func(dst, a, b []float32)")
	s.each([]string{"dst", "a", "b"}, func(c cursor) {
		c.put("dst", s.mul(c.get("a"), c.get("b")))
	})
	end()
}

func dot(s isa) {
	s.begin("dot", "func(a, b []float32) float32")
	sum := s.zero()
	s.each([]string{"a", "b"}, func(c cursor) {
		b.VFMADD231PS(c.get("a"), c.get("b"), sum)
	})
	s.reduce(b.VADDPS, sum)
}

// activation emits a routine that stores f's value and derivative.
func activation(s isa, name string, f func(x vec) (y, slope vec)) {
	s.begin(name, "func(dst, slope, src []float32)")
	s.each([]string{"dst", "slope", "src"}, func(c cursor) {
		y, slope := f(c.get("src"))
		c.put("dst", y)
		c.put("slope", slope)
	})
	end()
}

func relu(s isa) {
	activation(s, "relu", func(x vec) (y, slope vec) {
		return s.atLeast(x, 0), s.positive(x)
	})
}

func exponential(s isa) {
	activation(s, "exp", func(x vec) (y, slope vec) {
		y = s.flush(s.exp(x))
		return y, y
	})
}

func tanh(s isa) {
	activation(s, "tanh", func(x vec) (y, slope vec) {
		// tanh x = 1 − 2/(1 + e²ˣ)
		y = s.sub(s.load(constant(1)), s.div(s.load(constant(2)), s.add(s.exp(s.add(x, x)), constant(1))))
		slope = s.load(constant(1))
		b.VFNMADD231PS(y, y, slope)
		return y, slope
	})
}

func sigmoid(s isa) {
	activation(s, "sigmoid", func(x vec) (y, slope vec) {
		one := s.load(constant(1))
		y = s.flush(s.div(one, s.add(s.exp(s.mul(x, constant(-1))), one)))
		return y, s.mul(y, s.sub(one, y))
	})
}

func gaussian(s isa) {
	s.begin("gaussian", "func(k, slope, norms []float32, norm, gamma float32)")
	norm, rate := s.scalar("norm"), s.mul(s.scalar("gamma"), constant(-1))
	s.each([]string{"k", "slope", "norms"}, func(c cursor) {
		d2 := s.add(c.get("norms"), norm)
		b.VFNMADD231PS(constant(2), c.get("k"), d2)
		k := s.flush(s.exp(s.mul(s.atLeast(d2, 0), rate)))
		c.put("k", k)
		c.put("slope", s.mul(s.add(k, k), rate))
	})
	end()
}

// cosine also returns the largest |x|, since its reduction holds only up to 2²⁰.
func cosine(s isa) {
	s.begin("cosine", "func(dst, slope, src []float32, gain float32) float32")
	gain, largest := s.scalar("gain"), s.zero()
	s.each([]string{"dst", "slope", "src"}, func(c cursor) {
		x := c.get("src")
		b.VMAXPS(largest, s.apply(b.VANDPS, x, bits(1<<31-1)), largest)
		// With x = nπ + r, cos x = (−1)ⁿ cos r and sin x = (−1)ⁿ sin r.
		n, r := s.split(x, math.Pi)
		b.VPSLLD(operand.U8(31), n, n)
		signed, r2 := s.apply(b.VXORPS, n, gain), s.mul(r, r)
		var cos, minusSin []float64
		for i := range 7 {
			sign := float64(1 - i%2*2)
			cos = append(cos, sign/factorial(2*i))
			minusSin = append(minusSin, -sign/factorial(2*i+1))
		}
		c.put("dst", s.mul(s.polynomial(r2, cos), signed))
		c.put("slope", s.mul(s.polynomial(r2, minusSin), s.mul(r, signed)))
	})
	s.reduce(b.VMAXPS, largest)
}

// exp returns eˣ, with x held within ±60 so that the result stays a normal number.
func (s isa) exp(x vec) vec {
	// With x = n·ln 2 + r, eˣ = 2ⁿ·eʳ.
	n, r := s.split(s.atMost(s.atLeast(x, -60), 60), math.Ln2)
	var taylor []float64
	for i := range 8 {
		taylor = append(taylor, 1/factorial(i))
	}
	b.VPSLLD(operand.U8(23), n, n)
	return s.apply(b.VPADDD, s.polynomial(r, taylor), n)
}

// split writes x as n·period + r with n whole and |r| ≤ period/2 (Cody and
// Waite's reduction). The integer n comes back in the low bits of its vector.
func (s isa) split(x vec, period float64) (n, r vec) {
	const shift = 0x1.8p23 // adding it rounds to a whole number
	n = s.load(constant(shift))
	b.VFMADD231PS(constant(1/period), x, n)
	whole, r := s.sub(n, constant(shift)), s.load(x)
	high := float64(float32(period))
	b.VFNMADD231PS(constant(high), whole, r)
	b.VFNMADD231PS(constant(period-high), whole, r)
	return n, r
}

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }

// widen converts bytes, eight at a time, and scales them.
func widen(s isa) {
	s.begin("widen", "func(dst []float32, src []uint8, scale float32)")
	dst, src, n, scale, v := base("dst"), base("src"), b.GP64(), s.scalar("scale"), b.YMM()
	b.Load(b.Param("dst").Len(), n)
	b.Label("eight")
	b.VPMOVZXBD(mem{Base: src}, v)
	b.VCVTDQ2PS(v, v)
	b.VMULPS(scale.AsY(), v, v)
	b.VMOVUPS(v, mem{Base: dst})
	b.ADDQ(operand.U8(8), src)
	b.ADDQ(operand.U8(32), dst)
	b.SUBQ(operand.U8(8), n)
	b.JG(operand.LabelRef("eight"))
	end()
}

// Predicates of VCMPPS.
const (
	ordered   = 0x07
	notAtMost = 0x16 // greater, or either is NaN
)

func larger(s isa) {
	s.begin("larger", "func(best, which, x []float32, label float32)")
	label := s.scalar("label")
	s.each([]string{"best", "which", "x"}, func(c cursor) {
		best, which, x := c.get("best"), c.get("which"), c.get("x")
		if s.wide() {
			b.VCMPPS(operand.U8(ordered), best, best, reg.K2)
			b.VCMPPS(operand.U8(notAtMost), best, x, reg.K2, reg.K2)
			b.VMOVUPS(x, reg.K2, best)
			b.VMOVUPS(label, reg.K2, which)
		} else {
			won, number := s.vec(), s.vec()
			b.VCMPPS(operand.U8(ordered), best, best, number)
			b.VCMPPS(operand.U8(notAtMost), best, x, won)
			b.VANDPS(number, won, won)
			b.VBLENDVPS(won, x, best, best)
			b.VBLENDVPS(won, label, which, which)
		}
		c.put("best", best)
		c.put("which", which)
	})
	end()
}
