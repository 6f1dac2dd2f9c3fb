package main

// rule emits an update in which w −= rate·direction(g).
func rule(s maths, name string, state []string, direction func(c lanes, g value, k map[string]value) value) {
	s.begin(name, "func(w, grad, m, v []float32, rate, decay, beta1, beta2, epsilon float32)")
	k := map[string]value{}
	for _, name := range []string{"rate", "decay", "beta1", "beta2", "epsilon"} {
		k[name] = s.scalar(name)
	}
	k["1-beta1"] = s.sub(s.load(constant(1)), k["beta1"])
	k["1-beta2"] = s.sub(s.load(constant(1)), k["beta2"])
	s.each(append([]string{"w", "grad"}, state...), func(c lanes) {
		w, g := c.get("w"), c.get("grad")
		s.addProduct(w, k["decay"], g)
		s.subProduct(direction(c, s.flush(g), k), k["rate"], w)
		c.put("w", s.flush(w))
	})
	s.end()
}

// velocity updates m = β₁m + g and returns it.
func (s maths) velocity(c lanes, g value, k map[string]value) value {
	m := c.get("m")
	m = s.flush(s.timesPlus(m, k["beta1"], g))
	c.put("m", m)
	return m
}

// spread updates v = β₂v + (1−β₂)g² and returns √v + ε.
func (s maths) spread(c lanes, g value, k map[string]value) value {
	v := s.load(constant(1e-30)) // keeps an idle weight's average from decaying into denormals
	s.addProduct(c.get("v"), k["beta2"], v)
	s.addProduct(s.mul(g, k["1-beta2"]), g, v)
	c.put("v", v)
	s.root(v)
	return s.add(v, k["epsilon"])
}

func momentum(s maths) { rule(s, "momentum", []string{"m"}, s.velocity) }

func rmsprop(s maths) {
	rule(s, "rmsprop", []string{"v"}, func(c lanes, g value, k map[string]value) value {
		return s.div(g, s.spread(c, g, k))
	})
}

func adam(s maths) {
	rule(s, "adam", []string{"m", "v"}, func(c lanes, g value, k map[string]value) value {
		return s.div(s.velocity(c, s.mul(g, k["1-beta1"]), k), s.spread(c, g, k))
	})
}
