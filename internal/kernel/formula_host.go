package kernel

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/expr"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// formulaHost computes a formula in float64.
type formulaHost struct {
	formula *expr.Formula
	cpu     *cpu.Device
	inputs  int

	// The weights: those that have a value for each input, one after another, and the others.
	vectors, scalars []float64
	vectorNames      []string
}

// pairSums are the variables that are sums over the inputs.
var pairSums = []struct {
	name string
	at   int
	sum  cpu.Sum
}{{"dot", atDot, cpu.InnerProduct}, {"r2", atDistance, cpu.SquaredDistance}}

func wrap(m *mat.Dense) compute.Matrix {
	raw := m.RawMatrix()
	return expr.Wrap(raw.Rows, raw.Cols, raw.Stride, raw.Data)
}

// wrapEach returns a matrix of one row for each run of so many values.
func wrapEach(values []float64, size int) (rows []compute.Matrix) {
	for row := range slices.Chunk(values, size) {
		rows = append(rows, expr.Wrap(1, size, size, row))
	}
	return rows
}

// forward returns the formula, bound to x and y, after it has set k to its values. The panels are y's.
func (h formulaHost) forward(k, x, y *mat.Dense, panels *cpu.Panels, wanted expr.Wanted) *expr.Bound {
	variables := []compute.Matrix{atX: wrap(x), atY: wrap(y), atDistance: {}}
	for _, s := range pairSums {
		if h.formula.Uses(s.name) {
			variables[s.at] = wrap(panels.Sums(s.sum, x, nil))
		}
	}
	rows, cols := k.Dims()
	bound := h.formula.Bind(expr.Host(), expr.Size{Rows: rows, Cols: cols, Depth: h.inputs}, wanted)
	bound.Forward(wrap(k), append(variables, wrapEach(h.vectors, h.inputs)...), wrapEach(h.scalars, 1))
	return bound
}

func (h formulaHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	const block = 256 // rows, which bounds the memory of the sums
	panels, cols := h.cpu.Panels(y), y.RawMatrix().Rows
	return func(x *mat.Dense) *mat.Dense {
		k := mat.NewDense(x.RawMatrix().Rows, cols, nil)
		_ = cores.Rows(x.RawMatrix().Rows, cols*h.inputs, func(first, last int) error { // the work cannot fail
			for lo := first; lo < last; lo += block {
				hi := min(lo+block, last)
				h.forward(linalg.Rows(k, lo, hi), linalg.Rows(x, lo, hi), y, panels, expr.Wanted{})
			}
			return nil
		})
		return k
	}
}

func (h formulaHost) Diagonal(dst []float64, x *mat.Dense) {
	p := h.formula.Point(h.inputs)
	copy(p.Weights, h.scalars)
	for i, vector := range p.Inputs[atDistance+1:] {
		copy(vector, h.vectors[i*h.inputs:])
	}
	for i := range dst {
		dst[i] = valueAt(p, x.RawRowView(i), x.RawRowView(i))
	}
}

// valueAt returns a formula's value for one pair of rows.
func valueAt(p *expr.Point, x, y []float64) float64 {
	copy(p.Inputs[atX], x)
	copy(p.Inputs[atY], y)
	p.Inputs[atDot][0] = floats.Dot(x, y)
	p.Inputs[atDistance][0] = SquaredDistance(x, y)
	return p.Value()
}

func (h formulaHost) Backward(sum Gradient, g, x, y *mat.Dense) {
	wanted := expr.Wanted{Weights: true, Variables: h.vectorNames}
	if sum.X != nil || sum.Y != nil {
		wanted.Variables = append([]string{"x", "y", "dot", "r2"}, h.vectorNames...)
	}
	bound := h.forward(zerosLike(g), x, y, h.cpu.Panels(y), wanted)

	dx, dy, dw := zerosLike(x), zerosLike(y), make([]float64, len(sum.Weights))
	grads := []compute.Matrix{atX: wrap(dx), atY: wrap(dy), atDistance: {}}
	sumGrads := map[cpu.Sum]*mat.Dense{}
	for _, s := range pairSums {
		if h.formula.Uses(s.name) && slices.Contains(wanted.Variables, s.name) {
			sumGrads[s.sum] = zerosLike(g)
			grads[s.at] = wrap(sumGrads[s.sum])
		}
	}
	vectors := len(h.vectors)
	bound.Backward(wrap(g), append(grads, wrapEach(dw[:vectors], h.inputs)...), wrapEach(dw[vectors:], 1))

	floats.Add(sum.Weights, dw)
	if sum.X != nil {
		sum.X.Add(sum.X, dx)
	}
	if sum.Y != nil {
		sum.Y.Add(sum.Y, dy)
	}
	for _, s := range pairSums {
		if sumGrads[s.sum] != nil {
			addSumGradient(sum, s.sum, sumGrads[s.sum], x, y)
		}
	}
}
