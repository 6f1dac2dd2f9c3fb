package cuda

import (
	"cmp"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// The kernels' structs of the same names.
type (
	loss struct {
		z, t, each, grad, history, totals view
		rows, clock                       driver.Address
		squared                           int32
	}
	update struct {
		w, grad, m, v                      view
		rule                               int32
		beta1, beta2, epsilon, decay, pace float32
		logBeta1, logBeta2                 float32
	}
	updates struct {
		updates     [8]update
		clock       driver.Address
		count, tick int32
	}
	draw struct {
		dst, src, plus, minus view
		clock                 driver.Address
		key                   random.Key
		scale                 float32
	}
)

var (
	lossKernel     = define[loss]("loss")
	updateKernel   = define[updates]("update")
	maskKernel     = define[draw]("dropoutMask")
	perturbKernel  = define[draw]("perturb")
	estimateKernel = define[draw]("estimate")
)

// Loss implements compute.Device.
func (d *Device) Loss(p compute.Loss) {
	r, c := p.Outputs.Rows, p.Outputs.Cols
	a := loss{
		z: whole(p.Outputs), t: viewOf(p.Targets, r, c), each: viewOf(p.Each, 1, r), grad: viewOf(p.Grad, r, c),
		history: whole(p.History), totals: viewOf(p.Totals, 1, 2), clock: d.clock.at, squared: flag(p.Squared),
	}
	if p.History.Present() {
		p.History.Slice(d.steps[0].First, d.steps[0].First+r).MustBe(r, c)
	}
	if p.Totals.Present() {
		a.rows = d.reserve(&d.scratch, 2*4*int64(r))
	}
	lossKernel.launch(d, ceilDiv(r, warps), a)
}

// Update implements compute.Device.
func (d *Device) Update(p compute.Update) {
	r, c := p.Dims()
	d.update(update{
		whole(p.W), viewOf(p.Grad, r, c), viewOf(p.M, r, c), viewOf(p.V, r, c),
		int32(p.Rule), p.Beta1, p.Beta2, p.Epsilon, p.Decay, cmp.Or(p.Pace, 1),
		float32(math.Log(float64(p.Beta1))), float32(math.Log(float64(p.Beta2))),
	}, p.W, p.Grad, p.M, p.V)
}

// Mask implements compute.Device.
func (d *Device) Mask(dst compute.Matrix, rate float32, key random.Key) {
	maskKernel.over(d, whole(dst), draw{dst: whole(dst), clock: d.clock.at, key: key, scale: rate})
}

// Perturb implements compute.Device.
func (d *Device) Perturb(p compute.Perturb) {
	dst := whole(p.Dst)
	perturbKernel.over(d, dst,
		draw{dst: dst, src: viewOf(p.Src, p.Dst.Rows, p.Dst.Cols), clock: d.clock.at, key: p.Key, scale: p.Sign})
}

// Estimate implements compute.Device.
func (d *Device) Estimate(p compute.Estimate) {
	dst, n := whole(p.Grad), p.Losses()
	estimateKernel.over(d, dst, draw{
		dst: dst, plus: viewOf(p.Plus, 1, n), minus: viewOf(p.Minus, 1, n), clock: d.clock.at, key: p.Key,
		scale: p.Scale,
	})
}
