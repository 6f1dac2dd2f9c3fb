package kernels

import (
	"cmp"
	"math"
)

// Sum adds kernels. It models a sum of independent functions, such as a trend and a season.
// A term's tensors have its number before their names, as in "1.log gamma".
type Sum []Kernel

// Eval returns k(x, y).
func (k Sum) Eval(x, y []float64) (sum float64) {
	for _, term := range k {
		sum += term.Eval(x, y)
	}
	return sum
}

// Product multiplies kernels: two rows are alike only if every factor finds them so.
// A factor's tensors have its number before their names.
type Product []Kernel

// Eval returns k(x, y).
func (k Product) Eval(x, y []float64) float64 {
	product := 1.0
	for _, factor := range k {
		product *= factor.Eval(x, y)
	}
	return product
}

// Amplitude is a positive constant that is learned, as the tensor "log amplitude".
// In a [Product] it is the variance of the other factors, and in a [Sum] that of an offset.
type Amplitude struct {
	Value float64 // its start; default 1
}

// Eval returns the Value.
func (k Amplitude) Eval(_, _ []float64) float64 { return cmp.Or(k.Value, 1) }

// Columns gives a kernel only some of the inputs, and can give them in the data's own units.
// With neither Names nor Indices it takes them all.
//
// Names and OwnUnits need the data's own columns, so they are for a net's first layer, or a head with no layers
// below it. Fitting turns them into Indices and Scales, which the model shows.
type Columns struct {
	Kernel Kernel

	// Names are those of a table's columns. A category stands for all its levels.
	Names []string
	// Indices are those of the kernel's inputs, from 0. A category has an input for each level.
	Indices []int

	// OwnUnits undoes the scaling of the columns, so that the kernel's γ and weights are in their units, and a
	// date's in seconds. Each is still measured from its training mean. Its tails are not drawn in.
	OwnUnits bool
	// Scales, if not nil, multiply the chosen inputs.
	Scales []float64
}

// Eval returns k(x, y), or NaN if there are Names that have not been turned into Indices.
func (k Columns) Eval(x, y []float64) float64 {
	if len(k.Names) > 0 && len(k.Indices) == 0 {
		return math.NaN()
	}
	return k.Kernel.Eval(k.choose(x), k.choose(y))
}

func (k Columns) choose(row []float64) (chosen []float64) {
	if len(k.Indices) == 0 {
		chosen = append(chosen, row...)
	}
	for _, i := range k.Indices {
		chosen = append(chosen, row[i])
	}
	for i, scale := range k.Scales {
		chosen[i] *= scale
	}
	return chosen
}
