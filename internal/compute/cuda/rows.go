package cuda

import "github.com/hybridnet-go/lab/internal/compute"

type fill struct {
	dst   view
	value float32
}

// twoOperands is the kernels' Binary.
type twoOperands struct {
	dst, x, y view
	scale     float32
}

var (
	fillKernel       = define[fill]("fill")
	addKernel        = define[twoOperands]("add")
	multiplyKernel   = define[twoOperands]("multiply")
	scaleRowsKernel  = define[twoOperands]("scaleRows")
	sumColumnsKernel = define[twoOperands]("sumColumns")
	dotRowsKernel    = define[twoOperands]("dotRows")
)

// Fill implements compute.Device.
func (d *Device) Fill(dst compute.Matrix, value float32) {
	fillKernel.over(d, whole(dst), fill{whole(dst), value})
}

// Add implements compute.Device.
func (d *Device) Add(dst compute.Matrix, scale float32, a, b compute.Matrix) {
	r, c := dst.Rows, dst.Cols
	addKernel.over(d, whole(dst), twoOperands{whole(dst), viewOf(a, r, c), repeated(b, r, c), scale})
}

// Multiply implements compute.Device.
func (d *Device) Multiply(dst, a, b compute.Matrix) {
	p := twoOperands{dst: whole(dst), x: viewOf(a, dst.Rows, dst.Cols), y: repeated(b, dst.Rows, dst.Cols)}
	if !d.multiplyProduct(p.dst, p.x, p.y, b) {
		multiplyKernel.over(d, p.dst, p)
	}
}

// ScaleRows implements compute.Device.
func (d *Device) ScaleRows(dst, src, scales compute.Matrix) {
	scaleRowsKernel.over(d, whole(dst),
		twoOperands{dst: whole(dst), x: viewOf(src, dst.Rows, dst.Cols), y: viewOf(scales, 1, dst.Rows)})
}

// SumColumns implements compute.Device.
func (d *Device) SumColumns(dst, src compute.Matrix, scale float32) {
	sumColumnsKernel.launch(d, ceilDiv(src.Cols, lanes),
		twoOperands{dst: viewOf(dst, 1, src.Cols), x: whole(src), scale: scale})
}

// DotRows implements compute.Device.
func (d *Device) DotRows(dst, a, b compute.Matrix) {
	dotRowsKernel.launch(d, ceilDiv(a.Rows, warps),
		twoOperands{dst: viewOf(dst, 1, a.Rows), x: whole(a), y: viewOf(b, a.Rows, a.Cols)})
}
