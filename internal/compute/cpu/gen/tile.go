package main

import (
	"bytes"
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

// tiler emits the product's inner loop for a tile of rows × vectors.
type tiler struct {
	isa
	kind          string
	addProduct    func(...op)
	rows, vectors int

	w, rowStep, next, nextStep reg.Register
	sums                       []vec
}

func (t *tiler) field(name string) reg.Register {
	r := b.GP64()
	b.MOVQ(mem{Base: t.w, Disp: 8 * slices.Index(walk, name)}, r)
	return r
}

func (t *tiler) stride(name string) reg.Register {
	r := t.field(name)
	b.SHLQ(operand.U8(2), r)
	return r
}

// spill keeps a value on the stack, when there is no register to spare.
func spill(r reg.Register) mem {
	m := b.AllocLocal(8)
	b.MOVQ(r, m)
	return m
}

// eachSum visits the places in c of the tile's vectors.
func (t *tiler) eachSum(visit func(i int, at mem)) {
	c, step := integer("c"), t.stride("cStep")
	for i := range t.rows * t.vectors {
		if i > 0 && i%t.vectors == 0 {
			b.ADDQ(step, c)
		}
		visit(i, mem{Base: c, Disp: t.bytes() * (i % t.vectors)})
	}
}

// emit surrounds the loops that make the sums, and returns the routine's name.
func (t *tiler) emit(name, signature string, loops func()) string {
	t.begin(name, signature)
	t.w = integer("w")
	t.eachSum(func(_ int, at mem) {
		if at.Disp%64 == 0 {
			b.PREFETCHT0(at)
		}
	})
	t.rowStep, t.next, t.nextStep = t.stride("rowStep"), t.stride("ahead"), t.stride("aheadStep")
	b.ADDQ(integer("b"), t.next)
	for range t.rows * t.vectors {
		t.sums = append(t.sums, t.zero())
	}
	loops()
	add := b.Load(b.Param("add"), b.GP8())
	b.TESTB(add, add)
	b.JZ(operand.LabelRef("store"))
	t.eachSum(func(i int, at mem) { b.VADDPS(at, t.sums[i], t.sums[i]) })
	b.Label("store")
	t.eachSum(func(i int, at mem) { b.VMOVUPS(t.sums[i], at) })
	end()
	return name + t.name
}

// lower returns the address of A's row 3. An address reaches three rows, so rows 3 to 5 need their own.
func (t *tiler) lower(upper reg.Register) reg.Register {
	lower := b.GP64()
	if t.rows > 3 {
		b.LEAQ(mem{Base: upper, Index: t.rowStep, Scale: 2}, lower)
		b.ADDQ(t.rowStep, lower)
	}
	return lower
}

// term adds one to each sum.
func (t *tiler) term(upper, lower, panel reg.Register) {
	row := make([]vec, t.vectors)
	for j := range row {
		row[j] = t.load(mem{Base: panel, Disp: j * t.bytes()})
	}
	for i := range t.rows {
		at := mem{Base: []reg.Register{upper, lower}[i/3]}
		if i%3 > 0 {
			at.Index, at.Scale = t.rowStep, uint8(i%3)
		}
		a := t.vec()
		b.VBROADCASTSS(at, a)
		for j := range row {
			t.addProduct(row[j], a, t.sums[i*t.vectors+j])
		}
	}
}

// repeat emits a loop of k steps.
func (t *tiler) repeat(step func()) {
	k := t.field("k")
	for _, unroll := range []int{4, 1} {
		loop, after := fmt.Sprint("by", unroll), fmt.Sprint("after", unroll)
		b.CMPQ(k, operand.U8(unroll))
		b.JL(operand.LabelRef(after))
		b.Label(loop)
		for range unroll {
			step()
		}
		if unroll > 1 {
			b.PREFETCHT1(mem{Base: t.next})
			b.PREFETCHT1(mem{Base: t.next, Index: t.nextStep, Scale: 1})
			b.LEAQ(mem{Base: t.next, Index: t.nextStep, Scale: 2}, t.next)
		}
		b.SUBQ(operand.U8(unroll), k)
		b.CMPQ(k, operand.U8(unroll))
		b.JGE(operand.LabelRef(loop))
		b.Label(after)
	}
}

// whole emits package cpu's tile.
func (t tiler) whole(rows, vectors int) string {
	t.rows, t.vectors = rows, vectors
	return t.emit(fmt.Sprintf("%s%dx%d", t.kind, rows, vectors), tileSignature, func() {
		runs := spill(t.field("runs"))
		aRun, bRun, colStep, bStep := integer("a"), integer("b"), t.stride("colStep"), t.stride("bStep")
		b.Label("run")
		upper, panel := b.GP64(), b.GP64()
		b.MOVQ(aRun, upper)
		b.MOVQ(bRun, panel)
		lower := t.lower(upper)
		t.repeat(func() {
			t.term(upper, lower, panel)
			b.ADDQ(bStep, panel)
			b.ADDQ(colStep, upper)
			if rows > 3 {
				b.ADDQ(colStep, lower)
			}
		})
		b.LEAQ(mem{Base: aRun, Index: t.field("aJump"), Scale: 4}, aRun)
		b.LEAQ(mem{Base: bRun, Index: t.field("bJump"), Scale: 4}, bRun)
		b.DECQ(runs)
		b.JG(operand.LabelRef("run"))
	})
}

// picking emits package cpu's picker.
func (t tiler) picking(rows int) string {
	t.rows, t.vectors = rows, t.isa.vectors
	return t.emit(fmt.Sprintf("%s%dPicking", t.kind, rows),
		strings.Replace(tileSignature, "add bool", "terms *uint8, add bool", 1), func() {
			colStep, bStep := spill(t.stride("colStep")), spill(t.stride("bStep"))
			a, first, terms := integer("a"), integer("b"), integer("terms")
			aLower := t.lower(a)
			t.repeat(func() {
				upper, lower, panel := b.GP64(), b.GP64(), b.GP64()
				b.MOVBQZX(mem{Base: terms}, upper)
				b.INCQ(terms)
				b.MOVQ(upper, panel)
				b.IMULQ(bStep, panel)
				b.ADDQ(first, panel)
				b.IMULQ(colStep, upper)
				if rows > 3 {
					b.LEAQ(mem{Base: aLower, Index: upper, Scale: 1}, lower)
				}
				b.ADDQ(a, upper)
				t.term(upper, lower, panel)
			})
		})
}

// list emits the tiles as a field of a level or a pairing, and ends that.
func (t tiler) list(table *bytes.Buffer) {
	listTiles(table, t.isa.vectors, t.whole)
	table.WriteString("pickers: [tileRows]picker{")
	for rows := 1; rows <= tileRows; rows++ {
		table.WriteString(t.picking(rows) + ", ")
	}
	table.WriteString("},\n},\n}\n")
}
