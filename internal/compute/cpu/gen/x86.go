package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is the machine of AVX2 or AVX-512.
type x86 struct{ isa }

var x86Operators = map[operator]func(...op){
	plus: b.VADDPS, minus: b.VSUBPS, times: b.VMULPS, over: b.VDIVPS, greater: b.VMAXPS, lesser: b.VMINPS,
	and: b.VANDPS, xor: b.VXORPS, plusInt: b.VPADDD,
}

func source(y value) op {
	if c, ok := y.(bits); ok {
		return splat(uint32(c))
	}
	return y.(vec)
}

type x86Lanes struct{ cursor }

func (c x86Lanes) get(slice string) value    { return c.cursor.get(slice) }
func (c x86Lanes) put(slice string, v value) { c.cursor.put(slice, v.(vec)) }

func (s x86) each(slices []string, body func(lanes)) {
	s.isa.each(slices, func(c cursor) { body(x86Lanes{c}) })
}

func (s x86) scalar(name string) value   { return s.isa.scalar(name) }
func (s x86) reduce(o operator, v value) { s.isa.reduce(x86Operators[o], v.(vec)) }
func (s x86) end()                       { end() }
func (s x86) zero() value                { return s.isa.zero() }
func (s x86) load(y value) value         { return s.isa.load(source(y)) }
func (s x86) combine(o operator, x, y value) value {
	return s.apply(x86Operators[o], x.(vec), source(y))
}
func (s x86) addProduct(y, x, sum value) { b.VFMADD231PS(source(y), x.(vec), sum.(vec)) }
func (s x86) subProduct(y, x, sum value) { b.VFNMADD231PS(source(y), x.(vec), sum.(vec)) }
func (s x86) root(x value)               { b.VSQRTPS(x.(vec), x.(vec)) }
func (s x86) shift(x value, by uint8)    { b.VPSLLD(operand.U8(by), x.(vec), x.(vec)) }

func (s x86) shiftRight(x value, by uint8) { b.VPSRLD(operand.U8(by), x.(vec), x.(vec)) }

func (s x86) compare(r relation, x, y value) value {
	predicate := map[relation]operand.U8{below: 0x11, notAbove: 0x12, same: 0x00}[r]
	mask := s.vec()
	if s.wide() {
		b.VCMPPS(predicate, source(y), x.(vec), reg.K2)
		b.VPMOVM2D(reg.K2, mask)
	} else {
		b.VCMPPS(predicate, source(y), x.(vec), mask)
	}
	return mask
}

// The total is the second operand, which the greater of the two is if x is NaN.
func (s x86) accumulate(o operator, total, x value) {
	x86Operators[o](total.(vec), x.(vec), total.(vec))
}

func (s x86) timesPlus(p, x, c value) value {
	b.VFMADD213PS(source(c), x.(vec), p.(vec))
	return p
}

// Read as an integer, x is at least 1 exactly where it is positive.
func (s x86) positive(x value) value {
	v := s.apply(b.VPMINSD, s.apply(b.VPMAXSD, x.(vec), splat(0)), splat(1))
	b.VCVTDQ2PS(v, v)
	return v
}

func (s x86) takeLarger(bestValue, whichValue, xValue, label value) {
	const ordered, notAtMost = 0x07, 0x16 // the second is true of a NaN
	best, which, x := bestValue.(vec), whichValue.(vec), xValue.(vec)
	if s.wide() {
		b.VCMPPS(operand.U8(ordered), best, best, reg.K2)
		b.VCMPPS(operand.U8(notAtMost), best, x, reg.K2, reg.K2)
		b.VMOVUPS(x, reg.K2, best)
		b.VMOVUPS(label.(vec), reg.K2, which)
		return
	}
	won, number := s.vec(), s.vec()
	b.VCMPPS(operand.U8(ordered), best, best, number)
	b.VCMPPS(operand.U8(notAtMost), best, x, won)
	b.VANDPS(number, won, won)
	b.VBLENDVPS(won, x, best, best)
	b.VBLENDVPS(won, label.(vec), which, which)
}
