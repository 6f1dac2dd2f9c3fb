package main

// term emits two routines for a function of two coordinates: its sum over a pair
// of rows, and its scaled derivative by the first, added to dst. Lanes past the
// end are zero, and so is every term of two zeros.
func term(s maths, name string, f, slope func(x, y value) value) {
	s.begin(name, "func(a, b []float32) float32")
	sum := s.zero()
	s.each([]string{"a", "b"}, func(c lanes) {
		s.accumulate(plus, sum, f(c.get("a"), c.get("b")))
	})
	s.reduce(plus, sum)

	s.begin(name+"Slope", "func(dst, a, b []float32, scale float32)")
	scale := s.scalar("scale")
	s.each([]string{"dst", "a", "b"}, func(c lanes) {
		y := c.get("dst")
		s.addProduct(slope(c.get("a"), c.get("b")), scale, y)
		c.put("dst", y)
	})
	s.end()
}

func absolute(s maths) {
	term(s, "absolute",
		func(x, y value) value { return s.combine(and, s.sub(x, y), bits(1<<31-1)) },
		func(x, y value) value { return s.sub(s.positive(s.sub(x, y)), s.positive(s.sub(y, x))) })
}

// over returns numerator(x, y)/(x + y) and x, with x and y held at 0 or more.
func (s maths) over(x, y value, numerator func(x, y value) value) (ratio, x0, y0 value) {
	x, y = s.atLeast(x, 0), s.atLeast(y, 0)
	return s.div(numerator(x, y), s.add(s.add(x, y), constant(1e-30))), x, y
}

func chi(s maths) {
	difference := func(x, y value) value { return s.sub(x, y) }
	term(s, "chi",
		func(x, y value) value {
			q, x, y := s.over(x, y, difference)
			return s.mul(q, s.sub(x, y))
		},
		func(x, y value) value {
			q, _, _ := s.over(x, y, difference)
			return s.mul(q, s.sub(s.load(constant(2)), q))
		})
}

func harmonic(s maths) {
	second := func(_, y value) value { return y }
	term(s, "harmonic",
		func(x, y value) value {
			q, x, _ := s.over(x, y, second)
			return s.mul(s.add(q, q), x)
		},
		func(x, y value) value {
			q, _, _ := s.over(x, y, second)
			return s.mul(s.add(q, q), q)
		})
}
