package kernel

import "github.com/hybridnet-go/lab/internal/compute"

// Op computes k(xᵢ, lⱼ) on a device, for rows x and landmarks l. It allocates nothing once it is made.
type Op interface {
	// SetLandmarks takes l, which must stay as it is until the next call.
	SetLandmarks(l compute.Matrix)
	// Forward returns the values, which are valid until it is next called.
	Forward(x compute.Matrix) compute.Matrix
	// Backward sets the gradients that its Sizes ask for, and must not be called if those are none. Those of the last
	// Forward's x and of l are absent unless they are asked for, and dl may be absent even then. It may overwrite dk.
	Backward(dx, dl, dk compute.Matrix)
}

// Sizes are what an Op is made for.
type Sizes struct {
	Rows      int // the most that x will have
	Landmarks int
	Inputs    int
	Backward  bool // Backward is to give the gradients of the rows and the landmarks
	Learn     bool // and those of the weights
}

// Param is a Weight on a device, in one row. It has a gradient only while it learns.
type Param struct{ Value, Grad compute.Matrix }

// OnDevice returns an Op for an adapted kernel, given its FamilyWeights. Its own γ
// stays as it is: a layer learns that by a [Scaler], for Fourier features as for landmarks.
func (k Kernel) OnDevice(d compute.Device, sizes Sizes, params []Param) Op {
	return k.Family.onDevice(d, deviceSetting{Sizes: sizes, gamma: float32(k.gamma()), params: params})
}

// Gram returns a new matrix of k(xᵢ, lⱼ), and keeps nothing else.
func (k Kernel) Gram(d compute.Device, params []Param, x, l compute.Matrix) compute.Matrix {
	const chunk = 528 // rows at a time
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	result := d.Alloc(x.Rows, l.Rows)
	op := k.OnDevice(arena, Sizes{Rows: min(x.Rows, chunk), Landmarks: l.Rows, Inputs: l.Cols}, params)
	op.SetLandmarks(l)
	for lo := 0; lo < x.Rows; lo += chunk {
		hi := min(lo+chunk, x.Rows)
		d.Copy(result.Slice(lo, hi), op.Forward(x.Slice(lo, hi)))
	}
	return result
}

// pairs returns room for a value for each row and landmark.
func (s Sizes) pairs(d compute.Device) compute.Matrix { return d.Alloc(s.Rows, s.Landmarks) }

// forBackward returns a matrix if Backward is set, and an absent one if not.
func (s Sizes) forBackward(d compute.Device, rows, cols int) compute.Matrix {
	if !s.Backward {
		return compute.Matrix{}
	}
	return d.Alloc(rows, cols)
}

// slopes returns room for a derivative for each row and landmark, if Backward is set.
func (s Sizes) slopes(d compute.Device) compute.Matrix { return s.forBackward(d, s.Rows, s.Landmarks) }

// sides is room for the gradients of the rows and the landmarks, if Backward is set.
type sides struct{ dx, dl compute.Matrix }

func newSides(d compute.Device, s Sizes) sides {
	return sides{s.forBackward(d, s.Rows, s.Inputs), s.forBackward(d, s.Landmarks, s.Inputs)}
}

// zero clears a matrix, if it is present.
func zero(d compute.Device, m compute.Matrix) {
	if m.Present() {
		d.Fill(m, 0)
	}
}

// addTo adds a term to a sum, if that is present.
func addTo(d compute.Device, sum, term compute.Matrix) {
	if sum.Present() {
		d.Add(sum, 1, sum, term)
	}
}

// products is what the Ops share whose kernels are functions of x·l, ‖x‖² and ‖l‖².
type products struct {
	d              compute.Device
	x, l           compute.Matrix // as they were given
	k, slope       compute.Matrix
	xNorms, lNorms compute.Matrix
	xSums, lSums   compute.Matrix
}

func newProducts(d compute.Device, s Sizes) products {
	return products{
		d: d, k: s.pairs(d), slope: s.slopes(d),
		xNorms: d.Alloc(1, s.Rows), lNorms: d.Alloc(1, s.Landmarks),
		xSums: s.forBackward(d, 1, s.Rows), lSums: s.forBackward(d, 1, s.Landmarks),
	}
}

// multiply returns x·lᵀ, and the squared lengths of x's rows.
func (p *products) multiply(x, l compute.Matrix) (k, norms compute.Matrix) {
	k, norms = p.k.Top(x.Rows), p.xNorms.Columns(0, x.Rows)
	p.d.DotRows(norms, x, x)
	p.d.Product(compute.Product{C: k, A: x, B: l, TransB: true, Reused: !p.slope.Present()})
	return k, norms
}

// slopes are a kernel's derivatives, each multiplied by the gradient of its values.
type slopes struct {
	rows, cols, cross compute.Matrix
	sign              float32
}

// sumSlopes sets
//
//	dxᵢ = Σⱼ (rowsᵢⱼ·xᵢ + sign·crossᵢⱼ·lⱼ),   dlⱼ = Σᵢ (colsᵢⱼ·lⱼ + sign·crossᵢⱼ·xᵢ).
func (p *products) sumSlopes(dx, dl, x, l compute.Matrix, s slopes) {
	sums := p.xSums.Columns(0, x.Rows)
	p.d.DotRows(sums, s.rows, compute.Matrix{})
	p.d.ScaleRows(dx, x, sums)
	p.d.Product(compute.Product{C: dx, A: s.cross, B: l, Scale: s.sign, Bias: dx})
	if !dl.Present() {
		return
	}
	p.d.SumColumns(p.lSums, s.cols, 1)
	p.d.ScaleRows(dl, l, p.lSums)
	p.d.Product(compute.Product{C: dl, A: s.cross, TransA: true, B: x, Scale: s.sign, Bias: dl})
}

// radialOp serves the kernels of ‖x − l‖. Since ‖x‖² + ‖l‖² − 2x·l cancels far from the origin, it first
// moves both sides by the landmarks' mean. The device subtracts the pairs for which it still would.
type radialOp struct {
	products
	shape                 compute.Shape
	gamma                 float32
	shift, movedX, movedL compute.Matrix
	near                  compute.Matrix // those pairs' slopes
}

func newRadialOp(d compute.Device, s deviceSetting, shape compute.Shape) Op {
	return &radialOp{
		products: newProducts(d, s.Sizes), shape: shape, gamma: s.gamma, near: s.slopes(d),
		shift: d.Alloc(1, s.Inputs), movedX: d.Alloc(s.Rows, s.Inputs), movedL: d.Alloc(s.Landmarks, s.Inputs),
	}
}

func (o *radialOp) SetLandmarks(l compute.Matrix) {
	o.l = l
	o.d.SumColumns(o.shift, l, -1/float32(l.Rows))
	o.d.Add(o.movedL, 1, l, o.shift)
	o.d.DotRows(o.lNorms, o.movedL, o.movedL)
}

func (o *radialOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	moved := o.movedX.Top(x.Rows)
	o.d.Add(moved, 1, x, o.shift)
	k, norms := o.multiply(moved, o.movedL)
	o.d.Radial(compute.Radial{
		K: k, RowNorms: norms, ColNorms: o.lNorms, X: x, Y: o.l, Shape: o.shape, Gamma: o.gamma,
		Slope: o.slope.Top(x.Rows), Near: o.near.Top(x.Rows),
	})
	return k
}

func (o *radialOp) Backward(dx, dl, dk compute.Matrix) {
	slope := o.slope.Top(dk.Rows)
	o.d.Multiply(slope, slope, dk)
	o.sumSlopes(dx, dl, o.movedX.Top(dk.Rows), o.movedL, slopes{slope, slope, slope, -1})
	o.d.NearGrad(compute.NearGrad{DX: dx, DY: dl, X: o.x, Y: o.l, G: dk, Near: o.near.Top(dk.Rows)})
}

// zonalOp serves the polynomial and arc-cosine kernels.
type zonalOp struct {
	products
	form               compute.Zonal // without its matrices
	rowSlope, colSlope compute.Matrix
}

func newZonalOp(d compute.Device, s Sizes, form compute.Zonal) Op {
	return &zonalOp{products: newProducts(d, s), form: form, rowSlope: s.slopes(d), colSlope: s.slopes(d)}
}

func (o *zonalOp) SetLandmarks(l compute.Matrix) {
	o.l = l
	o.d.DotRows(o.lNorms, l, l)
}

func (o *zonalOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	k, norms := o.multiply(x, o.l)
	o.d.Zonal(compute.Zonal{
		K: k, RowNorms: norms, ColNorms: o.lNorms, X: x, Y: o.l,
		Slope: o.slope.Top(x.Rows), RowSlope: o.rowSlope.Top(x.Rows), ColSlope: o.colSlope.Top(x.Rows),
		Angular: o.form.Angular, Degree: o.form.Degree, Gamma: o.form.Gamma, Offset: o.form.Offset,
	})
	return k
}

func (o *zonalOp) Backward(dx, dl, dk compute.Matrix) {
	rows, cols := o.rowSlope.Top(dk.Rows), o.colSlope.Top(dk.Rows)
	o.d.Multiply(rows, rows, dk)
	o.d.Multiply(cols, cols, dk)
	o.d.Multiply(dk, dk, o.slope.Top(dk.Rows))
	o.sumSlopes(dx, dl, o.x, o.l, slopes{rows, cols, dk, 1})
}

// pairwiseOp serves the kernels fn(scale·Σ term), with a sum over the coordinates that is no product.
type pairwiseOp struct {
	d              compute.Device
	term           compute.Term
	scale          float32
	fn             compute.Map
	x, l, k, slope compute.Matrix
}

func newPairwiseOp(d compute.Device, s Sizes, fn compute.Map, scale float32, term compute.Term) Op {
	return &pairwiseOp{d: d, term: term, scale: scale, fn: fn, k: s.pairs(d), slope: s.slopes(d)}
}

func (o *pairwiseOp) SetLandmarks(l compute.Matrix) { o.l = l }

func (o *pairwiseOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	k := o.k.Top(x.Rows)
	o.d.Pairwise(compute.Pairwise{
		K: k, X: x, Y: o.l, Term: o.term, Scale: o.scale, Map: o.fn, Slope: o.slope.Top(x.Rows),
	})
	return k
}

func (o *pairwiseOp) Backward(dx, dl, dk compute.Matrix) {
	if o.fn != compute.Identity {
		o.d.Multiply(dk, dk, o.slope.Top(dk.Rows))
	}
	o.d.PairwiseGrad(compute.PairwiseGrad{DX: dx, X: o.x, Y: o.l, G: dk, Term: o.term, Scale: o.scale})
	if dl.Present() {
		o.d.PairwiseGrad(compute.PairwiseGrad{
			DX: dl, X: o.l, Y: o.x, G: dk, TransG: true, Term: o.term, Scale: o.scale,
		})
	}
}
