package main

import b "github.com/mmcloughlin/avo/build"

// rule emits an update in which w −= rate·direction(g).
func rule(s isa, name string, state []string, direction func(c cursor, g vec, k map[string]vec) vec) {
	s.begin(name, "func(w, grad, m, v []float32, rate, decay, beta1, beta2, epsilon float32)")
	k := map[string]vec{}
	for _, name := range []string{"rate", "decay", "beta1", "beta2", "epsilon"} {
		k[name] = s.scalar(name)
	}
	k["1-beta1"] = s.sub(s.load(constant(1)), k["beta1"])
	k["1-beta2"] = s.sub(s.load(constant(1)), k["beta2"])
	s.each(append([]string{"w", "grad"}, state...), func(c cursor) {
		w, g := c.get("w"), c.get("grad")
		b.VFMADD231PS(w, k["decay"], g)
		b.VFNMADD231PS(direction(c, s.flush(g), k), k["rate"], w)
		c.put("w", s.flush(w))
	})
	end()
}

// velocity updates m = β₁m + g and returns it.
func velocity(c cursor, g vec, k map[string]vec) vec {
	m := c.get("m")
	b.VFMADD213PS(g, k["beta1"], m)
	m = c.flush(m)
	c.put("m", m)
	return m
}

// spread updates v = β₂v + (1−β₂)g² and returns √v + ε.
func spread(c cursor, g vec, k map[string]vec) vec {
	v := c.load(constant(1e-30)) // keeps an idle weight's average from decaying into denormals
	b.VFMADD231PS(c.get("v"), k["beta2"], v)
	b.VFMADD231PS(c.mul(g, k["1-beta2"]), g, v)
	c.put("v", v)
	b.VSQRTPS(v, v)
	return c.add(v, k["epsilon"])
}

func momentum(s isa) { rule(s, "momentum", []string{"m"}, velocity) }

func rmsprop(s isa) {
	rule(s, "rmsprop", []string{"v"}, func(c cursor, g vec, k map[string]vec) vec {
		return s.div(g, spread(c, g, k))
	})
}

func adam(s isa) {
	rule(s, "adam", []string{"m", "v"}, func(c cursor, g vec, k map[string]vec) vec {
		return s.div(velocity(c, s.mul(g, k["1-beta1"]), k), spread(c, g, k))
	})
}
