package cuda

import (
	"github.com/hybridnet-go/lab/internal/compute"
)

// patchBytes bounds a convolution's working memory, by taking fewer images at a time.
var patchBytes = int64(256 << 20)

// The kernels' structs of the same names.
type (
	window struct {
		height, down, padding int32
		width, channels       divisor
		across, pixels        divisor
		size, stride          divisor
	}
	patches struct {
		images, patches view
		w               window
	}
	activation struct {
		y, slope, x, bias view
		period            divisor
		fn                int32
	}
	pooling struct {
		inputs, outputs, choice view
		w                       window
		average                 int32
	}
	transposition struct {
		dst, src view
		cols     int32
	}
	jitter struct {
		draw                                 draw
		height, width, channels, shift, flip int32
	}
)

var (
	cutKernel       = define[patches]("cutPatches")
	sumKernel       = define[patches]("sumPatches")
	activateKernel  = define[activation]("activate")
	poolKernel      = define[pooling]("pool")
	poolGradKernel  = define[pooling]("poolGrad")
	transposeKernel = define[transposition]("transpose")
	jitterKernel    = define[jitter]("jitter")
)

func windowOf(w compute.Window) window {
	out := w.Out(0)
	return window{
		height: int32(w.In.Height), down: int32(out.Height), padding: int32(w.Padding),
		width: divisorOf(w.In.Width), channels: divisorOf(w.In.Channels),
		across: divisorOf(out.Width), pixels: divisorOf(out.Pixels()),
		size: divisorOf(w.Size), stride: divisorOf(w.Stride),
	}
}

// eachShare visits as many images at a time as there is room for. It gives a matrix
// of their patches, and one with a row for each of their output pixels.
func (d *Device) eachShare(w compute.Window, n, filters int, visit func(lo, hi int, patches, pixels compute.Matrix)) {
	pixels, stride := w.Out(0).Pixels(), (w.Depth()+3)&^3
	each := 4 * int64(pixels) * int64(stride+filters)
	share := int(ceilDiv(int64(n), max(1, ceilDiv(int64(n), max(1, patchBytes/each)))))
	d.reserve(&d.scratch, int64(share)*each)
	for lo := 0; lo < n; lo += share {
		rows := min(share, n-lo) * pixels
		visit(lo, min(lo+share, n), compute.Matrix{Rows: rows, Cols: w.Depth(), Stride: stride, Memory: d.scratch},
			compute.Matrix{Rows: rows, Cols: filters, Offset: rows * stride, Stride: filters, Memory: d.scratch})
	}
}

// regrouped returns a matrix with no gaps between its rows as so many rows.
func regrouped(m compute.Matrix, rows int) compute.Matrix {
	m.Cols = m.Rows * m.Cols / rows
	m.Rows, m.Stride = rows, m.Cols
	return m
}

// Convolve implements compute.Device.
func (d *Device) Convolve(p compute.Convolve) {
	n, out := p.X.Rows, p.Out(p.W.Cols)
	p.X.MustBe(n, p.In.Values())
	p.Y.MustBe(n, out.Values())
	bias := viewOf(p.Bias, 1, out.Channels)
	d.eachShare(p.Window, n, out.Channels, func(lo, hi int, cut, sums compute.Matrix) {
		cutKernel.over(d, whole(cut), patches{whole(p.X.Slice(lo, hi)), whole(cut), windowOf(p.Window)})
		d.Product(compute.Product{C: sums, A: cut, B: p.W, LowPrecision: p.LowPrecision})
		y := whole(p.Y.Slice(lo, hi))
		activateKernel.over(d, y, activation{
			y, viewOf(p.Slope.Slice(lo, hi), hi-lo, out.Values()), whole(regrouped(sums, hi-lo)), bias,
			divisorOf(out.Channels), int32(p.Map),
		})
	})
}

// ConvolveGrad implements compute.Device.
func (d *Device) ConvolveGrad(p compute.ConvolveGrad) {
	n, out := p.X.Rows, p.Out(p.W.Cols)
	p.X.MustBe(n, p.In.Values())
	p.DY.MustBe(n, out.Values())
	if n == 0 && p.DW.Present() {
		d.Fill(p.DW, 0)
		return
	}
	d.eachShare(p.Window, n, out.Channels, func(lo, hi int, cut, room compute.Matrix) {
		dy := p.DY.Slice(lo, hi)
		if dy.Stride != dy.Cols {
			d.Copy(regrouped(room, hi-lo), dy)
			dy = room
		}
		dy = regrouped(dy, room.Rows)
		if p.DW.Present() {
			cutKernel.over(d, whole(cut), patches{whole(p.X.Slice(lo, hi)), whole(cut), windowOf(p.Window)})
			product := compute.Product{C: p.DW, A: cut, TransA: true, B: dy, LowPrecision: p.LowPrecision}
			if lo > 0 {
				product.Bias = p.DW
			}
			d.Product(product)
		}
		if p.DX.Present() {
			dx := viewOf(p.DX.Slice(lo, hi), hi-lo, p.In.Values())
			d.Product(compute.Product{C: cut, A: dy, B: p.W, TransB: true, LowPrecision: p.LowPrecision})
			sumKernel.over(d, dx, patches{dx, whole(cut), windowOf(p.Window)})
		}
	})
}

func poolingOf(w compute.Window, average bool, inputs, outputs, choice compute.Matrix) pooling {
	n, values := inputs.Rows, w.Out(w.In.Channels).Values()
	return pooling{
		viewOf(inputs, n, w.In.Values()), viewOf(outputs, n, values), viewOf(choice, n, values), windowOf(w),
		flag(average),
	}
}

// Pool implements compute.Device.
func (d *Device) Pool(p compute.Pool) {
	a := poolingOf(p.Window, p.Average, p.X, p.Y, p.Choice)
	poolKernel.over(d, a.outputs, a)
}

// PoolGrad implements compute.Device.
func (d *Device) PoolGrad(p compute.PoolGrad) {
	a := poolingOf(p.Window, p.Average, p.DX, p.DY, p.Choice)
	poolGradKernel.over(d, a.inputs, a)
}

// Activate implements compute.Device.
func (d *Device) Activate(dst, slope, src compute.Matrix, f compute.Map) {
	activateKernel.over(d, whole(dst), activation{
		y: whole(dst), slope: viewOf(slope, dst.Rows, dst.Cols), x: viewOf(src, dst.Rows, dst.Cols),
		period: divisorOf(1), fn: int32(f),
	})
}

// Transpose implements compute.Device.
func (d *Device) Transpose(dst, src compute.Matrix, cols int) {
	transposeKernel.over(d, whole(dst),
		transposition{whole(dst), viewOf(src, dst.Rows, dst.Cols/cols*cols), int32(cols)})
}

// Jitter implements compute.Device.
func (d *Device) Jitter(p compute.Jitter) {
	dst := viewOf(p.Dst, p.Dst.Rows, p.Values())
	jitterKernel.over(d, dst, jitter{
		draw{dst: dst, src: viewOf(p.Src, p.Dst.Rows, p.Values()), clock: d.clock.at, key: p.Key},
		int32(p.Height), int32(p.Width), int32(p.Channels), int32(p.Shift), flag(p.Flip),
	})
}
