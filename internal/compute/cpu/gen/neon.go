package main

import (
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"log"
	"slices"
	"strings"
)

// neon is arm64's machine. Avo has none, and Go's assembler knows few of NEON's
// instructions, so this allocates the vector registers and writes those as words.
type neon struct {
	assembly, declarations bytes.Buffer

	// Of the routine under way.
	offsets   map[string]int // of its parameters, and of "ret"
	prologue  []line         // makes its constants
	lines     []line
	constants map[bits]*register
	looping   bool
}

// register is a vector that will be given a number. One made outside a loop keeps it throughout.
type register struct {
	number  int
	lasting bool
}

// line is an instruction. Its text has a %d for each register. If it is a word, those are its Rd, Rn and Rm.
type line struct {
	text      string
	word      uint32
	registers []*register
}

// The encodings of the instructions, on four lanes of 32 bits.
var words = map[string]uint32{
	"fadd": 0x4E20D400, "fsub": 0x4EA0D400, "fmul": 0x6E20DC00, "fdiv": 0x6E20FC00, "fmax": 0x4E20F400,
	"fmin": 0x4EA0F400,
	"fmla": 0x4E20CC00, "fmls": 0x4EA0CC00, "fsqrt": 0x6EA1F800, "faddp": 0x6E20D400, "fmaxp": 0x6E20F400,
	"fcmgt": 0x6EA0E400, "fcmge": 0x6E20E400, "fcmeq": 0x4E20E400,
	"and": 0x4E201C00, "bic": 0x4E601C00, "eor": 0x6E201C00, "bit": 0x6EA01C00, "add": 0x4EA08400,
}

var neonOperators = map[operator]string{
	plus: "fadd", minus: "fsub", times: "fmul", over: "fdiv", greater: "fmax", lesser: "fmin", and: "and", xor: "eor",
	plusInt: "add",
}

func (s *neon) fresh() *register { return &register{number: -1, lasting: !s.looping} }

// emit adds an instruction that Go's assembler knows.
func (s *neon) emit(text string, registers ...*register) {
	s.lines = append(s.lines, line{text: text, registers: registers})
}

func (s *neon) plain(format string, args ...any) { s.emit(fmt.Sprintf(format, args...)) }

func (s *neon) word(name string, operands ...value) {
	l := line{text: name + strings.Repeat(" v%d,", len(operands)), word: words[name]}
	for _, o := range operands {
		l.registers = append(l.registers, s.register(o))
	}
	s.lines = append(s.lines, l)
}

// mostConstants are kept in registers throughout a routine. Any more are made where they are used.
const mostConstants = 22

func (s *neon) register(y value) *register {
	c, ok := y.(bits)
	if !ok {
		return y.(*register)
	}
	if s.constants[c] == nil && len(s.constants) == mostConstants {
		v := s.fresh()
		s.plain("MOVD $%#x, R0", uint32(c))
		s.emit("VDUP R0, V%d.S4", v)
		return v
	}
	if s.constants[c] == nil {
		s.constants[c] = &register{number: -1, lasting: true}
		s.prologue = append(s.prologue, line{text: fmt.Sprintf("MOVD $%#x, R0", uint32(c))},
			line{text: "VDUP R0, V%d.S4", registers: []*register{s.constants[c]}})
	}
	return s.constants[c]
}

func (s *neon) begin(name, signature string) {
	parsed, err := types.Eval(token.NewFileSet(), nil, 0, signature)
	if err != nil {
		log.Fatal(err)
	}
	sizes, function, at := types.SizesFor("gc", "arm64"), parsed.Type.(*types.Signature), 0
	s.offsets, s.constants, s.prologue, s.lines = map[string]int{}, map[bits]*register{}, nil, nil
	for p := range function.Params().Variables() {
		align := int(sizes.Alignof(p.Type()))
		s.offsets[p.Name()] = (at + align - 1) / align * align
		at = s.offsets[p.Name()] + int(sizes.Sizeof(p.Type()))
	}
	if function.Results().Len() > 0 {
		s.offsets["ret"] = (at + 7) &^ 7
		at = s.offsets["ret"] + 4
	}
	fmt.Fprintf(&s.declarations, "\n//go:noescape\nfunc %sNEON%s\n", name, strings.TrimPrefix(signature, "func"))
	fmt.Fprintf(&s.assembly, "\nTEXT ·%sNEON(SB), NOSPLIT, $0-%d\n", name, at)
}

// parameter returns the address of one, or with a suffix that of a slice's part.
func (s *neon) parameter(name, suffix string) string {
	return fmt.Sprintf("%s%s+%d(FP)", name, suffix, s.offsets[name]+map[string]int{"_len": 8}[suffix])
}

// end numbers the registers, each being free again after its last use, and writes the routine.
func (s *neon) end() {
	s.emit("RET")
	all, last := slices.Concat(s.prologue, s.lines), map[*register]int{}
	for i, l := range all {
		for _, r := range l.registers {
			last[r] = i
			if r.lasting {
				last[r] = len(all)
			}
		}
	}
	var holder [32]*register
	for i, l := range all {
		var numbers []any
		for field, r := range l.registers {
			if r.number < 0 {
				r.number = slices.IndexFunc(holder[:], func(h *register) bool { return h == nil || last[h] < i })
				if r.number < 0 {
					log.Fatal("NEON has too few registers")
				}
				holder[r.number] = r
			}
			numbers = append(numbers, r.number)
			if l.word != 0 {
				l.word |= uint32(r.number) << []int{0, 5, 16}[field]
			}
		}
		switch text := fmt.Sprintf(l.text, numbers...); {
		case l.word != 0:
			fmt.Fprintf(&s.assembly, "\tWORD $0x%08x // %s\n", l.word, strings.TrimSuffix(text, ","))
		case strings.HasSuffix(text, ":"):
			fmt.Fprintf(&s.assembly, "\n%s\n", text)
		default:
			fmt.Fprintf(&s.assembly, "\t%s\n", text)
		}
	}
}

func (s *neon) scalar(name string) value {
	v := s.fresh()
	s.emit("FMOVS "+s.parameter(name, "")+", F%d", v)
	s.emit("VDUP V%d.S[0], V%d.S4", v, v)
	return v
}

// neonLanes moves whole vectors, or single values. R1 counts the bytes done, and the slices are from R3 on.
type neonLanes struct {
	*neon
	move   string
	slices []string
}

func (c neonLanes) address(slice string) {
	c.plain("ADD R1, R%d, R0", 3+slices.Index(c.slices, slice))
}

func (c neonLanes) get(slice string) value {
	v := c.fresh()
	c.address(slice)
	c.emit(c.move+" (R0), F%d", v)
	return v
}

func (c neonLanes) put(slice string, v value) {
	c.address(slice)
	c.emit(c.move+" F%d, (R0)", c.register(v))
}

// NEON has no masks, so the last few values go through the same arithmetic one at a time.
func (s *neon) each(names []string, body func(lanes)) {
	for i, name := range names {
		s.plain("MOVD %s, R%d", s.parameter(name, "_base"), 3+i)
	}
	s.plain("MOVD %s, R2", s.parameter(names[0], "_len"))
	s.plain("MOVD ZR, R1")
	s.looping = true
	for _, width := range []int{4, 1} {
		s.plain("by%d:", width)
		s.plain("CMP $%d, R2", width)
		s.plain("BLT after%d", width)
		body(neonLanes{s, map[int]string{4: "FMOVQ", 1: "FMOVS"}[width], names})
		s.plain("ADD $%d, R1", 4*width)
		s.plain("SUB $%d, R2", width)
		s.plain("B by%d", width)
		s.plain("after%d:", width)
	}
	s.looping = false
}

func (s *neon) reduce(o operator, v value) {
	s.word(neonOperators[o]+"p", v, v, v)
	s.word(neonOperators[o]+"p", v, v, v)
	s.emit("FMOVS F%d, "+s.parameter("ret", ""), s.register(v))
	s.end()
}

func (s *neon) zero() value {
	v := s.fresh()
	s.emit("VMOVI $0, V%d.B16", v)
	return v
}

func (s *neon) load(y value) value {
	v := s.fresh()
	s.emit("VMOV V%d.B16, V%d.B16", s.register(y), v)
	return v
}

func (s *neon) result(name string, x, y value) value {
	v := s.fresh()
	s.word(name, v, x, y)
	return v
}

func (s *neon) combine(o operator, x, y value) value  { return s.result(neonOperators[o], x, y) }
func (s *neon) accumulate(o operator, total, x value) { s.word(neonOperators[o], total, total, x) }
func (s *neon) addProduct(y, x, sum value)            { s.word("fmla", sum, x, y) }
func (s *neon) subProduct(y, x, sum value)            { s.word("fmls", sum, x, y) }
func (s *neon) root(x value)                          { s.word("fsqrt", x, x) }

func (s *neon) positive(x value) value {
	return s.result("and", s.result("fcmgt", x, constant(0)), constant(1))
}

func (s *neon) timesPlus(p, x, c value) value {
	sum := s.load(c)
	s.addProduct(p, x, sum)
	return sum
}

func (s *neon) shift(x value, by uint8) {
	s.emit(fmt.Sprintf("VSHL $%d, V%%d.S4, V%%d.S4", by), s.register(x), s.register(x))
}

func (s *neon) shiftRight(x value, by uint8) {
	s.emit(fmt.Sprintf("VUSHR $%d, V%%d.S4, V%%d.S4", by), s.register(x), s.register(x))
}

// NEON's comparisons ask whether the first is greater.
func (s *neon) compare(r relation, x, y value) value {
	return s.result(map[relation]string{below: "fcmgt", notAbove: "fcmge", same: "fcmeq"}[r], y, x)
}

func (s *neon) takeLarger(best, which, x, label value) {
	won := s.result("bic", s.result("fcmeq", best, best), s.result("fcmge", best, x))
	s.word("bit", best, x, won)
	s.word("bit", which, label, won)
}
