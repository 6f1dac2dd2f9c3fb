package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Neither avo nor Go's assembler knows AVX-512's bf16 instructions. Two others of the same
// form, which no routine needs, stand in while registers are allocated, and are then replaced by bytes.
var (
	addPairProducts = b.VPDPWSSD
	roundTwo        = b.VPACKSSDW

	standsFor = map[string]struct {
		name           string
		prefix, opcode byte
	}{"VPDPWSSD": {"VDPBF16PS", 2, 0x52}, "VPACKSSDW": {"VCVTNE2PS2BF16", 3, 0x72}}
)

func encodeBF16(assembly string) error {
	text, err := os.ReadFile(assembly)
	if err != nil {
		return err
	}
	standIn := regexp.MustCompile(`(VPDPWSSD|VPACKSSDW) +Z(\d+), Z(\d+), Z(\d+)`)
	return os.WriteFile(assembly, standIn.ReplaceAllFunc(text, func(line []byte) []byte {
		parts := standIn.FindStringSubmatch(string(line))
		number := func(i int) byte { n, _ := strconv.ParseUint(parts[i], 10, 5); return byte(n) }
		is, rm, v, dst := standsFor[parts[1]], number(2), number(3), number(4)
		// The EVEX prefix holds the registers' high bits inverted. The map is 0F38, and the vectors are whole.
		p0 := ^(dst>>3&1<<7|rm>>4<<6|rm>>3&1<<5|dst>>4<<4)&0xf0 | 2
		p1, p2 := ^v&15<<3|4|is.prefix, 0x40|^v>>4&1<<3
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02x62; WORD $0x%02x%02x // %s Z%d, Z%d, Z%d", p2, p1, p0,
			0xc0|dst&7<<3|rm&7, is.opcode, is.name, rm, v, dst)
	}), 0o644)
}

// listPairing emits the routines of cpu's pairing type.
func listPairing(table *bytes.Buffer, s isa) {
	fmt.Fprintf(table, "\nvar pairing%s = pairing{\n", s.name)
	list(table, []routine[isa]{{"along", along}, {"across", across}}, s, s.name)
	tiler{isa: s, kind: "pairTile", addProduct: addPairProducts}.list(table)
}

func along(s isa) {
	s.begin("along", "func(src, dst []float32)")
	s.each([]string{"src", "dst"}, func(c cursor) {
		x, at := c.get("src"), c.at("dst")
		at.Scale = 2
		b.VMOVUPS(s.apply(roundTwo, x, x).AsY(), at)
	})
	end()
}

func across(s isa) {
	order := b.GLOBL("interleaving", b.RODATA|b.NOPTR)
	for i := range s.lanes {
		b.DATA(4*i, operand.U32(i|(s.lanes+i)<<16))
	}
	s.begin("across", "func(dst, a, b []float32)")
	interleaving := s.load(order)
	s.each([]string{"dst", "a", "b"}, func(c cursor) {
		c.put("dst", s.apply(b.VPERMW, interleaving, s.apply(roundTwo, c.get("b"), c.get("a"))))
	})
	end()
}
