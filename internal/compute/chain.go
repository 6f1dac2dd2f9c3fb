package compute

import "github.com/hybridnet-go/lab/internal/compute/chain"

// Chain runs a program for each of Rows × Cols elements, in each of several passes.
//
// An input is repeated along the axes that it does not follow, and a result is the sum of its
// terms along those. So one operation can map a matrix, sum its rows and sum its columns, and
// with passes it can sum over all pairs of two matrices' rows. No result follows the passes,
// or overlaps another operand. A result under 2⁻⁶⁰ in size may be 0.
type Chain struct {
	Program         *chain.Program
	Rows, Cols      int
	Passes          int // at least 1
	Inputs, Results []Operand
}

// MostOperands bounds a Chain's inputs and results together.
const MostOperands = 128

// Axis is one of a Chain's three counters.
type Axis uint8

// The axes.
const (
	NoAxis Axis = iota
	RowAxis
	ColumnAxis
	PassAxis
)

// Operand is a matrix, with the axes that its rows and its columns follow. Where it follows none it has just one.
type Operand struct {
	Matrix
	Down, Across Axis
}

// Follows reports whether the operand's element changes along an axis.
func (o *Operand) Follows(a Axis) bool { return o.Down == a || o.Across == a }

// Steps are how many elements an operand moves on by along each axis.
type Steps struct{ Row, Column, Pass int }

// Steps returns those of an operand, and panics unless its shape suits the chain.
func (c *Chain) Steps(o *Operand) Steps {
	sizes := [...]int{NoAxis: 1, RowAxis: c.Rows, ColumnAxis: c.Cols, PassAxis: c.Passes}
	o.MustBe(sizes[o.Down], sizes[o.Across])
	var steps [len(sizes)]int
	steps[o.Down] += o.Stride
	steps[o.Across]++
	return Steps{steps[RowAxis], steps[ColumnAxis], steps[PassAxis]}
}

// MustBeValid panics unless the chain keeps to the rules above.
func (c *Chain) MustBeValid() {
	if c.Passes < 1 || len(c.Inputs)+len(c.Results) > MostOperands {
		panic("compute: a chain has no passes, or too many operands")
	}
	for i := range c.Results {
		if c.Results[i].Follows(PassAxis) {
			panic("compute: a chain's result follows the passes")
		}
	}
}
