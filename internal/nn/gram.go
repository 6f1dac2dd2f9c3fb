package nn

import (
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
	g := &productGram{
		gramBase: base, xNorms: d.Alloc(1, rows), lNorms: d.Alloc(1, landmarks),
		xSums: allocIf(d, backward, 1, rows), lSums: allocIf(d, backward, 1, landmarks),
	}
	if k.Family == Gaussian || k.Family == Matern {
		g.shift, g.movedX, g.movedL = d.Alloc(1, inputs), d.Alloc(rows, inputs), d.Alloc(landmarks, inputs)
	} else {
		g.rowSlope, g.colSlope = allocIf(d, backward, rows, landmarks), allocIf(d, backward, rows, landmarks)
	}
	return g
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

// productGram serves kernels that are functions of x·l, ‖x‖² and ‖l‖². For those of
// ‖x − l‖ it first moves both sides by the landmarks' mean, because
// ‖x‖² + ‖l‖² − 2x·l cancels far from the origin.
type productGram struct {
	gramBase
	shift, movedX, movedL compute.Matrix // only for those
	rowSlope, colSlope    compute.Matrix // only for the others
	xNorms, lNorms        compute.Matrix
	xSums, lSums          compute.Matrix
}

func (g *productGram) setLandmarks(l compute.Matrix) {
	if g.l = l; g.shift.Present() {
		g.l = g.movedL
		g.d.SumColumns(g.shift, l, -1/float32(l.Rows))
		g.d.Add(g.l, 1, l, g.shift)
	}
	g.d.DotRows(g.lNorms, g.l, g.l)
}

func (g *productGram) forward(x compute.Matrix) compute.Matrix {
	n := x.Rows
	norms, k := g.xNorms.Columns(0, n), g.k.Top(n)
	if g.x = x; g.shift.Present() {
		g.x = g.movedX.Top(n)
		g.d.Add(g.x, 1, x, g.shift)
	}
	g.d.DotRows(norms, g.x, g.x)
	g.d.Product(compute.Product{C: k, A: g.x, B: g.l, TransB: true, Steady: !g.slope.Present()})
	if g.shift.Present() {
		shape := compute.Gaussian
		if g.Family == Matern {
			shape = compute.Matern12 + compute.Shape(g.Degree/2)
		}
		g.d.Radial(compute.Radial{K: k, Slope: g.slope.Top(n), RowNorms: norms, ColNorms: g.lNorms, Shape: shape, Gamma: float32(g.Gamma)})
		return k
	}
	gamma := float32(g.Gamma)
	if gamma == 0 {
		gamma = 1 // the linear kernel
	}
	g.d.Zonal(compute.Zonal{
		K: k, Slope: g.slope.Top(n), RowSlope: g.rowSlope.Top(n), ColSlope: g.colSlope.Top(n), RowNorms: norms, ColNorms: g.lNorms,
		Angular: g.Family == ArcCosine, Degree: g.Degree, Gamma: gamma, Offset: float32(g.Offset),
	})
	return k
}

// backward sets, with each slope multiplied by dk,
//
//	dxᵢ = Σⱼ (rowSlopeᵢⱼ·xᵢ + slopeᵢⱼ·lⱼ),   dlⱼ = Σᵢ (colSlopeᵢⱼ·lⱼ + slopeᵢⱼ·xᵢ).
//
// For a kernel of ‖x − l‖ the three slopes are one, but for the sign.
func (g *productGram) backward(dx, dl, dk compute.Matrix) {
	n := dk.Rows
	rows, cols, sign := dk, dk, float32(-1)
	if !g.shift.Present() {
		rows, cols, sign = g.rowSlope.Top(n), g.colSlope.Top(n), 1
		g.d.Multiply(rows, rows, dk)
		g.d.Multiply(cols, cols, dk)
	}
	g.d.Multiply(dk, dk, g.slope.Top(n))

	sums := g.xSums.Columns(0, n)
	g.d.DotRows(sums, rows, compute.Matrix{})
	g.d.ScaleRows(dx, g.x, sums)
	g.d.Product(compute.Product{C: dx, A: dk, B: g.l, Scale: sign, Bias: dx})
	if !dl.Present() {
		return
	}
	g.d.SumColumns(g.lSums, cols, 1)
	g.d.ScaleRows(dl, g.l, g.lSums)
	g.d.Product(compute.Product{C: dl, A: dk, TransA: true, B: g.x, Scale: sign, Bias: dl})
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
	g.d.Pairwise(compute.Pairwise{K: g.k.Top(x.Rows), X: x, Y: g.l, Term: term, Scale: scale, Map: fn, Slope: g.slope.Top(x.Rows)})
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
