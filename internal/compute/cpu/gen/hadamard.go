package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// signs returns the address of a vector with −1 in the lanes that have the given bit, and 1 elsewhere.
func signs(bit int) mem {
	name := "signs" + string(rune('0'+bit))
	m, ok := tables[name]
	if !ok {
		m = b.GLOBL(name, b.RODATA|b.NOPTR)
		for lane := range 16 {
			b.DATA(4*lane, operand.F32(1-2*float32(lane>>bit&1)))
		}
		tables[name] = m
	}
	return m
}

var tables = map[string]mem{}

// butterflies applies the Hadamard transform across a power of two of vectors.
func butterflies[V any](s maths, v []V) {
	for step := 1; step < len(v); step *= 2 {
		for i := range v {
			if i&step == 0 {
				v[i], v[i+step] = s.add(v[i], v[i+step]).(V), s.sub(v[i], v[i+step]).(V)
			}
		}
	}
}

// mixNear transforms a ⊙ b in blocks of four vectors.
func mixNear(s isa) {
	swaps := []func(x, to vec){
		func(x, to vec) { b.VPERMILPS(operand.U8(0b10110001), x, to) },
		func(x, to vec) { b.VPERMILPS(operand.U8(0b01001110), x, to) },
		func(x, to vec) { b.VPERM2F128(operand.U8(1), x, x, to) },
	}
	if s.wide() {
		swaps = append(swaps[:2],
			func(x, to vec) { b.VSHUFF32X4(operand.U8(0b10110001), x, x, to) },
			func(x, to vec) { b.VSHUFF32X4(operand.U8(0b01001110), x, x, to) })
	}
	var addresses []mem
	for bit := range swaps {
		addresses = append(addresses, signs(bit))
	}
	s.begin("mixNear", "func(dst, a, b []float32)")
	var sign []vec
	for _, m := range addresses {
		sign = append(sign, s.load(m))
	}
	dst, x, y, index, n := base("dst"), base("a"), base("b"), b.GP64(), b.GP64()
	b.Load(b.Param("dst").Len(), n)
	b.XORQ(index, index)
	b.Label("block")
	v := make([]vec, 4)
	for i := range v {
		at := mem{Base: x, Index: index, Scale: 4, Disp: i * s.bytes()}
		v[i] = s.load(at)
		at.Base = y
		v[i] = s.apply(b.VMULPS, v[i], at)
		for bit, swap := range swaps {
			partner := s.vec()
			swap(v[i], partner)
			b.VFMADD231PS(sign[bit], v[i], partner)
			v[i] = partner
		}
	}
	butterflies(maths{x86{s}}, v)
	for i := range v {
		b.VMOVUPS(v[i], mem{Base: dst, Index: index, Scale: 4, Disp: i * s.bytes()})
	}
	b.ADDQ(operand.U8(4*s.lanes), index)
	b.CMPQ(index, n)
	b.JL(operand.LabelRef("block"))
	end()
}

// mixFar emits the transform across two or four parts of x, which are step values apart.
func mixFar(name string, radix int) func(isa) {
	return func(s isa) {
		s.begin(name, "func(x []float32, step int)")
		x, step, last := base("x"), stride("step"), b.GP64()
		b.Load(b.Param("x").Len(), last)
		b.LEAQ(mem{Base: x, Index: last, Scale: 4}, last)
		thrice, stop := b.GP64(), b.GP64()
		b.LEAQ(mem{Base: step, Index: step, Scale: 2}, thrice)
		parts := []mem{
			{Base: x}, {Base: x, Index: step, Scale: 1}, {Base: x, Index: step, Scale: 2},
			{Base: x, Index: thrice, Scale: 1},
		}[:radix]

		b.Label("block")
		b.LEAQ(parts[1], stop)
		b.Label("vector")
		var v []vec
		for _, at := range parts {
			v = append(v, s.load(at))
		}
		butterflies(maths{x86{s}}, v)
		for i, at := range parts {
			b.VMOVUPS(v[i], at)
		}
		b.ADDQ(operand.U8(s.bytes()), x)
		b.CMPQ(x, stop)
		b.JB(operand.LabelRef("vector"))
		b.LEAQ(parts[radix-1], x)
		b.CMPQ(x, last)
		b.JB(operand.LabelRef("block"))
		end()
	}
}

// permute gathers a whole number of vectors.
func permute(s isa) {
	s.begin("permute", "func(dst, src []float32, order []int32)")
	dst, src, order, index, n := base("dst"), base("src"), base("order"), b.GP64(), b.GP64()
	b.Load(b.Param("dst").Len(), n)
	b.XORQ(index, index)
	b.Label("block")
	// Plain loads beat the gather instruction on AMD's processors and on patched Intel ones.
	for i := 0; i < 8; i += 2 {
		low, high := b.GP64(), b.GP64()
		b.MOVQ(mem{Base: order, Index: index, Scale: 4, Disp: 4 * i}, high)
		b.MOVL(high.As32(), low.As32())
		b.SHRQ(operand.U8(32), high)
		v := b.XMM()
		b.VMOVSS(mem{Base: src, Index: low, Scale: 4}, v)
		b.VINSERTPS(operand.U8(0x10), mem{Base: src, Index: high, Scale: 4}, v, v)
		b.VMOVLPS(v, mem{Base: dst, Index: index, Scale: 4, Disp: 4 * i})
	}
	b.ADDQ(operand.U8(8), index)
	b.CMPQ(index, n)
	b.JL(operand.LabelRef("block"))
	end()
}
