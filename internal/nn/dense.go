package nn

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// affine is y = f(x·W + b), the form of dense layers and of Fourier features alike.
type affine struct {
	w, b          Tensor
	fn            compute.Map
	gain          float32
	fullPrecision bool // its products cancel too much for a lower precision
}

func (l *affine) Outputs() int       { return l.w.Cols }
func (l *affine) Tensors() []*Tensor { return []*Tensor{&l.w, &l.b} }

func (l *affine) Op(d compute.Device, m Mode) Op { return l.op(d, m) }

func (l *affine) op(d compute.Device, m Mode) *affineOp {
	m.Learn = m.Learn && l.w.Learnable
	return &affineOp{
		affine: l, d: d, Mode: m,
		y:     d.Alloc(m.Rows, l.w.Cols),
		slope: m.slopes(d, l.fn, l.w.Cols),
		dx:    allocIf(d, m.Propagate, m.Rows, l.w.Rows),
	}
}

type affineOp struct {
	*affine
	Mode
	d               compute.Device
	x, y, slope, dx compute.Matrix
	update          *compute.Update // of W, if Backward is to apply it
}

func (o *affineOp) lowPrecision() bool { return o.Mode.lowPrecision() && !o.fullPrecision }

func (o *affineOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	y := o.y.Top(x.Rows)
	o.d.Product(compute.Product{
		C: y, A: x, B: o.w.Value, Bias: o.b.Value, Reused: !o.Learn, LowPrecision: o.lowPrecision(),
		Map: o.fn, Gain: o.gain, Slope: o.slope.Top(x.Rows),
	})
	return y
}

func (o *affineOp) Backward(dy compute.Matrix) compute.Matrix {
	if o.slope.Present() {
		o.d.Multiply(dy, dy, o.slope.Top(dy.Rows))
	}
	grad := compute.Product{C: o.w.Grad, A: o.x, TransA: true, B: dy, LowPrecision: o.lowPrecision(), Then: o.update}
	if o.Learn && o.update == nil {
		o.d.Product(grad)
	}
	if o.Learn && o.b.Learnable {
		o.d.SumColumns(o.b.Grad, dy, 1)
	}
	dx := o.dx.Top(dy.Rows)
	if o.Propagate {
		o.d.Product(compute.Product{
			C: dx, A: dy, B: o.w.Value, TransB: true,
			Reused: !o.Learn, LowPrecision: o.lowPrecision(),
		})
	}
	if o.update != nil { // W has been used for the last time
		o.d.Product(grad)
	}
	return dx
}

// dense is an affine layer that learns both W and b.
type dense struct{ affine }

// NewDense returns the layer y = f(x·W + b).
func NewDense(inputs, units int, f compute.Map) Layer {
	return &dense{affine{
		w:  Tensor{Name: "weights", Rows: inputs, Cols: units, Learnable: true, Penalised: true},
		b:  Tensor{Name: "bias", Rows: 1, Cols: units, Learnable: true},
		fn: f,
	}}
}

func (l *dense) Traits() Traits { return Traits{Sign: signOf(l.fn)} }

// Init draws W as Glorot and Bengio (2010) do, and leaves b at zero.
func (l *dense) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	l.w.drawUniform(d, scope, math.Sqrt(6/float64(l.w.Rows+l.w.Cols)))
	return nil, nil
}
