package main

import (
	"bytes"
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These agree with package cpu's constants, whose comments give the layouts.
const (
	winogradVectors = 3
	winogradStride  = 304 * 4 // in bytes
	winogradRow     = winogradVectors * 64
)

// listWinograd emits the routines of cpu's winograd type.
func listWinograd(table *bytes.Buffer, s isa) {
	cpuid()
	balance(s)
	fmt.Fprintf(table, "\nvar winograd%s = winograd{\nbalance: balance%[1]s,\ntiles: [tileRows/2][winogradVectors]winogradTile{\n", s.name)
	for rows := 2; rows <= tileRows; rows += 2 {
		table.WriteString("{")
		for vectors := 1; vectors <= winogradVectors; vectors++ {
			table.WriteString(winogradTile(s, rows, vectors) + ", ")
		}
		table.WriteString("},\n")
	}
	table.WriteString("},\n}\n")
}

func cpuid() {
	b.TEXT("cpuid", b.NOSPLIT, "func(leaf uint32) (ax, bx uint32)")
	b.Load(b.Param("leaf"), reg.EAX)
	b.XORL(reg.ECX, reg.ECX)
	b.CPUID()
	b.Store(reg.EAX, b.Return("ax"))
	b.Store(reg.EBX, b.Return("bx"))
	b.RET()
}

func vectorsOf(s isa, n int) (all []vec) {
	for range n {
		all = append(all, s.zero())
	}
	return all
}

// loop emits count rounds of body, where count is at least 1.
func loop(label string, count reg.Register, body func()) {
	b.Label(label)
	body()
	b.DECQ(count)
	b.JG(operand.LabelRef(label))
}

func at(base reg.Register, vector int) mem { return mem{Base: base, Disp: 64 * vector} }

// thirds returns the addresses of the three parts of a slab, given that of the first and the bytes of one group.
func thirds(first, groups reg.Register, size int) (parts [3]reg.Register) {
	length := b.GP64()
	b.IMUL3Q(operand.U32(size), groups, length)
	for i := range parts {
		parts[i] = b.GP64()
		b.MOVQ(first, parts[i])
		b.ADDQ(length, first)
	}
	return parts
}

// balance emits the packing of a whole panel.
func balance(s isa) {
	s.begin("balance", "func(dst, src *float32, stride, depth, groups int)")
	head, src, step, groups := integer("dst"), integer("src"), stride("stride"), integer("groups")
	row := b.GP64()
	b.LEAQ(at(head, 2*winogradVectors), row)
	parts := thirds(row, groups, winogradRow)

	b.MOVQ(parts[0], row)
	squares := vectorsOf(s, winogradVectors)
	loop("copy", integer("depth"), func() {
		for j, sum := range squares {
			x := s.load(at(src, j))
			b.VFMADD231PS(x, x, sum)
			b.VMOVUPS(x, at(row, j))
		}
		b.ADDQ(step, src)
		b.ADDQ(operand.U32(winogradRow), row)
	})
	var inverses []vec
	for j, sum := range squares {
		b.VSQRTPS(sum, sum)
		b.VMOVUPS(sum, at(head, j))
		inverses = append(inverses, s.apply(b.VDIVPS, s.load(splat(0x3f800000)), s.apply(b.VADDPS, sum, splat(0x0d000000))))
	}
	own := vectorsOf(s, winogradVectors)
	loop("scale", groups, func() {
		for j, inverse := range inverses {
			var x [3]vec
			for i, part := range parts {
				x[i] = s.apply(b.VMULPS, inverse, at(part, j))
				b.VMOVUPS(x[i], at(part, j))
			}
			b.VFMADD231PS(x[0], x[1], own[j])
		}
		for _, part := range parts {
			b.ADDQ(operand.U32(winogradRow), part)
		}
	})
	for j, sum := range own {
		b.VMOVUPS(sum, at(head, winogradVectors+j))
	}
	end()
}

// winogradTile emits one, and returns its name. At its largest it takes every register.
func winogradTile(s isa, rows, vectors int) string {
	name := fmt.Sprintf("winograd%dx%d", rows, vectors)
	s.begin(name, "func(c, a, b *float32, groups, cStep, ahead, aheadStep int, add bool)")
	groups, first := integer("groups"), integer("b")
	b.ADDQ(operand.U32(2*winogradRow), first)
	as, bs := thirds(integer("a"), groups, 4), thirds(first, groups, winogradRow)
	next, nextStep, nextStrip := stride("ahead"), stride("aheadStep"), integer("a")
	b.ADDQ(integer("b"), next)

	sums := vectorsOf(s, rows*vectors)
	loop("group", groups, func() {
		var y [3][]vec
		for part, base := range bs {
			for j := range vectors {
				y[part] = append(y[part], s.load(at(base, j)))
			}
		}
		for i := range rows {
			x := func(part int) vec {
				v := s.vec()
				b.VBROADCASTSS(mem{Base: as[part], Disp: i * winogradStride}, v)
				return v
			}
			x0, x1 := x(0), x(1)
			for j := range vectors {
				b.VFMADD231PS(s.apply(b.VADDPS, x0, y[1][j]), s.apply(b.VADDPS, x1, y[0][j]), sums[i*vectors+j])
			}
			x2 := x(2)
			for j := range vectors {
				b.VFMADD231PS(x2, y[2][j], sums[i*vectors+j])
			}
		}
		b.PREFETCHT1(mem{Base: next})
		b.PREFETCHT0(mem{Base: nextStrip, Disp: tileRows * winogradStride})
		b.ADDQ(nextStep, next)
		b.ADDQ(operand.U8(80), nextStrip)
		for part := range as {
			b.ADDQ(operand.U8(4), as[part])
			b.ADDQ(operand.U32(winogradRow), bs[part])
		}
	})

	a, head := integer("a"), integer("b")
	for i, sum := range sums {
		tail := mem{Base: a, Disp: (i/vectors + 1) * winogradStride}
		b.VSUBPS_BCST(tail.Offset(-4), sum, sum)
		b.VSUBPS(at(head, winogradVectors+i%vectors), sum, sum)
		b.VMULPS_BCST(tail.Offset(-8), sum, sum)
		b.VMULPS(at(head, i%vectors), sum, sum)
	}
	each := func(visit func(sum vec, place mem)) {
		c, step := integer("c"), stride("cStep")
		for i, sum := range sums {
			if i > 0 && i%vectors == 0 {
				b.ADDQ(step, c)
			}
			visit(sum, at(c, i%vectors))
		}
	}
	add := b.Load(b.Param("add"), b.GP8())
	b.TESTB(add, add)
	b.JZ(operand.LabelRef("store"))
	each(func(sum vec, place mem) { b.VADDPS(place, sum, sum) })
	b.Label("store")
	each(func(sum vec, place mem) { b.VMOVUPS(sum, place) })
	end()
	return name + s.name
}
