package main

import (
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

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

// fetch prefetches a block, and serves both levels.
func fetch() {
	isa{name: "AVX2"}.begin("fetch", "func(p *byte, rows, lines, stride int)")
	row, rows, step := integer("p"), integer("rows"), stride("stride")
	b.Label("row")
	at, lines := b.GP64(), integer("lines")
	b.MOVQ(row, at)
	b.Label("line")
	b.PREFETCHT0(mem{Base: at})
	b.ADDQ(operand.U8(64), at)
	b.DECQ(lines)
	b.JNZ(operand.LabelRef("line"))
	b.ADDQ(step, row)
	b.DECQ(rows)
	b.JNZ(operand.LabelRef("row"))
	b.RET()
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
	rounds, x := integer("rounds"), s.load(splat(uint32(constant(0.001))))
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

// widen converts bytes, eight at a time, and scales them.
func widen(s isa) {
	s.begin("widen", "func(dst []float32, src []uint8, scale float32)")
	dst, src, n, scale, v := base("dst"), base("src"), b.GP64(), s.scalar("scale"), b.YMM()
	b.Load(b.Param("dst").Len(), n)
	b.Label("eight")
	b.VPMOVZXBD(mem{Base: src}, v)
	b.VCVTDQ2PS(v, v)
	b.VMULPS(scale.AsY(), v, v)
	b.VMOVUPS(v, mem{Base: dst})
	b.ADDQ(operand.U8(8), src)
	b.ADDQ(operand.U8(32), dst)
	b.SUBQ(operand.U8(8), n)
	b.JG(operand.LabelRef("eight"))
	end()
}
