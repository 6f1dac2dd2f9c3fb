package cuda

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

const (
	// sharedStack is the kernels' SHARED_STACK.
	sharedStack = 2048
	// spillBytes bounds the working memory of wider stacks, by taking fewer rows at a time.
	spillBytes = 32 << 20
)

// The kernels' structs of the same names.
type (
	stacks struct {
		b, order, g, s, x view
		spill             driver.Address
		scale             float32
	}
	fastfood struct {
		stacks          stacks
		y, slope, phase view
		gain            float32
	}
	fastfoodGrad struct {
		stacks                    stacks
		dy, slope, dx, db, dg, ds view
	}
)

var (
	fastfoodKernel     = define[fastfood]("fastfood")
	fastfoodGradKernel = define[fastfoodGrad]("fastfoodGrad")
)

// stacksOf also returns how many blocks may share so many tasks.
func (d *Device) stacksOf(p compute.Stacks, x compute.Matrix, outputs, tasks int) (_ stacks, blocks int64) {
	count, size := p.Dims(x.Cols, outputs)
	s := stacks{
		b: whole(p.B), order: viewOf(p.Order, count, size), g: viewOf(p.G, count, size), s: viewOf(p.S, count,
			size), x: whole(x), scale: p.Scale,
	}
	blocks = int64(tasks)
	if size > sharedStack {
		each := 3 * 4 * int64(size)
		blocks = min(blocks, mostBlocks, ceilDiv(spillBytes, each))
		s.spill = d.reserve(&d.scratch, blocks*each)
	}
	return s, blocks
}

// Fastfood implements compute.Device.
func (d *Device) Fastfood(p compute.Fastfood) {
	r, c := p.X.Rows, p.Y.Cols
	s, blocks := d.stacksOf(p.Stacks, p.X, c, r*p.B.Rows)
	fastfoodKernel.launch(d, blocks,
		fastfood{s, viewOf(p.Y, r, c), viewOf(p.Slope, r, c), viewOf(p.Phase, 1, c), p.Gain})
}

// FastfoodGrad implements compute.Device.
func (d *Device) FastfoodGrad(p compute.FastfoodGrad) {
	r, c, all := p.X.Rows, p.DY.Cols, p.B.Rows*p.B.Cols
	s, blocks := d.stacksOf(p.Stacks, p.X, c, r)
	fastfoodGradKernel.launch(d, blocks, fastfoodGrad{
		s, viewOf(p.DY, r, c), viewOf(p.Slope, r, c), viewOf(p.DX, r, p.X.Cols), viewOf(p.DB, r, all), viewOf(p.DG, r,
			all), viewOf(p.DS, r, all),
	})
}
