package cuda

import "github.com/hybridnet-go/lab/internal/compute"

// tile is the kernels' TILE.
const tile = 16

// The kernels' structs of the same names.
type (
	radial struct {
		k, slope, near, rowNorms, colNorms, x, y view
		shape                                    int32
		gamma                                    float32
	}
	nearGrad struct {
		dx, dy, x, y, g, near view
	}
	zonal struct {
		k, slope, rowSlope, colSlope, rowNorms, colNorms, x, y view
		degree                                                 int32
		gamma, offset                                          float32
	}
	pairwise struct {
		k, slope, x, y view
		term, fn       int32
		scale          float32
	}
	pairwiseGrad struct {
		dx, x, y view
		g        factor
		term     int32
		scale    float32
	}
)

var (
	radialKernel       = define[radial]("radial")
	nearGradKernel     = define[nearGrad]("nearGrad")
	polynomialKernel   = define[zonal]("polynomial")
	arcCosineKernel    = define[zonal]("arcCosine")
	pairwiseKernel     = define[pairwise]("pairwise")
	pairwiseGradKernel = define[pairwiseGrad]("pairwiseGrad")
)

// Radial implements compute.Device.
func (d *Device) Radial(p compute.Radial) {
	r, c, k := p.K.Rows, p.K.Cols, whole(p.K)
	radialKernel.over(d, k, radial{
		k, viewOf(p.Slope, r, c), viewOf(p.Near, r, c), viewOf(p.RowNorms, 1, r), viewOf(p.ColNorms, 1, c),
		viewOf(p.X, r, p.X.Cols), viewOf(p.Y, c, p.X.Cols), int32(p.Shape), p.Gamma,
	})
}

// NearGrad implements compute.Device.
func (d *Device) NearGrad(p compute.NearGrad) {
	r, c, width := p.G.Rows, p.G.Cols, p.X.Cols
	nearGradKernel.launch(d, ceilDiv(r+p.DY.Rows, warps), nearGrad{
		viewOf(p.DX, r, width), viewOf(p.DY, c, width), viewOf(p.X, r, width), viewOf(p.Y, c, width), whole(p.G),
		viewOf(p.Near, r, c),
	})
}

// Zonal implements compute.Device.
func (d *Device) Zonal(p compute.Zonal) {
	r, c, kernel := p.K.Rows, p.K.Cols, polynomialKernel
	if p.Angular {
		kernel = arcCosineKernel
	}
	kernel.over(d, whole(p.K), zonal{
		whole(p.K), viewOf(p.Slope, r, c), viewOf(p.RowSlope, r, c), viewOf(p.ColSlope, r, c), viewOf(p.RowNorms, 1,
			r), viewOf(p.ColNorms, 1, c),
		viewOf(p.X, r, p.X.Cols), viewOf(p.Y, c, p.X.Cols), int32(p.Degree), p.Gamma, p.Offset,
	})
}

// Pairwise implements compute.Device.
func (d *Device) Pairwise(p compute.Pairwise) {
	r, c, width := p.K.Rows, p.K.Cols, p.X.Cols
	pairwiseKernel.launch(d, ceilDiv(r, tile)*ceilDiv(c, tile), pairwise{
		whole(p.K), viewOf(p.Slope, r, c), viewOf(p.X, r, width), viewOf(p.Y, c, width), int32(p.Term),
		int32(p.Map), p.Scale,
	})
}

// PairwiseGrad implements compute.Device.
func (d *Device) PairwiseGrad(p compute.PairwiseGrad) {
	r, c, others := p.DX.Rows, p.DX.Cols, p.Y.Rows
	pairwiseGradKernel.over(d, whole(p.DX), pairwiseGrad{
		whole(p.DX), viewOf(p.X, r, c), viewOf(p.Y, others, c), factorOf(p.G, p.TransG, r, others),
		int32(p.Term), p.Scale,
	})
}
