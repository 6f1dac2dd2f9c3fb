package expr

import "github.com/hybridnet-go/lab/internal/compute"

// Point evaluates a kernel or a loss at one row and one column, in float64. The caller
// writes into its slices, and does not replace them. It serves one goroutine at a time.
type Point struct {
	// Each variable has one value, or one for each term.
	Inputs, InputGrads [][]float64
	// The weights are as they are stored, and begin at their starts.
	Weights, WeightGrads []float64

	bound                   *Bound
	out, one                compute.Matrix
	inputs, weights         []compute.Matrix
	inputGrads, weightGrads []compute.Matrix
}

// Point returns a new one, whose sums over terms have so many.
func (f *Formula) Point(depth int) *Point {
	row := func(values []float64) compute.Matrix { return Wrap(1, len(values), len(values), values) }
	p := &Point{
		Weights: make([]float64, len(f.weights)), WeightGrads: make([]float64, len(f.weights)),
		out: row([]float64{0}), one: row([]float64{1}),
	}
	wanted := Wanted{Weights: true}
	for i, v := range f.variables {
		n := 1
		if v.Extent.has(PerTerm) {
			n = depth
		}
		p.Inputs = append(p.Inputs, make([]float64, n))
		p.InputGrads = append(p.InputGrads, make([]float64, n))
		p.inputs = append(p.inputs, row(p.Inputs[i]))
		p.inputGrads = append(p.inputGrads, row(p.InputGrads[i]))
		wanted.Variables = append(wanted.Variables, v.Name)
	}
	for i, w := range f.weights {
		p.Weights[i] = w.Start
		p.weights = append(p.weights, row(p.Weights[i:i+1]))
		p.weightGrads = append(p.weightGrads, row(p.WeightGrads[i:i+1]))
	}
	p.bound = f.Bind(Host(), Size{Rows: 1, Cols: 1, Depth: depth}, wanted)
	return p
}

// Value returns the formula's.
func (p *Point) Value() float64 {
	p.bound.Forward(p.out, p.inputs, p.weights)
	return valuesOf(p.out)[0]
}

// Slopes is Value that also sets InputGrads and WeightGrads.
func (p *Point) Slopes() float64 {
	value := p.Value()
	p.bound.Backward(p.one, p.inputGrads, p.weightGrads)
	return value
}
