package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

const (
	// normMomentum is each batch's share in the running statistics, as in PyTorch.
	normMomentum = 0.1
	// normValues is about how many of each channel's values give the first statistics.
	normValues = 256
)

// batchNorm is Ioffe and Szegedy's (2015)
//
//	y = f(scale·(x − μ)/√(σ² + ε) + shift),
//
// for each channel. While it learns, μ and σ² are those of the batch's examples;
// landmarks use them and add nothing to them. Otherwise they are running means of those.
type batchNorm struct {
	sameShape
	scale, shift, mean, variance Tensor
	fn                           compute.Map
}

// NewBatchNorm returns the layer.
func NewBatchNorm(in compute.Image, f compute.Map) Layer {
	tensor := func(name string, learnable bool) Tensor {
		return Tensor{Name: name, Rows: 1, Cols: in.Channels, Learnable: learnable, Derived: !learnable}
	}
	return &batchNorm{
		sameShape: sameShape{in}, fn: f,
		scale: tensor("scale", true), shift: tensor("shift", true),
		mean: tensor("mean", false), variance: tensor("variance", false),
	}
}

func (l *batchNorm) Tensors() []*Tensor { return []*Tensor{&l.scale, &l.shift, &l.mean, &l.variance} }

func (l *batchNorm) Traits() Traits { return Traits{Shape: l.in, Sign: signOf(l.fn), MixesRows: true} }

// Init starts the running statistics at those of some training rows. A kernel layer
// above then takes its γ and its W from inputs like those that training will give it.
func (l *batchNorm) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	count := min(rows.Len(), max(32, normValues/l.in.Pixels()))
	some := scope.Stream("statistics").Perm(rows.Len())[:count]
	x, err := rows.Inputs(d, rows.Raw(some))
	if err != nil {
		return nil, err
	}
	d.Fill(l.scale.Value, 1)
	d.Normalize(compute.Normalize{
		Channels: compute.Channels{
			Scale: l.scale.Value, Mean: l.mean.Value, Variance: l.variance.Value, Examples: x.Rows,
		},
		Y: d.Alloc(x.Rows, x.Cols), X: x, Shift: l.shift.Value,
	})
	return nil, nil
}

func (l *batchNorm) Op(d compute.Device, m Mode) Op {
	o := &batchNormOp{
		batchNorm: l, Mode: m, d: d, y: d.Alloc(m.Rows, l.Outputs()), slope: m.slopes(d, l.fn, l.Outputs()),
		own:      allocIf(d, m.Learn || m.Propagate, 2, l.in.Channels),
		channels: compute.Channels{Scale: l.scale.Value, Mean: l.mean.Value, Variance: l.variance.Value},
	}
	if m.Learn {
		o.channels.Mean, o.channels.Variance = o.own.Top(1), o.own.Slice(1, 2)
	}
	return o
}

type batchNormOp struct {
	*batchNorm
	Mode
	d           compute.Device
	channels    compute.Channels
	x, y, slope compute.Matrix
	own         compute.Matrix // the batch's statistics; or if it is frozen, gradients that nobody wants
}

func (o *batchNormOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	if o.Learn {
		o.channels.Examples = x.Rows - o.LandmarkRows
	}
	y := o.y.Top(x.Rows)
	o.d.Normalize(compute.Normalize{
		Channels: o.channels, Y: y, X: x, Shift: o.shift.Value, Map: o.fn, Slope: o.slope.Top(x.Rows),
	})
	n := float32(o.channels.Examples * o.in.Pixels())
	if n > 1 && !*o.Again {
		o.follow(o.mean.Value, o.channels.Mean, 1)
		o.follow(o.variance.Value, o.channels.Variance, n/(n-1))
	}
	return y
}

// follow moves a running statistic towards factor times the batch's.
func (o *batchNormOp) follow(running, batch compute.Matrix, factor float32) {
	o.d.Add(running, 1-normMomentum, running, compute.Matrix{})
	o.d.Add(running, normMomentum*factor, batch, running)
}

func (o *batchNormOp) Backward(dy compute.Matrix) compute.Matrix {
	grad := compute.NormalizeGrad{
		Channels: o.channels, DY: dy, X: o.x, Slope: o.slope.Top(dy.Rows), DScale: o.scale.Grad, DShift: o.shift.Grad,
	}
	if !o.Learn {
		grad.DScale, grad.DShift = o.own.Top(1), o.own.Slice(1, 2)
	}
	o.d.NormalizeGrad(grad)
	return dy
}
