package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// doubleWalk is the fields of package cpu's type of that name.
var doubleWalk = []string{"k", "rowStep", "colStep", "bStep", "cStep", "scale", "keep"}

const doubleSignature = "func(c, a, b *float64, " +
	"w *struct{ k, rowStep, colStep, bStep, cStep int; scale, keep float64 })"

func doubleField(name string) int { return 8 * slices.Index(doubleWalk, name) }

// listDoubles emits a level's float64 tiles, and lists them as its field. It leaves the field open.
func listDoubles(table *bytes.Buffer, rows, panel int, tile func(name string, rows int, distance bool) string) {
	fmt.Fprintf(table, "doubles: &doubles{\npanel: %d,\n", panel)
	for _, kind := range []string{"products", "distances"} {
		var names []string
		for r := 1; r <= rows; r++ {
			names = append(names, tile(fmt.Sprint(kind, r, "Double"), r, kind == "distances"))
		}
		fmt.Fprintf(table, "%s: []doubleTile{\n%s,\n},\n", kind, strings.Join(names, ",\n"))
	}
}

// doubler emits x86's float64 routines.
type doubler struct {
	isa
	rows, across int // the largest tile, in rows and in vectors
}

func x86Doubles(table *bytes.Buffer, s isa) {
	d := doubler{s, 6, 2}
	if s.wide() {
		d = doubler{s, 8, 3}
	}
	listDoubles(table, d.rows, d.across*s.lanes/2, d.tile)
	fmt.Fprintf(table, "move: %s,\nexp: %s,\n},\n", d.move(), d.exp())
}

func (d doubler) move() string {
	d.begin("moveDouble", "func(dst, src *float64, rows, panels, dstStep, panelStep, srcStep int)")
	stride := func(name string) reg.Register {
		r := integer(name)
		b.SHLQ(operand.U8(3), r)
		return r
	}
	dst, src, rows := integer("dst"), integer("src"), integer("rows")
	dstStep, panelStep, srcStep := stride("dstStep"), stride("panelStep"), stride("srcStep")
	b.Label("row")
	from, to, panels := b.GP64(), b.GP64(), integer("panels")
	b.MOVQ(src, from)
	b.MOVQ(dst, to)
	b.Label("panel")
	for j := range d.across {
		at := mem{Base: from, Disp: j * d.bytes()}
		if at.Disp%64 == 0 {
			b.PREFETCHT0(at.Idx(srcStep, 4))
		}
		b.VMOVUPD(d.load(at), mem{Base: to, Disp: at.Disp})
	}
	b.ADDQ(operand.U32(d.across*d.bytes()), from)
	b.ADDQ(panelStep, to)
	b.DECQ(panels)
	b.JNZ(operand.LabelRef("panel"))
	b.ADDQ(srcStep, src)
	b.ADDQ(dstStep, dst)
	b.DECQ(rows)
	b.JNZ(operand.LabelRef("row"))
	end()
	return "moveDouble" + d.name
}

func (d doubler) broadcast(at mem) vec {
	v := d.vec()
	b.VBROADCASTSD(at, v)
	return v
}

func (d doubler) tile(name string, rows int, distance bool) string {
	d.begin(name, doubleSignature)
	w := integer("w")
	field := func(name string) mem { return mem{Base: w, Disp: doubleField(name)} }
	stride := func(name string) reg.Register {
		r := b.GP64()
		b.MOVQ(field(name), r)
		b.SHLQ(operand.U8(3), r)
		return r
	}
	eachSum := func(visit func(i int, at mem)) {
		c, step := integer("c"), stride("cStep")
		for i := range rows * d.across {
			if i > 0 && i%d.across == 0 {
				b.ADDQ(step, c)
			}
			visit(i, mem{Base: c, Disp: d.bytes() * (i % d.across)})
		}
	}
	sums := make([]vec, rows*d.across)
	eachSum(func(i int, at mem) {
		b.PREFETCHT0(at.Offset(d.bytes() - 1))
		if i%d.across == 0 {
			b.PREFETCHT0(at)
		}
		sums[i] = d.zero()
	})

	// An address reaches three rows of A.
	rowStep, colStep, bStep, panel := stride("rowStep"), stride("colStep"), stride("bStep"), integer("b")
	thirds := []reg.Register{integer("a")}
	for len(thirds)*3 < rows {
		next := b.GP64()
		b.LEAQ(mem{Base: thirds[len(thirds)-1], Index: rowStep, Scale: 2}, next)
		b.ADDQ(rowStep, next)
		thirds = append(thirds, next)
	}
	k := b.GP64()
	b.MOVQ(field("k"), k)
	b.TESTQ(k, k)
	b.JZ(operand.LabelRef("store"))
	b.Label("term")
	row := make([]vec, d.across)
	for j := range row {
		row[j] = d.load(mem{Base: panel, Disp: j * d.bytes()})
		if j*d.bytes()%64 == 0 {
			b.PREFETCHT0(mem{Base: panel, Index: bStep, Scale: 8, Disp: j * d.bytes()})
		}
	}
	for i := range rows {
		at := mem{Base: thirds[i/3]}
		if i%3 > 0 {
			at.Index, at.Scale = rowStep, uint8(i%3)
		}
		a := d.broadcast(at)
		for j, y := range row {
			if distance {
				difference := d.apply(b.VSUBPD, a, y)
				b.VFMADD231PD(difference, difference, sums[i*d.across+j])
			} else {
				b.VFMADD231PD(y, a, sums[i*d.across+j])
			}
		}
	}
	b.ADDQ(bStep, panel)
	for _, third := range thirds {
		b.ADDQ(colStep, third)
	}
	b.DECQ(k)
	b.JNZ(operand.LabelRef("term"))

	b.Label("store")
	scale, keep := d.broadcast(field("scale")), d.broadcast(field("keep"))
	eachSum(func(i int, at mem) {
		kept := d.apply(b.VMULPD, keep, at)
		b.VFMADD231PD(scale, sums[i], kept)
		b.VMOVUPD(kept, at)
	})
	end()
	return name + d.name
}

var doubleConstants = map[uint64]mem{}

// splatDouble returns the address of a vector with x in every lane.
func splatDouble(x float64) mem {
	u := math.Float64bits(x)
	m, ok := doubleConstants[u]
	if !ok {
		m = b.GLOBL(fmt.Sprintf("d%016x", u), b.RODATA|b.NOPTR)
		for i := range 8 {
			b.DATA(8*i, operand.U64(u))
		}
		doubleConstants[u] = m
	}
	return m
}

// exp emits eˣ = 2ⁿ·eʳ, where n is the whole number nearest x/ln 2, and eʳ is Taylor's series.
func (d doubler) exp() string {
	const (
		round   = 0x1.8p52 // adding it leaves n in the low bits
		ln2High = 0x1.62e42feep-1
		degree  = 13
	)
	d.begin("expDouble", "func(x []float64)")
	at, left := base("x"), b.Load(b.Param("x").Len(), b.GP64())
	b.Label("vector")
	r, shifted := d.load(mem{Base: at}), d.load(splatDouble(round))
	b.VFMADD231PD(splatDouble(math.Log2E), r, shifted)
	n := d.apply(b.VSUBPD, shifted, splatDouble(round))
	b.VFNMADD231PD(splatDouble(ln2High), n, r)
	b.VFNMADD231PD(splatDouble(math.Ln2-ln2High), n, r)
	series := d.load(splatDouble(1 / math.Gamma(degree+1)))
	for power := degree - 1; power >= 0; power-- {
		b.VFMADD213PD(splatDouble(1/math.Gamma(float64(power+1))), r, series)
	}
	b.VPSLLQ(operand.U8(52), shifted, shifted)
	b.VMOVUPD(d.apply(b.VMULPD, series, d.apply(b.VPADDQ, shifted, splatDouble(1))), mem{Base: at})
	b.ADDQ(operand.U8(d.bytes()), at)
	b.SUBQ(operand.U8(d.lanes/2), left)
	b.JG(operand.LabelRef("vector"))
	end()
	return "expDouble" + d.name
}

func neonDoubles(table *bytes.Buffer, s *neon) {
	listDoubles(table, tileRows, 2*neonVectors, s.doubleTile)
	table.WriteString("move: portableMove,\nexp: portableDoubles.exp,\n},\n")
}

// doubleWord is word on two lanes of 64 bits.
func (s *neon) doubleWord(name string, operands ...value) {
	s.word(name, operands...)
	last := &s.lines[len(s.lines)-1]
	last.word |= 1 << 22
	last.text = strings.Replace(last.text, name, name+".2d", 1)
}

// doubleTile has the walk in R0, C's row in R1, the terms left in R4, B's row in R5,
// the steps in R6 to R8, and A's rows from R9 on.
func (s *neon) doubleTile(name string, rows int, distance bool) string {
	s.begin(name, doubleSignature)
	stride := func(name string, r int) {
		s.plain("MOVD %d(R0), R%d", doubleField(name), r)
		s.plain("LSL $3, R%d", r)
	}
	s.plain("MOVD %s, R0", s.parameter("w", ""))
	s.plain("MOVD %s, R9", s.parameter("a", ""))
	s.plain("MOVD %s, R5", s.parameter("b", ""))
	stride("rowStep", 6)
	stride("colStep", 7)
	stride("bStep", 8)
	for i := 1; i < rows; i++ {
		s.plain("ADD R6, R%d, R%d", 8+i, 9+i)
	}
	sums := make([]value, rows*neonVectors)
	for i := range sums {
		sums[i] = s.zero()
	}
	s.looping = true
	s.plain("MOVD %d(R0), R4", doubleField("k"))
	s.plain("CBZ R4, store")
	s.plain("term:")
	row := make([]value, neonVectors)
	for j := range row {
		row[j] = s.at(5, 16*j)
	}
	s.plain("ADD R8, R5")
	for i := range rows {
		a := s.fresh()
		s.emit(fmt.Sprintf("VLD1R.P (R%d)(R7), [V%%d.D2]", 9+i), a)
		for j, y := range row {
			if distance {
				difference := s.fresh()
				s.doubleWord("fsub", difference, a, y)
				s.doubleWord("fmla", sums[i*neonVectors+j], difference, difference)
			} else {
				s.doubleWord("fmla", sums[i*neonVectors+j], a, y)
			}
		}
	}
	s.plain("SUBS $1, R4")
	s.plain("BNE term")

	s.plain("store:")
	broadcast := func(name string) value {
		v := s.fresh()
		s.plain("MOVD %d(R0), R4", doubleField(name))
		s.emit("VDUP R4, V%d.D2", v)
		return v
	}
	scale, keep := broadcast("scale"), broadcast("keep")
	stride("cStep", 2)
	s.plain("MOVD %s, R1", s.parameter("c", ""))
	for i, sum := range sums {
		kept := s.at(1, 16*(i%neonVectors))
		s.doubleWord("fmul", kept, kept, keep)
		s.doubleWord("fmla", kept, sum, scale)
		s.store(1, 16*(i%neonVectors), kept)
		if (i+1)%neonVectors == 0 {
			s.plain("ADD R2, R1")
		}
	}
	s.looping = false
	s.end()
	return name + "NEON"
}
