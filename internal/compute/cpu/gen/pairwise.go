package main

import (
	b "github.com/mmcloughlin/avo/build"
)

// term emits two routines for a function of two coordinates: its sum over a pair
// of rows, and its scaled derivative by the first, added to dst. Lanes past the
// end are zero, and so is every term of two zeros.
func term(s isa, name string, value, slope func(x, y vec) vec) {
	s.begin(name, "func(a, b []float32) float32")
	sum := s.zero()
	s.each([]string{"a", "b"}, func(c cursor) {
		b.VADDPS(value(c.get("a"), c.get("b")), sum, sum)
	})
	s.reduce(b.VADDPS, sum)

	s.begin(name+"Slope", "func(dst, a, b []float32, scale float32)")
	scale := s.scalar("scale")
	s.each([]string{"dst", "a", "b"}, func(c cursor) {
		y := c.get("dst")
		b.VFMADD231PS(slope(c.get("a"), c.get("b")), scale, y)
		c.put("dst", y)
	})
	end()
}

func absolute(s isa) {
	term(s, "absolute",
		func(x, y vec) vec { return s.apply(b.VANDPS, s.sub(x, y), bits(1<<31-1)) },
		func(x, y vec) vec { return s.sub(s.positive(s.sub(x, y)), s.positive(s.sub(y, x))) })
}

// positive returns 1 where x > 0 and 0 elsewhere. Read as an integer, x is at least 1 exactly there.
func (s isa) positive(x vec) vec {
	v := s.apply(b.VPMINSD, s.apply(b.VPMAXSD, x, bits(0)), bits(1))
	b.VCVTDQ2PS(v, v)
	return v
}

// over returns numerator(x, y)/(x + y) and x, with x and y held at 0 or more.
func (s isa) over(x, y vec, numerator func(x, y vec) vec) (ratio, x0, y0 vec) {
	x, y = s.atLeast(x, 0), s.atLeast(y, 0)
	return s.div(numerator(x, y), s.add(s.add(x, y), constant(1e-30))), x, y
}

func chi(s isa) {
	difference := func(x, y vec) vec { return s.sub(x, y) }
	term(s, "chi",
		func(x, y vec) vec {
			q, x, y := s.over(x, y, difference)
			return s.mul(q, s.sub(x, y))
		},
		func(x, y vec) vec {
			q, _, _ := s.over(x, y, difference)
			return s.mul(q, s.sub(s.load(constant(2)), q))
		})
}

func harmonic(s isa) {
	second := func(_, y vec) vec { return y }
	term(s, "harmonic",
		func(x, y vec) vec {
			q, x, _ := s.over(x, y, second)
			return s.mul(s.add(q, q), x)
		},
		func(x, y vec) vec {
			q, _, _ := s.over(x, y, second)
			return s.mul(s.add(q, q), q)
		})
}
