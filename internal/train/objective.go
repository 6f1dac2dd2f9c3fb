package train

import (
	"maps"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/expr"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// An objective is a row's loss, written as a formula. It runs on a device in training, and in float64 for scores.
type objective struct {
	text string
	// outputs name the equal parts of a row of outputs. The targets, y, are as wide as one part.
	outputs []string
	width   int
	// constants have a value for each column of a part, and definitions are further names.
	constants   map[string][]float64
	definitions map[string]string
}

func (o objective) constantNames() []string { return slices.Sorted(maps.Keys(o.constants)) }

// parse reads the formula. Its variables are the outputs, y and the constants, in that order.
func (o objective) parse() (*expr.Formula, error) {
	spec := expr.Spec{Kind: expr.Loss, Definitions: o.definitions}
	for _, name := range append(slices.Clip(o.outputs), "y") {
		spec.Variables = append(spec.Variables, expr.Variable{Name: name, Extent: expr.Full})
	}
	for _, name := range o.constantNames() {
		spec.Variables = append(spec.Variables, expr.Variable{Name: name, Extent: expr.PerColumn})
	}
	return expr.Parse(o.text, spec)
}

// bind compiles a formula that has been checked.
func (o objective) bind(e expr.Engine, rows int, wanted expr.Wanted) *expr.Bound {
	f, err := o.parse()
	if err != nil {
		panic(err)
	}
	return f.Bind(e, expr.Size{Rows: rows, Cols: o.width}, wanted)
}

// split sets the first of parts to those of a matrix of outputs, or of their gradient.
func (o objective) split(parts []compute.Matrix, m compute.Matrix) {
	for i := range o.outputs {
		parts[i] = m.Columns(i*o.width, (i+1)*o.width)
	}
}

// loss prepares the loss of batches. If the targets are classes, it counts the right answers too.
func (o objective) loss(d compute.Device, batch int, classes bool) Loss {
	bound := o.bind(d, batch, expr.Wanted{Variables: o.outputs})
	inputs, grads := make([]compute.Matrix, len(o.outputs)+1), make([]compute.Matrix, len(o.outputs))
	for _, name := range o.constantNames() {
		values := make([]float32, o.width)
		linalg.Convert(values, o.constants[name])
		inputs = append(inputs, compute.Upload(d, 1, o.width, values))
	}
	losses, shares, totals := d.Alloc(1, batch), d.Alloc(1, batch), d.Alloc(1, 2)

	return func(b Batch) {
		rows := b.Outputs.Rows
		each := b.Each
		if !each.Present() {
			each = losses.Columns(0, rows)
		}
		o.split(inputs, b.Outputs)
		inputs[len(o.outputs)] = b.Targets
		bound.Forward(each, inputs, nil)
		if b.Grad.Present() {
			o.split(grads, b.Grad)
			d.Fill(shares, 1/float32(rows))
			bound.Backward(shares.Columns(0, rows), grads, nil)
		}
		if !b.Totals.Present() {
			return
		}
		// The device's own loss keeps the outputs and counts the right answers. Its sum is then replaced.
		keeping := compute.Loss{Squared: true, Outputs: b.Outputs, Targets: b.Outputs, History: b.History, Totals: totals}
		if classes {
			keeping.Squared, keeping.Targets = false, b.Targets
		}
		d.Fill(totals, 0)
		d.Loss(keeping)
		d.DotRows(totals.Columns(0, 1), each, compute.Matrix{})
		d.Add(b.Totals, 1, totals, b.Totals)
	}
}

// losses returns the loss of each of some rows, given their outputs and a function that returns their targets.
func (o objective) losses(outputs []float32, rows []int32, targets func(rows []int32) []float64) []float64 {
	const chunk = 256
	bound := o.bind(expr.Host(), chunk, expr.Wanted{})
	inputs := make([]compute.Matrix, len(o.outputs)+1)
	for _, name := range o.constantNames() {
		inputs = append(inputs, expr.Wrap(1, o.width, o.width, o.constants[name]))
	}
	all := len(o.outputs) * o.width
	losses, z := make([]float64, len(rows)), make([]float64, chunk*all)
	for lo := 0; lo < len(rows); lo += chunk {
		n := min(chunk, len(rows)-lo)
		linalg.Convert(z, outputs[lo*all:][:n*all])
		o.split(inputs, expr.Wrap(n, all, all, z))
		inputs[len(o.outputs)] = expr.Wrap(n, o.width, o.width, targets(rows[lo:lo+n]))
		bound.Forward(expr.Wrap(1, n, n, losses[lo:]), inputs, nil)
	}
	return losses
}
