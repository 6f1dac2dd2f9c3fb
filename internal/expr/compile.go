package expr

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

const mostOperands = compute.MostOperands

// frame says which of a formula's extents a chain's rows, columns and passes run through. Scalar is none.
type frame struct {
	rows, cols, passes Extent
	width              int // of PerColumn
}

// frameOf chooses how a sum is taken. One over pairs of rows has three extents, of which its passes take
// one that the sum lacks, so that nothing of the size of all three is ever stored.
func frameOf(n *node, size Size) frame {
	width := n.width.columns(size.Cols)
	switch {
	case !n.over.has(PerTerm):
		return frame{n.over & PerRow, n.over & PerColumn, Scalar, width}
	case n.over != Full|PerTerm:
		return frame{n.over &^ PerTerm, PerTerm, Scalar, width}
	case n.extent == Full:
		return frame{PerRow, PerColumn, PerTerm, width}
	case n.extent.has(PerColumn):
		return frame{PerColumn, PerTerm, PerRow, width}
	}
	return frame{PerRow, PerTerm, PerColumn, width}
}

// axis returns the one that runs through an extent.
func (f frame) axis(e Extent) compute.Axis {
	switch e {
	case Scalar:
		return compute.NoAxis
	case f.rows:
		return compute.RowAxis
	case f.cols:
		return compute.ColumnAxis
	}
	return compute.PassAxis
}

// stage is one operation of a device: a product, or a chain that makes several sums.
type stage struct {
	results []*node

	frame   frame
	inputs  []*node
	program *chain.Program // nil for a product
}

// schedule returns stages that compute the targets, in order. It adds what they store to the nodes that are done.
func schedule(targets []*node, done map[*node]bool, size Size) []stage {
	// A node's round is the first in which all that it reads is ready.
	rounds := map[*node]int{}
	var roundOf func(*node) int
	roundOf = func(n *node) int {
		if n.kind == leaf || done[n] || rounds[n] > 0 {
			return rounds[n]
		}
		round := 1
		for _, below := range storedBelow(n) {
			round = max(round, 1+roundOf(below))
		}
		rounds[n] = round
		return round
	}
	for _, n := range targets {
		roundOf(n)
	}
	waiting := slices.SortedFunc(maps.Keys(rounds), func(a, b *node) int {
		return cmp.Or(cmp.Compare(rounds[a], rounds[b]), cmp.Compare(a.id, b.id))
	})

	var stages []stage
	for i, n := range waiting {
		if done[n] {
			continue
		}
		together := []*node{n}
		for _, other := range waiting[i+1:] {
			bothSums := n.kind == summed && other.kind == summed
			if bothSums && rounds[other] == rounds[n] && frameOf(other, size) == frameOf(n, size) {
				together = append(together, other)
			}
		}
		for _, result := range together {
			done[result] = true
		}
		stages = append(stages, compile(together, size)...)
	}
	return stages
}

// compile returns the stage of a product or of some sums, or several if the sums have too many operands for one.
func compile(results []*node, size Size) []stage {
	if results[0].kind != summed {
		return []stage{{results: results}}
	}
	a := assembler{stage: stage{results: results, frame: frameOf(results[0], size)}, size: size}
	a.assemble()
	if len(a.inputs)+len(results) > mostOperands {
		half := len(results) / 2
		return append(compile(results[:half], size), compile(results[half:], size)...)
	}
	return []stage{a.stage}
}

// assembler writes a stage's program.
type assembler struct {
	stage
	size      Size
	readers   map[*node]int // how many have still to read each value
	registers map[*node]int32
	free      []int32
}

func (a *assembler) assemble() {
	a.program = &chain.Program{}
	a.readers, a.registers = map[*node]int{}, map[*node]int32{}
	for _, result := range a.results {
		a.countReaders(result.args[0])
	}
	for _, n := range slices.SortedFunc(maps.Keys(a.readers), func(a, b *node) int { return a.id - b.id }) {
		if a.invariant(n) {
			a.evaluate(n)
		}
	}
	a.program.Setup = len(a.program.Code)
	for i, result := range a.results {
		terms := result.args[0]
		a.program.Code = append(a.program.Code, chain.Instruction{Op: chain.Store, A: a.evaluate(terms), B: int32(i)})
		a.release(terms)
	}
}

func (a *assembler) countReaders(n *node) {
	a.readers[n]++
	if a.readers[n] == 1 && !n.stored() {
		for _, argument := range n.arguments() {
			a.countReaders(argument)
		}
	}
}

// invariant reports whether a value is the same in every row and pass.
func (a *assembler) invariant(n *node) bool { return n.extent&(a.frame.rows|a.frame.passes) == 0 }

// evaluate returns the register that holds n, first adding the instructions that put it there.
func (a *assembler) evaluate(n *node) int32 {
	if register, done := a.registers[n]; done {
		return register
	}
	in := chain.Instruction{Op: n.op, Value: n.value}
	switch {
	case n.stored():
		in = chain.Instruction{Op: chain.Load, A: int32(len(a.inputs))}
		a.inputs = append(a.inputs, n)
	case n.kind == count:
		in.Value = float64(a.size.along(n.over, n.width.columns(a.size.Cols)))
	case n.kind == function:
		var registers [3]int32
		for i, argument := range n.arguments() {
			registers[i] = a.evaluate(argument)
		}
		in.A, in.B, in.C = registers[0], registers[1], registers[2]
	}
	in.Dst = a.take()
	a.registers[n] = in.Dst
	a.program.Code = append(a.program.Code, in)
	if n.kind == function {
		for _, argument := range n.arguments() {
			a.release(argument)
		}
	}
	return in.Dst
}

// take prefers the register that was freed last, which is likeliest to be in the cache.
func (a *assembler) take() int32 {
	if len(a.free) == 0 {
		a.program.Registers++
		return int32(a.program.Registers - 1)
	}
	register := a.free[len(a.free)-1]
	a.free = a.free[:len(a.free)-1]
	return register
}

// release notes that a value has been read. The setup's values are kept, since every row reads them.
func (a *assembler) release(n *node) {
	a.readers[n]--
	if a.readers[n] == 0 && !a.invariant(n) {
		a.free = append(a.free, a.registers[n])
	}
}
