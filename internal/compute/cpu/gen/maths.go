package main

import "math"

// A value is one of a machine's vector registers. Where an operand is named y or c, it may also be bits.
type value any

// bits is a constant, the same in every lane.
type bits uint32

func constant(x float64) bits { return bits(math.Float32bits(float32(x))) }

// operator is a function of two vectors, lane by lane.
type operator int

const (
	plus operator = iota
	minus
	times
	over
	greater // if one is NaN, either that or the second
	lesser
	and
	xor
	plusInt
)

// relation is a comparison, which is false of a NaN.
type relation int

const (
	below relation = iota
	notAbove
	same
)

// machine is what the element-wise routines need of an instruction set.
type machine interface {
	begin(name, signature string)
	// scalar returns a float32 parameter in every lane.
	scalar(name string) value
	// each emits a loop over the length of the first slice. A value's result does not depend on its place.
	each(slices []string, body func(lanes))
	// reduce returns v's lanes, combined, as the routine's result. It takes the place of end.
	reduce(o operator, v value)
	end()

	zero() value
	load(y value) value
	combine(o operator, x, y value) value
	// compare returns a mask: every bit is set in the lanes where x has the relation to y, and none in the others.
	compare(r relation, x, y value) value
	// positive returns 1 where x > 0, and 0 where it is less or equal.
	positive(x value) value
	// timesPlus returns p·x + c, and may overwrite p.
	timesPlus(p, x, c value) value

	// These work in place.
	accumulate(o operator, total, x value)
	addProduct(y, x, sum value)
	subProduct(y, x, sum value)
	root(x value)
	shift(x value, by uint8)
	shiftRight(x value, by uint8)
	// takeLarger sets best to x and which to label where x is greater or NaN, unless best is NaN.
	takeLarger(best, which, x, label value)
}

// lanes reads and writes one vector's worth of each slice in a loop. Lanes past the end are zero.
type lanes interface {
	get(slice string) value
	put(slice string, v value)
}

// maths is a machine with what follows from its few instructions.
type maths struct{ machine }

func (s maths) add(x, y value) value { return s.combine(plus, x, y) }
func (s maths) sub(x, y value) value { return s.combine(minus, x, y) }
func (s maths) mul(x, y value) value { return s.combine(times, x, y) }
func (s maths) div(x, y value) value { return s.combine(over, x, y) }

// atLeast and atMost clamp x, and keep a NaN.
func (s maths) atLeast(x value, low float64) value {
	return s.combine(greater, s.load(constant(low)), x)
}
func (s maths) atMost(x value, high float64) value {
	return s.combine(lesser, s.load(constant(high)), x)
}

// flush rounds x to a multiple of 2⁻⁵⁴, like cpu's function of the same name.
func (s maths) flush(x value) value { return s.sub(s.add(x, constant(0x1p-30)), constant(0x1p-30)) }

// polynomial returns Σ coefficients[i]·xⁱ.
func (s maths) polynomial(x value, coefficients []float64) value {
	p := s.load(constant(coefficients[len(coefficients)-1]))
	for i := len(coefficients) - 2; i >= 0; i-- {
		p = s.timesPlus(p, x, constant(coefficients[i]))
	}
	return p
}
