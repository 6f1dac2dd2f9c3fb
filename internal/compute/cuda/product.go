package cuda

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

const (
	// narrow is the kernels' NARROW, and the most terms of a shallow product too.
	narrow = 16
	// narrowDepth is the fewest terms that are worth a whole block to a row.
	narrowDepth = 128
	// narrowRows is where cuBLAS's reuse of B should begin to outweigh a second kernel.
	narrowRows = 1024
)

// product is the kernels' Product.
type product struct {
	c, bias, slope, times view
	x, y                  factor
	depth                 int32
	scale, gain           float32
	fn                    int32
}

var (
	finishKernel  = define[product]("finishProduct")
	shallowKernel = define[product]("shallowProduct")
	narrowKernel  = define[product]("narrowProduct")
)

var arithmetic = map[compute.Precision]driver.Arithmetic{
	compute.Float32: driver.FP32, compute.TF32: driver.TF32, compute.BF16: driver.BF16,
}

// Product implements compute.Device.
func (d *Device) Product(p compute.Product) {
	if p.Then != nil {
		defer d.Update(*p.Then)
	}
	m, n, k := p.Dims()
	a := product{
		c: whole(p.C), bias: repeated(p.Bias, m, n), slope: viewOf(p.Slope, m, n),
		x: factorOf(p.A, p.TransA, m, k), y: factorOf(p.B, p.TransB, k, n),
		depth: int32(k), scale: cmp.Or(p.Scale, 1), gain: p.Gain, fn: int32(p.Map),
	}
	finish, blocks := finishKernel, ceilDiv(a.c.elements(), threads)
	output := n <= narrow && m <= narrowRows && !p.TransA && p.Bias.Present()
	switch d.flush(); {
	case m == 0 || n == 0:
		return
	case k <= narrow || output && k < narrowDepth:
		finish = shallowKernel
	case output:
		finish, blocks = narrowKernel, int64(m)
	default:
		g := driver.Product{
			C: driver.Operand{At: a.c.at, Stride: p.C.Stride},
			A: driver.Operand{At: a.x.at, Stride: p.A.Stride, Trans: p.TransA},
			B: driver.Operand{At: a.y.at, Stride: p.B.Stride, Trans: p.TransB},
			M: m, N: n, K: k, Alpha: a.scale, Arithmetic: driver.FP32,
		}
		if p.LowPrecision {
			g.Arithmetic = arithmetic[d.precision]
		}
		a.scale = 1
		if p.Bias == p.C {
			g.Beta, a.bias = 1, view{}
		}
		d.do(func() error { return d.multiplier.Multiply(g) })
		if a.bias == (view{}) && p.Map == compute.Identity {
			return
		}
	}
	d.await(waitingProduct, p.C, p.Slope)
	d.product, d.finish, d.blocks = a, finish, blocks
}
