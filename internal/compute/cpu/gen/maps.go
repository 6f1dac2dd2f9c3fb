package main

import "math"

func affine(s maths) {
	s.begin("affine", "func(dst, a, b []float32, scale float32)")
	scale := s.scalar("scale")
	s.each([]string{"dst", "a", "b"}, func(c lanes) {
		y := c.get("b")
		s.addProduct(c.get("a"), scale, y)
		c.put("dst", y)
	})
	s.end()
}

func multiply(s maths) {
	s.begin("multiply", "func(dst, a, b []float32)")
	s.each([]string{"dst", "a", "b"}, func(c lanes) {
		c.put("dst", s.mul(c.get("a"), c.get("b")))
	})
	s.end()
}

func dot(s maths) {
	s.begin("dot", "func(a, b []float32) float32")
	sum := s.zero()
	s.each([]string{"a", "b"}, func(c lanes) {
		s.addProduct(c.get("a"), c.get("b"), sum)
	})
	s.reduce(plus, sum)
}

// activation emits a routine that stores f's value and derivative.
func activation(s maths, name string, f func(x value) (y, slope value)) {
	s.begin(name, "func(dst, slope, src []float32)")
	s.each([]string{"dst", "slope", "src"}, func(c lanes) {
		y, slope := f(c.get("src"))
		c.put("dst", y)
		c.put("slope", slope)
	})
	s.end()
}

func relu(s maths) {
	activation(s, "relu", func(x value) (y, slope value) {
		return s.atLeast(x, 0), s.positive(x)
	})
}

func exponential(s maths) {
	activation(s, "exp", func(x value) (y, slope value) {
		y = s.flush(s.exp(x))
		return y, y
	})
}

func tanh(s maths) {
	activation(s, "tanh", func(x value) (y, slope value) {
		// tanh x = 1 − 2/(1 + e²ˣ)
		y = s.sub(s.load(constant(1)), s.div(s.load(constant(2)), s.add(s.exp(s.add(x, x)), constant(1))))
		slope = s.load(constant(1))
		s.subProduct(y, y, slope)
		return y, slope
	})
}

func sigmoid(s maths) {
	activation(s, "sigmoid", func(x value) (y, slope value) {
		one := s.load(constant(1))
		y = s.flush(s.div(one, s.add(s.exp(s.mul(x, constant(-1))), one)))
		return y, s.mul(y, s.sub(one, y))
	})
}

func gaussian(s maths) {
	s.begin("gaussian", "func(k, slope, norms []float32, norm, gamma float32)")
	norm, rate := s.scalar("norm"), s.mul(s.scalar("gamma"), constant(-1))
	s.each([]string{"k", "slope", "norms"}, func(c lanes) {
		d2 := s.add(c.get("norms"), norm)
		s.subProduct(constant(2), c.get("k"), d2)
		k := s.flush(s.exp(s.mul(s.atLeast(d2, 0), rate)))
		c.put("k", k)
		c.put("slope", s.mul(s.add(k, k), rate))
	})
	s.end()
}

// cosine also returns the largest |x|, since its reduction holds only up to 2²⁰. With no slope to store, it
// is cosineAlone.
func cosine(s maths) {
	// With x = nπ + r, cos x = (−1)ⁿ cos r and sin x = (−1)ⁿ sin r. Rounding may leave r a little beyond π/2.
	const reach = math.Pi/2 + 0.07
	cos := interpolate(func(u float64) float64 { return math.Cos(math.Sqrt(u)) }, reach*reach, 5)
	minusSin := interpolate(func(u float64) float64 { return -math.Sin(math.Sqrt(u)) / math.Sqrt(u) }, reach*reach, 5)
	for _, name := range []string{"cosine", "cosineAlone"} {
		s.begin(name, "func(dst, slope, src []float32, gain float32) float32")
		gain, largest := s.scalar("gain"), s.zero()
		s.each([]string{"dst", "slope", "src"}, func(c lanes) {
			x := c.get("src")
			s.accumulate(greater, largest, s.combine(and, x, bits(1<<31-1)))
			n, r := s.split(x, math.Pi)
			s.shift(n, 31)
			signed, r2 := s.combine(xor, n, gain), s.mul(r, r)
			c.put("dst", s.mul(s.polynomial(r2, cos), signed))
			if name == "cosine" {
				c.put("slope", s.mul(s.polynomial(r2, minusSin), s.mul(r, signed)))
			}
		})
		s.reduce(greater, largest)
	}
}

// interpolate returns the n coefficients of the polynomial that equals f at Chebyshev's
// points between 0 and end, which is nearly the closest there is.
func interpolate(f func(float64) float64, end float64, n int) []float64 {
	x, c := make([]float64, n), make([]float64, n)
	for i := range x {
		x[i] = end * (1 - math.Cos(math.Pi*(float64(i)+0.5)/float64(n))) / 2
		c[i] = f(x[i])
	}
	for order := 1; order < n; order++ { // Newton's divided differences
		for i := n - 1; i >= order; i-- {
			c[i] = (c[i] - c[i-1]) / (x[i] - x[i-order])
		}
	}
	for first := n - 2; first >= 0; first-- { // multiplied out
		for i := first; i < n-1; i++ {
			c[i] -= x[first] * c[i+1]
		}
	}
	return c
}

// exp returns eˣ, with x held within ±60 so that the result stays a normal number.
func (s maths) exp(x value) value { return s.expWithin(x, -60, 60) }

func (s maths) expWithin(x value, low, high float64) value {
	// With x = n·ln 2 + r, eˣ = 2ⁿ·eʳ.
	n, r := s.split(s.atMost(s.atLeast(x, low), high), math.Ln2)
	var taylor []float64
	for i := range 8 {
		taylor = append(taylor, 1/factorial(i))
	}
	s.shift(n, 23)
	return s.combine(plusInt, s.polynomial(r, taylor), n)
}

// split writes x as n·period + r with n whole and |r| ≤ period/2 (Cody and
// Waite's reduction). The integer n comes back in the low bits of its vector.
func (s maths) split(x value, period float64) (n, r value) {
	const shift = 0x1.8p23 // adding it rounds to a whole number
	n = s.load(constant(shift))
	s.addProduct(constant(1/period), x, n)
	whole, r := s.sub(n, constant(shift)), s.load(x)
	high := float64(float32(period))
	s.subProduct(constant(high), whole, r)
	s.subProduct(constant(period-high), whole, r)
	return n, r
}

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }

func larger(s maths) {
	s.begin("larger", "func(best, which, x []float32, label float32)")
	label := s.scalar("label")
	s.each([]string{"best", "which", "x"}, func(c lanes) {
		best, which := c.get("best"), c.get("which")
		s.takeLarger(best, which, c.get("x"), label)
		c.put("best", best)
		c.put("which", which)
	})
	s.end()
}
