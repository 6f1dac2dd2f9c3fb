// Package expr is the language of formulas: it reads one, differentiates it, and runs it on a device.
//
// A formula is a few Go statements, of which the last is its value:
//
//	m := mean(x); g*(x - m)/sqrt(mean(pow(x - m, 2)) + 1e-5)
//
// [Parse] makes a graph of it, in which equal parts are one node, and adds the nodes of its gradients by
// the rules in functions.go. [Formula.Bind] cuts that graph at its sums and linear maps. What lies between
// two cuts is one [compute.Chain], whose values never reach memory. The same chains run in float64 on [Host].
package expr

import (
	"fmt"
	"slices"
)

// The limits of a formula.
const (
	MostBytes   = 4096
	MostDepth   = 40 // of brackets, calls and signs within each other
	MostWeights = 48
	MostSums    = 32      // sums, means and linear maps together
	MostUnits   = 1 << 20 // of a linear map
)

// Extent says what a value varies with, and so the shape of its matrix.
type Extent uint8

// The extents. The terms are the columns of the two sets of rows that a kernel compares.
const (
	Scalar    Extent = 0 // 1 × 1
	PerRow    Extent = 1 // 1 × rows, or rows × 1
	PerColumn Extent = 2 // 1 × columns
	PerTerm   Extent = 4 // 1 × depth

	Full        = PerRow | PerColumn  // rows × columns
	RowTerms    = PerRow | PerTerm    // rows × depth
	ColumnTerms = PerColumn | PerTerm // columns × depth
)

func (e Extent) has(other Extent) bool { return e&other == other }

// Kind is what a formula is for.
type Kind int

// The kinds.
const (
	// Layer has a weight for each column, and may have linear maps. It is Full, or else PerRow and one column wide.
	Layer Kind = iota
	// Kernel is Full, with a column for each landmark. Its sums are over the terms.
	Kernel
	// Loss is PerRow. If it would vary with the column, it is the mean over the row.
	Loss
)

// Variable is an input of a formula.
type Variable struct {
	Name   string
	Extent Extent
}

// Spec says which names a formula may use. A Layer or a Loss must use its first variable.
type Spec struct {
	Kind        Kind
	Variables   []Variable
	Definitions map[string]string  // further names, as formulas in the variables
	Weights     map[string]float64 // with their starts

	// Width is how many columns a Layer's variables have. With 0 the formula can be checked but not bound.
	Width int
}

// Weight is a matrix that a formula learns. Fixed weights are constants, and have none.
type Weight struct {
	Name       string
	Rows, Cols int
	Positive   bool    // it is stored as its logarithm
	Start      float64 // as it is stored
	Limit      float64 // if not 0, this is a linear map's matrix, which starts as draws between −Limit and Limit
}

// Error is a mistake in a formula. Its Line is 0 if the mistake has no place in the text.
type Error struct {
	Line, Column int // from 1, in characters
	Message      string
}

func (e *Error) Error() string {
	switch e.Line {
	case 0:
		return e.Message
	case 1:
		return fmt.Sprintf("at character %d: %s", e.Column, e.Message)
	}
	return fmt.Sprintf("at line %d, character %d: %s", e.Line, e.Column, e.Message)
}

// Formula is a formula with its gradients. It never changes, so goroutines may share it.
type Formula struct {
	variables []Variable
	weights   []Weight
	width     int
	nodes     int // how many there are

	// The leaves are the variables and then the weights. An unused variable has no gradient.
	leaves, gradients []*node
	result, seed      *node // the seed stands for the result's gradient
}

// Parse reads a formula and differentiates it. Its error is an [*Error].
func Parse(text string, spec Spec) (f *Formula, err error) {
	defer func() {
		switch mistake := recover().(type) {
		case nil:
		case *Error:
			f, err = nil, mistake
		default:
			panic(mistake)
		}
	}()
	r := newReader(text, spec)
	f = r.formula()
	r.differentiate(f)
	f.nodes = len(r.nodes)
	for _, n := range r.nodes {
		if n.kind == summed && len(storedBelow(n)) >= mostOperands {
			return nil, &Error{Message: "the formula has too many sums and weights in one expression; make two of it"}
		}
	}
	return f, nil
}

// Uses reports whether the formula reads a variable, itself or through a definition.
func (f *Formula) Uses(variable string) bool {
	i := f.index(variable)
	return i >= 0 && f.gradients[i] != nil
}

func (f *Formula) index(variable string) int {
	return slices.IndexFunc(f.variables, func(v Variable) bool { return v.Name == variable })
}

// Weights lists the named weights in the order of their names, and then each linear map's matrix and bias.
func (f *Formula) Weights() []Weight { return slices.Clone(f.weights) }

// Outputs returns how many columns a Layer's result has.
func (f *Formula) Outputs() int {
	if !f.result.extent.has(PerColumn) {
		return 1
	}
	return f.result.width.columns(f.width)
}
