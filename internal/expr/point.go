package expr

import "github.com/hybridnet-go/lab/internal/compute"

// Point evaluates a kernel or a loss at one row and one column, in float64. The caller
// writes into its slices, and does not replace them. It serves one goroutine at a time.
type Point struct {
	Inputs  [][]float64 // each variable has one value, or one for each term
	Weights []float64   // as they are stored; they begin at their starts

	bound           *Bound
	out             compute.Matrix
	inputs, weights []compute.Matrix
}

func asRow(values []float64) compute.Matrix { return Wrap(1, len(values), len(values), values) }

// Point returns a new one, whose sums over terms have so many.
func (f *Formula) Point(depth int) *Point {
	p := &Point{
		Weights: make([]float64, len(f.weights)), out: asRow([]float64{0}),
		bound: f.Bind(Host(), Size{Rows: 1, Cols: 1, Depth: depth}, Wanted{}),
	}
	for i, v := range f.variables {
		n := 1
		if v.Extent.has(PerTerm) {
			n = depth
		}
		p.Inputs = append(p.Inputs, make([]float64, n))
		p.inputs = append(p.inputs, asRow(p.Inputs[i]))
	}
	for i, w := range f.weights {
		p.Weights[i] = w.Start
		p.weights = append(p.weights, asRow(p.Weights[i:i+1]))
	}
	return p
}

// Value returns the formula's.
func (p *Point) Value() float64 {
	p.bound.Forward(p.out, p.inputs, p.weights)
	return valuesOf(p.out)[0]
}
