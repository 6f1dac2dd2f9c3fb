package nn

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
)

// gram computes k(xᵢ, lⱼ) for rows x and landmarks l.
type gram interface {
	setLandmarks(l compute.Matrix)
	forward(x compute.Matrix) compute.Matrix
	// backward sets the gradients of the last forward's x and, unless dl is absent, l. It may overwrite dk.
	backward(dx, dl, dk compute.Matrix)
}

// gramBase is what every gram has.
type gramBase struct {
	Kernel
	d        compute.Device
	x, l     compute.Matrix
	k, slope compute.Matrix
}

func (k Kernel) gram(d compute.Device, rows, landmarks, inputs int, backward bool) gram {
	base := gramBase{Kernel: k, d: d, k: d.Alloc(rows, landmarks), slope: allocIf(d, backward, rows, landmarks)}
	switch k.Family {
	case Own:
		return &hostGram{gramBase: base}
	case Manhattan, ChiExponential, ChiTanh, ChiAdditive:
		return &pairwiseGram{base}
	}
	g := productGram{
		gramBase: base, xNorms: d.Alloc(1, rows), lNorms: d.Alloc(1, landmarks),
		xSums: allocIf(d, backward, 1, rows), lSums: allocIf(d, backward, 1, landmarks),
	}
	if k.Family == Gaussian || k.Family == Matern {
		return &radialGram{
			productGram: g, near: allocIf(d, backward, rows, landmarks),
			shift: d.Alloc(1, inputs), movedX: d.Alloc(rows, inputs), movedL: d.Alloc(landmarks, inputs),
		}
	}
	return &zonalGram{g, allocIf(d, backward, rows, landmarks), allocIf(d, backward, rows, landmarks)}
}

// Gram returns a new matrix of k(xᵢ, lⱼ).
func (k Kernel) Gram(d compute.Device, x, l compute.Matrix) compute.Matrix {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	result, g := d.Alloc(x.Rows, l.Rows), k.gram(arena, min(x.Rows, Chunk), l.Rows, l.Cols, false)
	g.setLandmarks(l)
	for lo := 0; lo < x.Rows; lo += Chunk {
		hi := min(lo+Chunk, x.Rows)
		d.Copy(result.Slice(lo, hi), g.forward(x.Slice(lo, hi)))
	}
	return result
}

// productGram is what the kernels share that are functions of x·l, ‖x‖² and ‖l‖².
type productGram struct {
	gramBase
	xNorms, lNorms compute.Matrix
	xSums, lSums   compute.Matrix
}

// products returns x·lᵀ, and the squared lengths of x's rows.
func (g *productGram) products(x, l compute.Matrix) (k, norms compute.Matrix) {
	k, norms = g.k.Top(x.Rows), g.xNorms.Columns(0, x.Rows)
	g.d.DotRows(norms, x, x)
	g.d.Product(compute.Product{C: k, A: x, B: l, TransB: true, Steady: !g.slope.Present()})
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
func (g *productGram) sumSlopes(dx, dl, x, l compute.Matrix, s slopes) {
	sums := g.xSums.Columns(0, x.Rows)
	g.d.DotRows(sums, s.rows, compute.Matrix{})
	g.d.ScaleRows(dx, x, sums)
	g.d.Product(compute.Product{C: dx, A: s.cross, B: l, Scale: s.sign, Bias: dx})
	if !dl.Present() {
		return
	}
	g.d.SumColumns(g.lSums, s.cols, 1)
	g.d.ScaleRows(dl, l, g.lSums)
	g.d.Product(compute.Product{C: dl, A: s.cross, TransA: true, B: x, Scale: s.sign, Bias: dl})
}

// radialGram serves the kernels of ‖x − l‖. Since ‖x‖² + ‖l‖² − 2x·l cancels far from the origin, it first
// moves both sides by the landmarks' mean. The device subtracts the pairs for which it still would.
type radialGram struct {
	productGram
	shift, movedX, movedL compute.Matrix
	near                  compute.Matrix // those pairs' slopes
}

func (g *radialGram) setLandmarks(l compute.Matrix) {
	g.l = l
	g.d.SumColumns(g.shift, l, -1/float32(l.Rows))
	g.d.Add(g.movedL, 1, l, g.shift)
	g.d.DotRows(g.lNorms, g.movedL, g.movedL)
}

func (g *radialGram) forward(x compute.Matrix) compute.Matrix {
	g.x = x
	moved := g.movedX.Top(x.Rows)
	g.d.Add(moved, 1, x, g.shift)
	k, norms := g.products(moved, g.movedL)
	shape := compute.Gaussian
	if g.Family == Matern {
		shape = compute.Matern12 + compute.Shape(g.Degree/2)
	}
	g.d.Radial(compute.Radial{
		K: k, RowNorms: norms, ColNorms: g.lNorms, X: x, Y: g.l, Shape: shape, Gamma: float32(g.Gamma),
		Slope: g.slope.Top(x.Rows), Near: g.near.Top(x.Rows),
	})
	return k
}

func (g *radialGram) backward(dx, dl, dk compute.Matrix) {
	slope := g.slope.Top(dk.Rows)
	g.d.Multiply(slope, slope, dk)
	g.sumSlopes(dx, dl, g.movedX.Top(dk.Rows), g.movedL, slopes{slope, slope, slope, -1})
	g.d.NearGrad(compute.NearGrad{DX: dx, DY: dl, X: g.x, Y: g.l, G: dk, Near: g.near.Top(dk.Rows)})
}

// zonalGram serves the polynomial and arc-cosine kernels.
type zonalGram struct {
	productGram
	rowSlope, colSlope compute.Matrix
}

func (g *zonalGram) setLandmarks(l compute.Matrix) {
	g.l = l
	g.d.DotRows(g.lNorms, l, l)
}

func (g *zonalGram) forward(x compute.Matrix) compute.Matrix {
	g.x = x
	k, norms := g.products(x, g.l)
	gamma := cmp.Or(float32(g.Gamma), 1) // the linear kernel has none
	g.d.Zonal(compute.Zonal{
		K: k, RowNorms: norms, ColNorms: g.lNorms, X: x, Y: g.l,
		Slope: g.slope.Top(x.Rows), RowSlope: g.rowSlope.Top(x.Rows), ColSlope: g.colSlope.Top(x.Rows),
		Angular: g.Family == ArcCosine, Degree: g.Degree, Gamma: gamma, Offset: float32(g.Offset),
	})
	return k
}

func (g *zonalGram) backward(dx, dl, dk compute.Matrix) {
	rows, cols := g.rowSlope.Top(dk.Rows), g.colSlope.Top(dk.Rows)
	g.d.Multiply(rows, rows, dk)
	g.d.Multiply(cols, cols, dk)
	g.d.Multiply(dk, dk, g.slope.Top(dk.Rows))
	g.sumSlopes(dx, dl, g.x, g.l, slopes{rows, cols, dk, 1})
}

// pairwiseGram serves kernels that sum a term over the coordinates.
type pairwiseGram struct{ gramBase }

func (g *pairwiseGram) form() (term compute.Term, scale float32, fn compute.Map) {
	switch g.Family {
	case Manhattan:
		return compute.Absolute, -float32(g.Gamma), compute.Exp
	case ChiExponential:
		return compute.Chi, -float32(g.Gamma), compute.Exp
	case ChiTanh:
		return compute.Chi, -float32(g.Gamma), compute.Tanh
	}
	return compute.Harmonic, 1, compute.Identity
}

func (g *pairwiseGram) setLandmarks(l compute.Matrix) { g.l = l }

func (g *pairwiseGram) forward(x compute.Matrix) compute.Matrix {
	term, scale, fn := g.form()
	g.x = x
	g.d.Pairwise(compute.Pairwise{
		K: g.k.Top(x.Rows), X: x, Y: g.l, Term: term, Scale: scale, Map: fn, Slope: g.slope.Top(x.Rows),
	})
	return g.k.Top(x.Rows)
}

func (g *pairwiseGram) backward(dx, dl, dk compute.Matrix) {
	term, scale, fn := g.form()
	if fn != compute.Identity {
		g.d.Multiply(dk, dk, g.slope.Top(dk.Rows))
	}
	g.d.PairwiseGrad(compute.PairwiseGrad{DX: dx, X: g.x, Y: g.l, G: dk, Term: term, Scale: scale})
	if dl.Present() {
		g.d.PairwiseGrad(compute.PairwiseGrad{DX: dl, X: g.l, Y: g.x, G: dk, TransG: true, Term: term, Scale: scale})
	}
}

// hostGram calls a user's kernel, from one goroutine.
type hostGram struct {
	gramBase
	rows, landmarks *mat.Dense
}

func (g *hostGram) setLandmarks(l compute.Matrix) { g.landmarks = fetch(g.d, l) }

func (g *hostGram) forward(x compute.Matrix) compute.Matrix {
	g.rows = fetch(g.d, x)
	k := g.k.Top(x.Rows)
	values := make([]float32, k.Rows*k.Cols)
	for i := range values {
		values[i] = float32(g.Eval(g.rows.RawRowView(i/k.Cols), g.landmarks.RawRowView(i%k.Cols)))
	}
	g.d.Write(k, values)
	return k
}

func (g *hostGram) backward(dx, dl, dk compute.Matrix) {
	weights, slope := fetch(g.d, dk), make([]float64, dx.Cols)
	side := func(dst compute.Matrix, own, other *mat.Dense, weights mat.Matrix) {
		sums := mat.NewDense(dst.Rows, dst.Cols, nil)
		for i := range dst.Rows {
			for j := range other.RawMatrix().Rows {
				clear(slope)
				g.Grad(slope, own.RawRowView(i), other.RawRowView(j))
				floats.AddScaled(sums.RawRowView(i), weights.At(i, j), slope)
			}
		}
		g.d.Write(dst, Narrow(sums))
	}
	side(dx, g.rows, g.landmarks, weights)
	if dl.Present() {
		side(dl, g.landmarks, g.rows, weights.T())
	}
}
