package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
)

// neonVectors is how many are across a tile: 24 sums, 4 of B and 2 of A fill the registers.
const neonVectors = 4

var neonRoutines = []routine[*neon]{
	{"mixNear", (*neon).mixNear},
	{"mixTwo", func(s *neon) { s.mixFar("mixTwo", 2) }},
	{"mixFour", func(s *neon) { s.mixFar("mixFour", 4) }},
	{"peak", (*neon).peak},
}

func writeNEON(stem string) error {
	s := &neon{}
	table := bytes.NewBufferString(header + "package cpu\n" + importChain)
	fmt.Fprintf(table, "\nvar neon = level{\nname: \"NEON\",\nlanes: 4,\npanel: %d,\n", 4*neonVectors)
	table.WriteString("pack: packNEON,\ntranspose: transposeNEON,\nwiden: portable.widen,\npermute: " +
		"portable.permute,\n")
	neonDoubles(table, s)
	list(table, neonRoutines, s, "NEON")
	list(table, formulas, maths{s}, "NEON")
	listChain(table, maths{s}, "NEON")
	listTiles(table, neonVectors, s.tile)
	table.WriteString("},\n}\n")
	return errors.Join(
		writeGo(stem+".go", append(table.Bytes(), s.declarations.Bytes()...)),
		os.WriteFile(stem+".s", append([]byte(header+"#include \"textflag.h\"\n"), s.assembly.Bytes()...), 0o644))
}

// at returns the vector at an address.
func (s *neon) at(base, bytes int) value {
	v := s.fresh()
	s.emit(fmt.Sprintf("FMOVQ %d(R%d), F%%d", bytes, base), v)
	return v
}

func (s *neon) store(base, bytes int, v value) {
	s.emit(fmt.Sprintf("FMOVQ F%%d, %d(R%d)", bytes, base), s.register(v))
}

// tile has the walk in R0, a run's start in A and B in R1 and R2, the runs and the terms
// left in R3 and R4, B's row in R5, the steps in R6 to R8, and A's rows from R9 on.
func (s *neon) tile(rows, vectors int) string {
	name := fmt.Sprintf("tile%dx%d", rows, vectors)
	s.begin(name, tileSignature)
	field := func(name string, r int) { s.plain("MOVD %d(R0), R%d", 8*slices.Index(walk, name), r) }
	stride := func(name string, r int) { field(name, r); s.plain("LSL $2, R%d", r) }
	for r, p := range []string{"w", "a", "b"} {
		s.plain("MOVD %s, R%d", s.parameter(p, ""), r)
	}
	field("runs", 3)
	stride("rowStep", 6)
	stride("colStep", 7)
	stride("bStep", 8)
	sums := make([]value, rows*vectors)
	for i := range sums {
		sums[i] = s.zero()
	}
	s.looping = true
	s.plain("run:")
	field("k", 4)
	s.plain("MOVD R2, R5")
	s.plain("MOVD R1, R9")
	for i := 1; i < rows; i++ {
		s.plain("ADD R6, R%d, R%d", 8+i, 9+i)
	}
	s.plain("CBZ R4, next")
	s.plain("term:")
	row := make([]value, vectors)
	for j := range row {
		row[j] = s.at(5, 16*j)
	}
	s.plain("ADD R8, R5")
	for i := range rows {
		a := s.fresh()
		s.emit(fmt.Sprintf("VLD1R.P (R%d)(R7), [V%%d.S4]", 9+i), a)
		for j := range row {
			s.addProduct(row[j], a, sums[i*vectors+j])
		}
	}
	s.plain("SUBS $1, R4")
	s.plain("BNE term")
	s.plain("next:")
	for r, jump := range []string{"aJump", "bJump"} {
		field(jump, 4)
		s.plain("ADD R4<<2, R%d", 1+r)
	}
	s.plain("SUBS $1, R3")
	s.plain("BGT run")

	stride("cStep", 2)
	eachSum := func(visit func(sum value, bytes int)) {
		s.plain("MOVD %s, R1", s.parameter("c", ""))
		for i, sum := range sums {
			visit(sum, 16*(i%vectors))
			if (i+1)%vectors == 0 {
				s.plain("ADD R2, R1")
			}
		}
	}
	s.plain("MOVBU %s, R3", s.parameter("add", ""))
	s.plain("CBZ R3, store")
	eachSum(func(sum value, bytes int) { s.accumulate(plus, sum, s.at(1, bytes)) })
	s.plain("store:")
	eachSum(func(sum value, bytes int) { s.store(1, bytes, sum) })
	s.looping = false
	s.end()
	return name + "NEON"
}

func (s *neon) mixNear() {
	s.begin("mixNear", "func(dst, a, b []float32)")
	var signs [2]*register
	for bit, halves := range [][2]uint64{
		{0xbf8000003f800000, 0xbf8000003f800000}, {0x3f8000003f800000, 0xbf800000bf800000},
	} {
		signs[bit] = s.fresh() // −1 in the lanes that have the bit, and else 1
		s.emit(fmt.Sprintf("VMOVQ $%#x, $%#x, V%%d", halves[0], halves[1]), signs[bit])
	}
	for r, p := range []string{"dst", "a", "b"} {
		s.plain("MOVD %s, R%d", s.parameter(p, "_base"), r)
	}
	s.plain("MOVD %s, R3", s.parameter("dst", "_len"))
	s.looping = true
	s.plain("block:")
	v := make([]value, 4)
	for i := range v {
		v[i] = s.combine(times, s.at(1, 16*i), s.at(2, 16*i))
		for bit, swap := range []string{"VREV64 V%[1]d.S4, V%[2]d.S4", "VEXT $8, V%[1]d.B16, V%[1]d.B16, V%[2]d.B16"} {
			partner := s.fresh()
			s.emit(swap, s.register(v[i]), partner)
			s.addProduct(signs[bit], v[i], partner)
			v[i] = partner
		}
	}
	butterflies(maths{s}, v)
	for i := range v {
		s.store(0, 16*i, v[i])
	}
	for r := range 3 {
		s.plain("ADD $64, R%d", r)
	}
	s.plain("SUBS $16, R3")
	s.plain("BGT block")
	s.looping = false
	s.end()
}

// mixFar has the step in R0, x's end in R1, the first part's end in R2, and the parts from R3 on.
func (s *neon) mixFar(name string, radix int) {
	s.begin(name, "func(x []float32, step int)")
	s.plain("MOVD %s, R0", s.parameter("step", ""))
	s.plain("MOVD %s, R3", s.parameter("x", "_base"))
	s.plain("MOVD %s, R1", s.parameter("x", "_len"))
	s.plain("ADD R1<<2, R3, R1")
	s.looping = true
	s.plain("block:")
	for part := 1; part < radix; part++ {
		s.plain("ADD R0<<2, R%d, R%d", 2+part, 3+part)
	}
	s.plain("MOVD R4, R2")
	s.plain("vector:")
	v := make([]value, radix)
	for part := range v {
		v[part] = s.at(3+part, 0)
	}
	butterflies(maths{s}, v)
	for part := range v {
		s.store(3+part, 0, v[part])
		s.plain("ADD $16, R%d", 3+part)
	}
	s.plain("CMP R2, R3")
	s.plain("BLO vector")
	s.plain("MOVD R%d, R3", 2+radix)
	s.plain("CMP R1, R3")
	s.plain("BLO block")
	s.looping = false
	s.end()
}

// peak does two rounds at a time: four units with a latency of four need more than twelve sums.
func (s *neon) peak() {
	s.begin("peak", "func(rounds int)")
	s.plain("MOVD %s, R1", s.parameter("rounds", ""))
	sums := make([]value, 24)
	for i := range sums {
		sums[i] = s.zero()
	}
	s.plain("round:")
	for _, sum := range sums {
		s.addProduct(constant(0.001), constant(0.001), sum)
	}
	s.plain("SUBS $2, R1")
	s.plain("BGT round")
	s.end()
}
