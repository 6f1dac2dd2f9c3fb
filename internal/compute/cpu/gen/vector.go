package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is one of x86's instruction levels.
type isa struct {
	name    string
	lanes   int // float32 values in a vector
	vectors int // vectors across a tile
}

type (
	op  = operand.Op
	mem = operand.Mem
	vec = reg.VecVirtual
)

func (s isa) wide() bool { return s.lanes == 16 }
func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) vec() vec {
	if s.wide() {
		return b.ZMM()
	}
	return b.YMM()
}

func (s isa) begin(name, signature string) {
	b.TEXT(name+s.name, b.NOSPLIT, signature)
	b.Pragma("noescape")
}

func end() {
	b.VZEROUPPER()
	b.RET()
}

func base(slice string) reg.Register   { return b.Load(b.Param(slice).Base(), b.GP64()) }
func integer(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// stride loads a count of float32 values as a count of bytes.
func stride(name string) reg.Register {
	r := integer(name)
	b.SHLQ(operand.U8(2), r)
	return r
}

// scalar returns a float32 parameter in every lane.
func (s isa) scalar(name string) vec {
	p, err := b.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := s.vec()
	b.VBROADCASTSS(p.Addr, v)
	return v
}

var constants = map[uint32]mem{}

// splat returns the address of a vector with the given bits in every lane.
func splat(u uint32) mem {
	m, ok := constants[u]
	if !ok {
		m = b.GLOBL(fmt.Sprintf("c%08x", u), b.RODATA|b.NOPTR)
		for i := range 8 {
			b.DATA(8*i, operand.U64(uint64(u)<<32|uint64(u)))
		}
		constants[u] = m
	}
	return m
}

func (s isa) load(x op) vec {
	v := s.vec()
	b.VMOVUPS(x, v)
	return v
}

func (s isa) zero() vec {
	v := s.vec()
	b.VXORPS(v, v, v)
	return v
}

// apply returns x ∘ y for a three-operand instruction ∘.
func (s isa) apply(instruction func(...op), x vec, y op) vec {
	v := s.vec()
	instruction(y, x, v)
	return v
}

// reduce returns v's lanes, combined by an instruction, as the function's result.
func (s isa) reduce(instruction func(...op), v vec) {
	t := b.YMM()
	if s.wide() {
		b.VEXTRACTF64X4(operand.U8(1), v, t)
		instruction(t, v.AsY(), v.AsY())
	}
	b.VEXTRACTF128(operand.U8(1), v.AsY(), t.AsX())
	instruction(t.AsX(), v.AsX(), v.AsX())
	for _, shuffle := range []uint8{0b01001110, 0b10110001} {
		b.VPERMILPS(operand.U8(shuffle), v.AsX(), t.AsX())
		instruction(t.AsX(), v.AsX(), v.AsX())
	}
	b.VZEROUPPER()
	b.Store(v.AsX(), b.ReturnIndex(0))
	b.RET()
}

// cursor reads and writes one vector's worth of each slice in a loop.
type cursor struct {
	isa
	slices map[string]reg.Register
	index  reg.Register
	mask   op // nil while whole vectors remain
}

func (c cursor) at(slice string) mem { return mem{Base: c.slices[slice], Index: c.index, Scale: 4} }

// get reads a slice. Lanes past its end are zero.
func (c cursor) get(slice string) vec {
	v := c.vec()
	switch {
	case c.mask == nil:
		b.VMOVUPS(c.at(slice), v)
	case c.wide():
		b.VMOVUPS_Z(c.at(slice), c.mask, v)
	default:
		b.VMASKMOVPS(c.at(slice), c.mask, v)
	}
	return v
}

func (c cursor) put(slice string, v vec) {
	switch {
	case c.mask == nil:
		b.VMOVUPS(v, c.at(slice))
	case c.wide():
		b.VMOVUPS(v, c.mask, c.at(slice))
	default:
		b.VMASKMOVPS(v, c.mask, c.at(slice))
	}
}

// each emits a loop of body over the length of the first slice. The last,
// partial vector goes through the same arithmetic under a mask, so a value's
// result does not depend on its place.
func (s isa) each(slices []string, body func(cursor)) {
	c := cursor{isa: s, slices: map[string]reg.Register{}, index: b.GP64()}
	for _, name := range slices {
		c.slices[name] = base(name)
	}
	left := b.GP64()
	b.Load(b.Param(slices[0]).Len(), left)
	b.XORQ(c.index, c.index)

	b.Label("loop")
	b.CMPQ(left, operand.U8(s.lanes))
	b.JL(operand.LabelRef("tail"))
	body(c)
	b.ADDQ(operand.U8(s.lanes), c.index)
	b.SUBQ(operand.U8(s.lanes), left)
	b.JMP(operand.LabelRef("loop"))

	b.Label("tail")
	b.TESTQ(left, left)
	b.JZ(operand.LabelRef("done"))
	c.mask = s.firstLanes(left)
	body(c)
	b.Label("done")
}

var laneNumbers *mem

// firstLanes returns a mask of the first n lanes.
func (s isa) firstLanes(n reg.GPVirtual) op {
	if s.wide() {
		m := b.GP32()
		b.XORL(m, m)
		b.BTSL(n.As32(), m)
		b.DECL(m)
		b.KMOVW(m, reg.K1)
		return reg.K1
	}
	if laneNumbers == nil {
		m := b.GLOBL("laneNumbers", b.RODATA|b.NOPTR)
		for i := range 8 {
			b.DATA(4*i, operand.U32(i))
		}
		laneNumbers = &m
	}
	mask := b.YMM()
	b.VMOVQ(n, mask.AsX())
	b.VPBROADCASTD(mask.AsX(), mask)
	b.VPCMPGTD(*laneNumbers, mask, mask)
	return mask
}
