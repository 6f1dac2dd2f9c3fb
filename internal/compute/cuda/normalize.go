package cuda

import "github.com/hybridnet-go/lab/internal/compute"

// norm is the kernels' Norm.
type norm struct {
	y, slope, x, scale, shift, mean, variance, dScale, dShift view
	sums                                                      view
	examples, back, fn                                        int32
}

var (
	sumPixelsKernel   = define[norm]("sumPixels")
	sumChannelsKernel = define[norm]("sumChannels")
	normalizeKernel   = define[norm]("normalize")
)

func normOf(p compute.Channels, y, slope, x compute.Matrix) norm {
	r, c := x.Rows, p.Scale.Cols
	x.Top(p.Examples).MustBe(p.Examples, x.Cols/c*c)
	return norm{
		y: viewOf(y, r, x.Cols), slope: viewOf(slope, r, x.Cols), x: whole(x), examples: int32(p.Examples),
		scale: viewOf(p.Scale, 1, c), mean: viewOf(p.Mean, 1, c), variance: viewOf(p.Variance, 1, c),
	}
}

// sumNorms sums so many first rows by channel.
func (d *Device) sumNorms(a norm, rows int) {
	c := int64(a.scale.cols)
	a.sums = view{d.reserve(&d.scratch, 2*4*int64(rows)*c), c, int32(2 * rows), a.scale.cols}
	sumPixelsKernel.launch(d, int64(rows)*ceilDiv(c, lanes), a)
	sumChannelsKernel.launch(d, ceilDiv(c, lanes), a)
}

// Normalize implements compute.Device.
func (d *Device) Normalize(p compute.Normalize) {
	a := normOf(p.Channels, p.Y, p.Slope, p.X)
	a.shift, a.fn = viewOf(p.Shift, 1, p.Scale.Cols), int32(p.Map)
	if p.Examples > 0 {
		d.sumNorms(a, p.Examples)
	}
	normalizeKernel.over(d, a.y, a)
}

// NormalizeGrad implements compute.Device.
func (d *Device) NormalizeGrad(p compute.NormalizeGrad) {
	a := normOf(p.Channels, p.DY, p.Slope, p.X)
	a.dScale, a.dShift, a.back = viewOf(p.DScale, 1, p.Scale.Cols), viewOf(p.DShift, 1, p.Scale.Cols), 1
	d.sumNorms(a, p.X.Rows)
	normalizeKernel.over(d, a.y, a)
}
