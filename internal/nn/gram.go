package nn

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// gram computes k(xᵢ, lⱼ) for rows x and landmarks l. It moves both by the
// landmarks' mean first, because ‖x‖² + ‖l‖² − 2x·l cancels far from the origin.
type gram struct {
	d     compute.Device
	gamma float32

	shift, x, l    compute.Matrix // minus the mean, and both sides with it added
	xNorms, lNorms compute.Matrix
	k, slope       compute.Matrix
	xSums, lSums   compute.Matrix
}

func newGram(d compute.Device, gamma float64, rows, landmarks, inputs int, backward bool) *gram {
	return &gram{
		d: d, gamma: float32(gamma),
		shift: d.Alloc(1, inputs), x: d.Alloc(rows, inputs), l: d.Alloc(landmarks, inputs),
		xNorms: d.Alloc(1, rows), lNorms: d.Alloc(1, landmarks),
		k: d.Alloc(rows, landmarks), slope: allocIf(d, backward, rows, landmarks),
		xSums: allocIf(d, backward, 1, rows), lSums: allocIf(d, backward, 1, landmarks),
	}
}

func (g *gram) setLandmarks(l compute.Matrix) {
	g.d.SumColumns(g.shift, l, -1/float32(l.Rows))
	g.d.Add(g.l, 1, l, g.shift)
	g.d.DotRows(g.lNorms, g.l, g.l)
}

func (g *gram) forward(rows compute.Matrix) compute.Matrix {
	n := rows.Rows
	x, norms, k := g.x.Top(n), g.xNorms.Columns(0, n), g.k.Top(n)
	g.d.Add(x, 1, rows, g.shift)
	g.d.DotRows(norms, x, x)
	g.d.Product(compute.Product{C: k, A: x, B: g.l, TransB: true, Steady: !g.slope.Present()})
	g.d.Radial(compute.Radial{K: k, Slope: g.slope.Top(n), RowNorms: norms, ColNorms: g.lNorms, Gamma: g.gamma})
	return k
}

// backward sets, with G = dk ⊙ slope,
//
//	dxᵢ = Σⱼ Gᵢⱼ(xᵢ − lⱼ),   dlⱼ = Σᵢ Gᵢⱼ(lⱼ − xᵢ).
func (g *gram) backward(dx, dl, dk compute.Matrix) {
	n := dk.Rows
	x, sums := g.x.Top(n), g.xSums.Columns(0, n)
	g.d.Multiply(dk, dk, g.slope.Top(n))

	g.d.DotRows(sums, dk, compute.Matrix{})
	g.d.ScaleRows(dx, x, sums)
	g.d.Product(compute.Product{C: dx, A: dk, B: g.l, Scale: -1, Bias: dx})

	g.d.SumColumns(g.lSums, dk, 1)
	g.d.ScaleRows(dl, g.l, g.lSums)
	g.d.Product(compute.Product{C: dl, A: dk, TransA: true, B: x, Scale: -1, Bias: dl})
}

// MedianSquaredDistance returns the median of the non-zero squared distances
// between rows of the given width, or 0 if the rows are all the same.
func MedianSquaredDistance(rows []float32, width int) float64 {
	var all []float64
	for i := width; i < len(rows); i += width {
		for j := 0; j < i; j += width {
			if d2 := squaredDistance(rows[i:i+width], rows[j:j+width]); d2 > 0 {
				all = append(all, d2)
			}
		}
	}
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func squaredDistance(x, y []float32) (sum float64) {
	for i, v := range x {
		d := float64(v) - float64(y[i])
		sum += d * d
	}
	return sum
}
