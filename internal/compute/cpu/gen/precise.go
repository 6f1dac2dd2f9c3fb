package main

import (
	"bytes"
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// The shape of a float64 tile, as package cpu has it.
const (
	stripRows = 4
	panelRows = 8
)

// preciseTiles emits a float64 tile for each of cpu's Sums, and lists them. AVX2's serve AVX-512 too.
func preciseTiles(table *bytes.Buffer) {
	s := isa{name: "AVX2", lanes: 8}
	// overSum adds top/(x + y), where a sum of 0 counts as about the least normal number.
	overSum := func(top, x, y, total vec) {
		bottom := s.apply(b.VMAXPD, s.apply(b.VADDPD, x, y), splat(1<<20))
		b.VADDPD(s.apply(b.VDIVPD, top, bottom), total, total)
	}
	table.WriteString("\nvar preciseAVX2 = preciseTiles{\n")
	for _, sum := range []struct {
		name string
		add  func(x, y, total vec)
	}{
		{"InnerProduct", func(x, y, total vec) { b.VFMADD231PD(x, y, total) }},
		{"SquaredDistance", func(x, y, total vec) {
			difference := s.apply(b.VSUBPD, x, y)
			b.VFMADD231PD(difference, difference, total)
		}},
		{"ManhattanDistance", func(x, y, total vec) {
			b.VADDPD(s.apply(b.VMAXPD, s.apply(b.VSUBPD, x, y), s.apply(b.VSUBPD, y, x)), total, total)
		}},
		{"ChiDistance", func(x, y, total vec) {
			difference := s.apply(b.VSUBPD, x, y)
			overSum(s.apply(b.VMULPD, difference, difference), x, y, total)
		}},
		{
			"HarmonicMeans", func(x, y, total vec) {
				overSum(s.apply(b.VMULPD, s.apply(b.VADDPD, x, x), y), x, y, total)
			},
		},
	} {
		preciseTile(s, "precise"+sum.name, sum.add)
		fmt.Fprintf(table, "%s: precise%[1]s%s,\n", sum.name, s.name)
	}
	table.WriteString("}\n")
}

func preciseTile(s isa, name string, add func(x, y, total vec)) {
	const size, lanes = 8, 4 // bytes in a float64, and values in a vector
	s.begin(name, fmt.Sprintf("func(sums *[%d]float64, strip, panel []float64)", stripRows*panelRows))
	strip, panel, left := base("strip"), base("panel"), b.Load(b.Param("strip").Len(), b.GP64())
	var totals [stripRows * panelRows / lanes]vec
	for i := range totals {
		totals[i] = s.zero()
	}
	b.Label("coordinate")
	ys := [...]vec{s.load(mem{Base: panel}), s.load(mem{Base: panel, Disp: size * lanes})}
	for row := range stripRows {
		x := s.vec()
		b.VBROADCASTSD(mem{Base: strip, Disp: size * row}, x)
		for v, y := range ys {
			add(x, y, totals[row*len(ys)+v])
		}
	}
	b.ADDQ(operand.U8(size*stripRows), strip)
	b.ADDQ(operand.U8(size*panelRows), panel)
	b.SUBQ(operand.U8(stripRows), left)
	b.JG(operand.LabelRef("coordinate"))
	sums := integer("sums")
	for i, total := range totals {
		b.VMOVUPD(total, mem{Base: sums, Disp: size * lanes * i})
	}
	end()
}
