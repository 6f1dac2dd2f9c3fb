package expr

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// Engine is as much of a device as a formula needs.
type Engine interface {
	Alloc(rows, cols int) compute.Matrix
	Chain(compute.Chain)
	Product(compute.Product)
}

// Size is that of a formula's variables.
type Size struct {
	Rows  int // the most that a call will have
	Cols  int
	Depth int // how many terms a kernel's sums have
}

// along returns the length of one extent, given that of PerColumn.
func (s Size) along(e Extent, width int) int {
	switch e {
	case PerRow:
		return s.Rows
	case PerColumn:
		return width
	case PerTerm:
		return s.Depth
	}
	return 1
}

// sides returns what the rows and the columns of a matrix of this extent run through.
func (e Extent) sides() (down, across Extent) {
	switch e {
	case Full:
		return PerRow, PerColumn
	case RowTerms, ColumnTerms:
		return e &^ PerTerm, PerTerm
	}
	return Scalar, e
}

// Wanted says which gradients Backward is to set.
type Wanted struct {
	Variables []string
	Weights   bool
}

// Bound is a formula with memory on a device. It serves one goroutine at a time, and its calls allocate nothing.
// It keeps only sums and linear maps from Forward to Backward, which computes the element-wise values again.
type Bound struct {
	// Reused promises that the weights seldom change, and LowPrecision allows the linear
	// maps the device's lower precision. They are as in [compute.Product].
	Reused, LowPrecision bool

	f                 *Formula
	d                 Engine
	size              Size // with the rows of the last Forward
	forward, backward []stage

	matrices   []compute.Matrix // by the nodes' ids
	own        []ownMatrix
	transposed []transposed
	operands   []compute.Operand
}

// ownMatrix is room for a node that is neither a leaf nor a result, at the most rows.
type ownMatrix struct {
	*node
	whole compute.Matrix
}

// transposed is a copy of a ColumnTerms variable with a row for each term, which is how a sum over the terms reads it.
type transposed struct {
	variable *node
	copy     compute.Matrix
}

var copying = &chain.Program{Code: []chain.Instruction{{Op: chain.Load}, {Op: chain.Store}}, Registers: 1}

// Bind compiles the formula for a size, and allocates what it needs on d.
func (f *Formula) Bind(d Engine, size Size, wanted Wanted) *Bound {
	var gradients []*node
	for i, n := range f.gradients {
		wants := wanted.Weights
		if i < len(f.variables) {
			wants = n != nil && slices.Contains(wanted.Variables, f.variables[i].Name)
		}
		if wants {
			gradients = append(gradients, n)
		}
	}
	b := &Bound{f: f, d: d, size: size, matrices: make([]compute.Matrix, f.nodes)}
	done := map[*node]bool{}
	b.forward = schedule([]*node{f.result}, done, size)
	b.backward = schedule(gradients, done, size)

	for _, s := range slices.Concat(b.forward, b.backward) {
		b.operands = slices.Grow(b.operands, len(s.inputs)+len(s.results))
		for _, n := range s.results {
			if n != f.result && !slices.Contains(gradients, n) {
				down, across := n.extent.sides()
				width := n.width.columns(size.Cols)
				b.own = append(b.own, ownMatrix{n, d.Alloc(size.along(down, width), size.along(across, width))})
			}
		}
	}
	for i, v := range f.variables {
		if v.Extent == ColumnTerms && f.Uses(v.Name) {
			b.transposed = append(b.transposed, transposed{f.leaves[i], d.Alloc(size.Depth, size.Cols)})
		}
	}
	return b
}

// Forward sets out to the formula's value for as many rows as out has. The inputs are in the order of the
// Spec's variables, and one that is not used may be absent. The weights are in the order of [Formula.Weights].
func (b *Bound) Forward(out compute.Matrix, inputs, weights []compute.Matrix) {
	b.size.Rows = out.Rows
	if b.f.result.extent == PerRow {
		b.size.Rows = out.Rows * out.Cols
	}
	b.set(b.f.leaves, inputs, weights)
	b.matrices[b.f.result.id] = out
	for _, m := range b.own {
		switch {
		case m.extent == PerRow:
			b.matrices[m.id] = m.whole.Columns(0, b.size.Rows)
		case m.extent.has(PerRow):
			b.matrices[m.id] = m.whole.Top(b.size.Rows)
		default:
			b.matrices[m.id] = m.whole
		}
	}
	for _, t := range b.transposed {
		operands := append(b.operands[:0],
			compute.Operand{Matrix: b.matrices[t.variable.id], Down: compute.ColumnAxis, Across: compute.RowAxis},
			compute.Operand{Matrix: t.copy, Down: compute.RowAxis, Across: compute.ColumnAxis})
		b.d.Chain(compute.Chain{
			Program: copying, Rows: b.size.Depth, Cols: b.size.Cols, Passes: 1,
			Inputs: operands[:1], Results: operands[1:],
		})
	}
	b.run(b.forward)
}

// Backward takes the gradient of the last Forward's result, and sets the wanted gradients of what the formula uses.
// The others may be absent. Forward's inputs, weights and result must be as they were.
func (b *Bound) Backward(dOut compute.Matrix, inputGrads, weightGrads []compute.Matrix) {
	b.set(b.f.gradients, inputGrads, weightGrads)
	b.matrices[b.f.seed.id] = dOut
	b.run(b.backward)
}

// set gives nodes the caller's matrices.
func (b *Bound) set(nodes []*node, forVariables, forWeights []compute.Matrix) {
	for i, m := range forVariables {
		if nodes[i] != nil {
			b.matrices[nodes[i].id] = m
		}
	}
	for i, m := range forWeights {
		b.matrices[nodes[len(b.f.variables)+i].id] = m
	}
}

func (b *Bound) run(stages []stage) {
	for i := range stages {
		s := &stages[i]
		if s.program == nil {
			b.multiply(s.results[0])
			continue
		}
		operands := b.operands[:0]
		for _, n := range s.inputs {
			operands = append(operands, b.operand(n, s.frame))
		}
		for _, n := range s.results {
			operands = append(operands, b.operand(n, s.frame))
		}
		b.d.Chain(compute.Chain{
			Program: s.program,
			Rows:    b.size.along(s.frame.rows, s.frame.width),
			Cols:    b.size.along(s.frame.cols, s.frame.width),
			Passes:  b.size.along(s.frame.passes, s.frame.width),
			Inputs:  operands[:len(s.inputs)], Results: operands[len(s.inputs):],
		})
	}
}

func (b *Bound) operand(n *node, f frame) compute.Operand {
	m := b.matrices[n.id]
	if !m.Present() {
		panic("expr: a matrix that the formula needs is absent")
	}
	down, across := n.extent.sides()
	if n.extent == PerRow && m.Rows != 1 {
		down, across = across, down
	}
	for _, t := range b.transposed {
		if t.variable == n && f.passes == PerTerm {
			m, down, across = t.copy, across, down
		}
	}
	return compute.Operand{Matrix: m, Down: f.axis(down), Across: f.axis(across)}
}

func (b *Bound) multiply(n *node) {
	p := compute.Product{
		C: b.matrices[n.id], A: b.matrices[n.args[0].id], B: b.matrices[n.args[1].id],
		TransA: n.kind == outer, TransB: n.kind == mappedBack,
		Reused: b.Reused && n.kind != outer, LowPrecision: b.LowPrecision,
	}
	if n.kind == mapped {
		p.Bias = b.matrices[n.args[2].id]
	}
	b.d.Product(p)
}
