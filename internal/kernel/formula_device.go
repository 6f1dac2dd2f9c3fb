package kernel

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/expr"
)

// The places of expandedDistance's variables.
const (
	atCross = atDistance + iota
	atRowNorms
	atLandmarkNorms
)

// formulaOp computes a formula on a device. It makes the formula's variables by products, and takes
// their gradients back to the rows. Like radialOp, it takes distances about the landmarks' mean.
type formulaOp struct {
	d     compute.Device
	bound *expr.Bound
	terms [2]bool // whether the formula reads x, and y

	// These are in the order of the formula's variables and weights. The first two have the last Forward's rows.
	variables, grads     []compute.Matrix
	weights, weightGrads []compute.Matrix

	k            compute.Matrix
	dot          variable
	cross, norms variable // of the moved rows
	sides                 // room for a term of dx, and for a dl that is not asked for

	shift, movedX, movedL, termL compute.Matrix
}

// variable is room for one of a formula's variables and its gradient, at the most rows. Either may be absent.
type variable struct{ value, grad compute.Matrix }

func newVariable(d compute.Device, s Sizes, rows, cols int) variable {
	return variable{d.Alloc(rows, cols), s.forBackward(d, rows, cols)}
}

func newFormulaOp(d compute.Device, k Formula, s deviceSetting) Op {
	form := expandedDistance
	if s.Inputs <= mostSubtracted {
		form = subtractedDistance
	}
	f, count := k.mustParse(form), atDistance+len(form.variables)
	o := &formulaOp{
		d: d, terms: [2]bool{f.Uses("x"), f.Uses("y")}, k: s.pairs(d), sides: newSides(d, s.Sizes),
		variables: make([]compute.Matrix, count), grads: make([]compute.Matrix, count),
	}
	if f.Uses("dot") {
		o.dot = newVariable(d, s.Sizes, s.Rows, s.Landmarks)
	}
	if f.Uses("_cross") {
		o.cross, o.norms = newVariable(d, s.Sizes, s.Rows, s.Landmarks), newVariable(d, s.Sizes, 1, s.Rows)
		o.variables[atLandmarkNorms] = d.Alloc(1, s.Landmarks)
		o.grads[atLandmarkNorms] = s.forBackward(d, 1, s.Landmarks)
		o.shift = d.Alloc(1, s.Inputs)
		o.movedX, o.movedL = d.Alloc(s.Rows, s.Inputs), d.Alloc(s.Landmarks, s.Inputs)
		o.termL = s.forBackward(d, s.Landmarks, s.Inputs)
	}
	wanted := expr.Wanted{Weights: s.Learn}
	if s.Backward {
		wanted.Variables = []string{"x", "y", "dot", "_cross", "_xx", "_yy"}
	}
	for i, p := range s.params {
		if i >= len(k.perInput) {
			o.weights, o.weightGrads = append(o.weights, p.Value), append(o.weightGrads, p.Grad)
			continue
		}
		o.variables, o.grads = append(o.variables, p.Value), append(o.grads, p.Grad)
		if s.Learn {
			wanted.Variables = append(wanted.Variables, k.perInput[i].variable)
		}
	}
	o.bound = f.Bind(d, expr.Size{Rows: s.Rows, Cols: s.Landmarks, Depth: s.Inputs}, wanted)
	return o
}

func (o *formulaOp) expanded() bool { return o.shift.Present() }

func (o *formulaOp) SetLandmarks(l compute.Matrix) {
	o.variables[atY] = l
	if o.expanded() {
		o.d.SumColumns(o.shift, l, -1/float32(l.Rows))
		o.d.Add(o.movedL, 1, l, o.shift)
		o.d.DotRows(o.variables[atLandmarkNorms], o.movedL, o.movedL)
	}
}

func (o *formulaOp) Forward(x compute.Matrix) compute.Matrix {
	n, reused := x.Rows, !o.dx.Present()
	o.variables[atX] = x
	if o.dot.value.Present() {
		o.variables[atDot], o.grads[atDot] = o.dot.value.Top(n), o.dot.grad.Top(n)
		o.d.Product(compute.Product{C: o.variables[atDot], A: x, B: o.variables[atY], TransB: true, Reused: reused})
	}
	if o.expanded() {
		o.variables[atCross], o.grads[atCross] = o.cross.value.Top(n), o.cross.grad.Top(n)
		o.variables[atRowNorms], o.grads[atRowNorms] = o.norms.value.Columns(0, n), o.norms.grad.Columns(0, n)
		moved := o.movedX.Top(n)
		o.d.Add(moved, 1, x, o.shift)
		o.d.DotRows(o.variables[atRowNorms], moved, moved)
		o.d.Product(compute.Product{C: o.variables[atCross], A: moved, B: o.movedL, TransB: true, Reused: reused})
	}
	o.bound.Forward(o.k.Top(n), o.variables, o.weights)
	return o.k.Top(n)
}

func (o *formulaOp) Backward(dx, dl, dk compute.Matrix) {
	if !dl.Present() {
		dl = o.dl
	}
	o.grads[atX], o.grads[atY] = dx, dl
	o.bound.Backward(dk, o.grads, o.weightGrads)
	if !dx.Present() {
		return
	}
	x, l := o.variables[atX], o.variables[atY]
	for side, grad := range [...]compute.Matrix{dx, dl} {
		if !o.terms[side] {
			o.d.Fill(grad, 0)
		}
	}
	if o.dot.grad.Present() {
		o.addProducts(dx, dl, o.grads[atDot], x, l)
	}
	if o.expanded() {
		moved := o.movedX.Top(x.Rows)
		o.addProducts(dx, dl, o.grads[atCross], moved, o.movedL)
		o.addNorms(dx, o.dx.Top(x.Rows), o.grads[atRowNorms], moved)
		o.addNorms(dl, o.termL, o.grads[atLandmarkNorms], o.movedL)
	}
}

// addProducts takes the gradient of x·lᵀ back, and adds it to both sides'.
func (o *formulaOp) addProducts(dx, dl, grad, x, l compute.Matrix) {
	o.d.Product(compute.Product{C: dx, A: grad, B: l, Bias: dx})
	o.d.Product(compute.Product{C: dl, A: grad, TransA: true, B: x, Bias: dl})
}

// addNorms takes the gradient of the squared lengths of x's rows back, and adds it to dx by way of the room given.
func (o *formulaOp) addNorms(dx, room, grad, x compute.Matrix) {
	o.d.ScaleRows(room, x, grad)
	o.d.Add(dx, 2, room, dx)
}
