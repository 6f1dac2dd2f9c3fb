package main

import (
	"bytes"
	"fmt"
	"math"
)

const importChain = "\nimport \"github.com/hybridnet-go/lab/internal/compute/chain\"\n"

// chainFunction is an operation of package chain, which defines it.
type chainFunction struct {
	name      string
	arguments int
	emit      func(s maths, a, b, c value) value
}

func unary(name string, f func(maths, value) value) chainFunction {
	return chainFunction{name, 1, func(s maths, a, _, _ value) value { return f(s, a) }}
}

func binary(name string, f func(maths, value, value) value) chainFunction {
	return chainFunction{name, 2, func(s maths, a, b, _ value) value { return f(s, a, b) }}
}

var chainFunctions = []chainFunction{
	unary("Store", func(s maths, a value) value { return s.unless(s.compare(below, s.abs(a), constant(0x1p-60)), a) }),
	binary("Add", maths.add),
	binary("Subtract", maths.sub),
	binary("Multiply", maths.mul),
	binary("Divide", maths.div),
	binary("Carry", func(s maths, a, b value) value {
		return s.unless(s.isZero(a), s.unless(s.isZero(b), s.mul(a, b)))
	}),
	binary("Min", func(s maths, a, b value) value { return s.orNaN(a, s.combine(lesser, a, b)) }),
	binary("Max", func(s maths, a, b value) value { return s.orNaN(a, s.combine(greater, a, b)) }),
	binary("Less", func(s maths, a, b value) value { return s.truth(below, a, b) }),
	binary("AtMost", func(s maths, a, b value) value { return s.truth(notAbove, a, b) }),
	binary("Equal", func(s maths, a, b value) value { return s.truth(same, a, b) }),
	{"Select", 3, func(s maths, a, b, c value) value { return s.choose(s.isZero(a), c, b) }},
	unary("Abs", maths.abs),
	unary("Sign", func(s maths, a value) value {
		return s.sub(s.truth(below, s.zero(), a), s.truth(below, a, constant(0)))
	}),
	unary("Sqrt", func(s maths, a value) value { s.root(a); return a }),
	unary("Exp", maths.wholeExp),
	unary("Log", maths.wholeLog),
	unary("Atan", maths.atan),
	unary("Tanh", maths.tanh),
	unary("Sigmoid", func(s maths, a value) value {
		return s.div(s.load(constant(1)), s.add(s.wholeExp(s.mul(a, constant(-1))), constant(1)))
	}),
	unary("Softplus", maths.softplus),
	unary("Erf", maths.erf),
}

// listChain emits the functions, and writes them as a field of a level.
func listChain(table *bytes.Buffer, s maths, suffix string) {
	table.WriteString("chain: chainRoutines{\n")
	for _, f := range chainFunctions {
		slices := []string{"dst", "a", "b", "c"}[:1+f.arguments]
		s.begin("chain"+f.name, "func(dst, a, b, c []float32)")
		s.each(slices, func(c lanes) {
			var arguments [3]value
			for i, name := range slices[1:] {
				arguments[i] = c.get(name)
			}
			c.put("dst", f.emit(s, arguments[0], arguments[1], arguments[2]))
		})
		s.end()
		fmt.Fprintf(table, "chain.%s: chain%[1]s%s,\n", f.name, suffix)
	}
	table.WriteString("},\n")
}

const signBit = bits(1 << 31)

func (s maths) abs(x value) value    { return s.combine(and, x, ^signBit) }
func (s maths) isZero(x value) value { return s.compare(same, x, constant(0)) }

// signedAs gives y, which is not negative, the sign of x.
func (s maths) signedAs(y, x value) value { return s.combine(xor, y, s.combine(and, x, signBit)) }

// choose returns x where the mask is set, and else y.
func (s maths) choose(mask, x, y value) value {
	return s.combine(xor, s.combine(and, s.combine(xor, x, y), mask), y)
}

// unless returns 0 where the mask is set, and else x.
func (s maths) unless(mask, x value) value { return s.combine(xor, s.combine(and, mask, x), x) }

// orNaN returns y, or x where that is NaN.
func (s maths) orNaN(x, y value) value { return s.choose(s.compare(same, x, x), y, x) }

func (s maths) truth(r relation, x, y value) value {
	return s.combine(and, s.compare(r, x, y), constant(1))
}

// wholeExp is exp for any x.
func (s maths) wholeExp(x value) value {
	const low, high = -87, 88.72
	y := s.unless(s.compare(below, x, constant(low)), s.expWithin(x, low, high))
	return s.choose(s.compare(below, s.load(constant(high)), x), s.load(constant(math.Inf(1))), y)
}

// log returns that of a positive, normal x.
func (s maths) log(x value) value {
	// With x = 2ⁿm and m between √½ and √2, log x = n·log 2 + 2·atanh((m − 1)/(m + 1)).
	least := constant(math.Sqrt2 / 2)
	n := s.combine(plusInt, x, constant(1)-least)
	m := s.combine(plusInt, s.combine(and, n, bits(1<<23-1)), least)
	s.shiftRight(n, 23)
	n = s.sub(s.combine(xor, n, constant(0x1p23)), constant(0x1p23+127)) // the biased exponent, as a number
	t := s.div(s.sub(m, constant(1)), s.add(m, constant(1)))
	y := s.mul(t, s.polynomial(s.mul(t, t), []float64{2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9}))
	s.addProduct(constant(math.Ln2), n, y)
	return y
}

// wholeLog is log for any x.
func (s maths) wholeLog(x value) value {
	denormal := s.compare(below, x, constant(0x1p-126))
	y := s.log(s.mul(x, s.choose(denormal, s.load(constant(0x1p24)), constant(1))))
	y = s.sub(y, s.combine(and, denormal, constant(24*math.Ln2)))
	y = s.choose(s.compare(below, x, constant(math.Inf(1))), y, x)
	y = s.choose(s.isZero(x), s.load(constant(math.Inf(-1))), y)
	return s.choose(s.compare(below, x, constant(0)), s.load(constant(math.NaN())), y)
}

// softplus is max(x, 0) + log(1 + u), with u = exp(−|x|). The logarithm is 2·atanh(u/(2 + u)), which keeps a small u.
func (s maths) softplus(x value) value {
	series := interpolate(func(v float64) float64 { return 2 * math.Atanh(math.Sqrt(v)) / math.Sqrt(v) }, 1.0/9, 5)
	u := s.expWithin(s.mul(s.abs(x), constant(-1)), -86, 0)
	t := s.div(u, s.add(u, constant(2)))
	y := s.atLeast(x, 0)
	s.addProduct(t, s.polynomial(s.mul(t, t), series), y)
	return y
}

// odd returns an odd function at x, which is within ±reach, by a polynomial of so many terms.
func (s maths) odd(f func(float64) float64, x value, reach float64, terms int) value {
	over := func(v float64) float64 { return f(math.Sqrt(v)) / math.Sqrt(v) }
	return s.mul(x, s.polynomial(s.mul(x, x), interpolate(over, reach*reach, terms)))
}

// tanh is 1 − 2/(1 + e²ˣ), except near 0, where that would cancel.
func (s maths) tanh(x value) value {
	const reach = 0.6
	far := s.sub(s.load(constant(1)), s.div(s.load(constant(2)), s.add(s.exp(s.add(x, x)), constant(1))))
	return s.choose(s.compare(below, s.abs(x), constant(reach)), s.odd(math.Tanh, x, reach, 5), far)
}

// atan uses atan t = π/2 − atan(1/t) beyond 1.
func (s maths) atan(x value) value {
	t := s.abs(x)
	y := s.odd(math.Atan, s.combine(lesser, s.div(s.load(constant(1)), t), t), 1, 9)
	return s.signedAs(s.choose(s.compare(below, t, constant(1)), y, s.sub(s.load(constant(math.Pi/2)), y)), x)
}

// erf is a polynomial within ±1. Beyond, the logarithm of 1 − erf is one, until at 4 nothing is left of it.
func (s maths) erf(x value) value {
	tail := interpolate(func(v float64) float64 { return math.Log(math.Erfc(1 + v)) }, 3, 8)
	t := s.atMost(s.abs(x), 4)
	far := s.sub(s.load(constant(1)), s.exp(s.polynomial(s.sub(t, constant(1)), tail)))
	return s.signedAs(s.choose(s.compare(below, t, constant(1)), s.odd(math.Erf, t, 1, 6), far), x)
}
