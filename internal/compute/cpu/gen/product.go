package main

import (
	"fmt"
	"slices"
	"strings"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows agrees with package cpu's.
const tileRows = 6

// walk is the fields of package cpu's type of that name.
var walk = []string{"k", "rowStep", "colStep", "bStep", "cStep", "runs", "aJump", "bJump", "ahead", "aheadStep"}

var tileSignature = "func(c, a, b *float32, w *struct{ " + strings.Join(walk, ", ") + " int }, add bool)"

// tile emits the product's inner loop for a tile of rows × vectors, and returns its name.
func tile(s isa, kind string, addProduct func(...op), rows, vectors int) string {
	name := fmt.Sprintf("%s%dx%d", kind, rows, vectors)
	s.begin(name, tileSignature)
	w := integer("w")
	field := func(name string) mem { return mem{Base: w, Disp: 8 * slices.Index(walk, name)} }
	count := func(name string) reg.Register {
		r := b.GP64()
		b.MOVQ(field(name), r)
		return r
	}
	stride := func(name string) reg.Register {
		r := count(name)
		b.SHLQ(operand.U8(2), r)
		return r
	}
	// eachSum visits the places in c of the tile's vectors.
	eachSum := func(visit func(i int, at mem)) {
		c, step := integer("c"), stride("cStep")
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
	aRun, bRun, runs := integer("a"), integer("b"), b.AllocLocal(8)
	b.MOVQ(count("runs"), runs) // there is no register to spare
	rowStep, colStep, bStep, next := stride("rowStep"), stride("colStep"), stride("bStep"), stride("ahead")
	nextStep := stride("aheadStep")
	b.ADDQ(bRun, next)
	sums := make([]vec, rows*vectors)
	for i := range sums {
		sums[i] = s.zero()
	}

	b.Label("run")
	upper, panel, k := b.GP64(), b.GP64(), count("k")
	b.MOVQ(aRun, upper)
	b.MOVQ(bRun, panel)
	// An address reaches three rows of A, so rows 3 to 5 have a pointer of their own.
	lower := b.GP64()
	if rows > 3 {
		b.LEAQ(mem{Base: upper, Index: rowStep, Scale: 2}, lower)
		b.ADDQ(rowStep, lower)
	}
	step := func() {
		row := make([]vec, vectors)
		for j := range row {
			row[j] = s.load(mem{Base: panel, Disp: j * s.bytes()})
		}
		for i := range rows {
			at := mem{Base: []reg.Register{upper, lower}[i/3]}
			if i%3 > 0 {
				at.Index, at.Scale = rowStep, uint8(i%3)
			}
			a := s.vec()
			b.VBROADCASTSS(at, a)
			for j := range row {
				addProduct(row[j], a, sums[i*vectors+j])
			}
		}
		b.ADDQ(bStep, panel)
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
		for range unroll {
			step()
		}
		if unroll > 1 {
			b.PREFETCHT1(mem{Base: next})
			b.PREFETCHT1(mem{Base: next, Index: nextStep, Scale: 1})
			b.LEAQ(mem{Base: next, Index: nextStep, Scale: 2}, next)
		}
		b.SUBQ(operand.U8(unroll), k)
		b.CMPQ(k, operand.U8(unroll))
		b.JGE(operand.LabelRef(loop))
		b.Label(after)
	}
	b.LEAQ(mem{Base: aRun, Index: count("aJump"), Scale: 4}, aRun)
	b.LEAQ(mem{Base: bRun, Index: count("bJump"), Scale: 4}, bRun)
	b.DECQ(runs)
	b.JG(operand.LabelRef("run"))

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
