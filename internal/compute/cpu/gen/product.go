package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows agrees with package cpu's.
const tileRows = 6

// tile emits the product's inner loop for a tile of rows × vectors, and returns its name.
func tile(s isa, rows, vectors int) string {
	name := fmt.Sprintf("tile%dx%d", rows, vectors)
	s.begin(name, "func(c, a, b []float32, k, rowStep, colStep, cStep, ahead int, add bool)")
	// eachSum visits the places in c of the tile's vectors.
	eachSum := func(visit func(i int, at mem)) {
		c, step := base("c"), stride("cStep")
		for i := range rows * vectors {
			if i > 0 && i%vectors == 0 {
				b.ADDQ(step, c)
			}
			visit(i, mem{Base: c, Disp: s.bytes() * (i % vectors)})
		}
	}
	eachSum(func(_ int, at mem) {
		if at.Disp%64 == 0 {
			b.PREFETCHT0(at)
		}
	})
	upper, panel, k := base("a"), base("b"), integer("k")
	rowStep, colStep, next := stride("rowStep"), stride("colStep"), stride("ahead")
	b.ADDQ(panel, next)
	// An address reaches three rows of A, so rows 3 to 5 have a pointer of their own.
	lower := b.GP64()
	if rows > 3 {
		b.LEAQ(mem{Base: upper, Index: rowStep, Scale: 2}, lower)
		b.ADDQ(rowStep, lower)
	}
	sums := make([]vec, rows*vectors)
	for i := range sums {
		sums[i] = s.zero()
	}

	panelRow := s.vectors * s.bytes()
	step := func(p int) {
		row := make([]vec, vectors)
		for j := range row {
			row[j] = s.load(mem{Base: panel, Disp: p*panelRow + j*s.bytes()})
		}
		for i := range rows {
			at := mem{Base: []reg.Register{upper, lower}[i/3]}
			if i%3 > 0 {
				at.Index, at.Scale = rowStep, uint8(i%3)
			}
			a := s.vec()
			b.VBROADCASTSS(at, a)
			for j := range row {
				b.VFMADD231PS(row[j], a, sums[i*vectors+j])
			}
		}
		b.ADDQ(colStep, upper)
		if rows > 3 {
			b.ADDQ(colStep, lower)
		}
	}
	for _, unroll := range []int{4, 1} {
		loop, after := fmt.Sprint("by", unroll), fmt.Sprint("after", unroll)
		b.CMPQ(k, operand.U8(unroll))
		b.JL(operand.LabelRef(after))
		b.Label(loop)
		for p := range unroll {
			step(p)
		}
		if unroll > 1 {
			// A sixteenth as much of the next panel as this loop reads of its own.
			b.PREFETCHT1(mem{Base: next})
			b.ADDQ(operand.U8(unroll*panelRow/16), next)
		}
		b.ADDQ(operand.U32(unroll*panelRow), panel)
		b.SUBQ(operand.U8(unroll), k)
		b.CMPQ(k, operand.U8(unroll))
		b.JGE(operand.LabelRef(loop))
		b.Label(after)
	}

	add := b.Load(b.Param("add"), b.GP8())
	b.TESTB(add, add)
	b.JZ(operand.LabelRef("store"))
	eachSum(func(i int, at mem) { b.VADDPS(at, sums[i], sums[i]) })
	b.Label("store")
	eachSum(func(i int, at mem) { b.VMOVUPS(sums[i], at) })
	end()
	return name + s.name
}

func pack(s isa) {
	s.begin("pack", "func(dst, src []float32, k, stride, panels, panelStep int)")
	dst, src, k := base("dst"), base("src"), integer("k")
	srcStep, panelStep := stride("stride"), stride("panelStep")
	panelRow := s.vectors * s.bytes()

	b.Label("row")
	from, to, panels := b.GP64(), b.GP64(), integer("panels")
	b.MOVQ(src, from)
	b.MOVQ(dst, to)
	b.Label("panel")
	for j := range s.vectors {
		at := mem{Base: from, Disp: j * s.bytes()}
		if at.Disp%64 == 0 {
			b.PREFETCHT0(at.Idx(srcStep, 4))
		}
		b.VMOVUPS(s.load(at), mem{Base: to, Disp: at.Disp})
	}
	b.ADDQ(operand.U32(panelRow), from)
	b.ADDQ(panelStep, to)
	b.DECQ(panels)
	b.JNZ(operand.LabelRef("panel"))
	b.ADDQ(srcStep, src)
	b.ADDQ(operand.U32(panelRow), dst)
	b.DECQ(k)
	b.JNZ(operand.LabelRef("row"))
	end()
}

// transpose works on 8×8 blocks, and serves both levels.
func transpose() {
	s := isa{name: "AVX2", lanes: 8}
	s.begin("transpose", "func(dst, src []float32, blocks, dstStride, srcStride int)")
	dst, src, blocks := base("dst"), base("src"), integer("blocks")
	dstStep, srcStep := stride("dstStride"), stride("srcStride")

	b.Label("block")
	from := b.GP64()
	b.MOVQ(src, from)
	var r, t [8]vec
	for i := range r {
		r[i] = s.load(mem{Base: from})
		b.ADDQ(srcStep, from)
	}
	for i := 0; i < 8; i += 2 {
		t[i], t[i+1] = s.apply(b.VUNPCKLPS, r[i], r[i+1]), s.apply(b.VUNPCKHPS, r[i], r[i+1])
	}
	for i := range r {
		first := i/4*4 + i%4/2
		r[i] = s.apply([]func(...op){b.VUNPCKLPD, b.VUNPCKHPD}[i%2], t[first], t[first+2])
	}
	for i := range r {
		v := s.vec()
		b.VPERM2F128(operand.U8(0x20+0x11*(i/4)), r[i%4+4], r[i%4], v)
		b.VMOVUPS(v, mem{Base: dst})
		b.ADDQ(dstStep, dst)
	}
	b.ADDQ(operand.U8(32), src)
	b.DECQ(blocks)
	b.JNZ(operand.LabelRef("block"))
	end()
}

// peak does nothing but independent multiply-adds, twelve a round.
func peak(s isa) {
	s.begin("peak", "func(rounds int)")
	rounds, x := integer("rounds"), s.load(constant(0.001))
	var sums [12]vec
	for i := range sums {
		sums[i] = s.zero()
	}
	b.Label("round")
	for _, sum := range sums {
		b.VFMADD231PS(x, x, sum)
	}
	b.DECQ(rounds)
	b.JNZ(operand.LabelRef("round"))
	end()
}
