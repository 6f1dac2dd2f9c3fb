package nn

import (
	"errors"
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// windowed is a layer that slides a window over images.
type windowed struct {
	compute.Window
	channels int // of the outputs
}

func (l *windowed) shape() compute.Image { return l.Out(l.channels) }
func (l *windowed) Outputs() int         { return l.shape().Values() }

// ErrWindow is wrapped by the error for a window that is larger than its image.
var ErrWindow = errors.New("window does not fit its inputs")

func (l *windowed) check() error {
	if min(l.In.Height, l.In.Width)+2*l.Padding < l.Size {
		return fmt.Errorf("its %d×%d %w, which are %v; make the window smaller, or shrink the images less below it "+
			"(any layer that is not for images leaves them 1×1)", l.Size, l.Size, ErrWindow, l.In)
	}
	out := l.shape()
	outputs := float64(out.Height) * float64(out.Width) * float64(out.Channels)
	depth := float64(l.Size) * float64(l.Size) * float64(l.In.Channels)
	const mostPixels = 1 << 24 // pooling keeps a pixel's number in a float32
	if outputs > maxSize || depth > maxSize || l.In.Pixels() > mostPixels {
		return fmt.Errorf("it would take %v to %v through a %d×%d window, which is too large",
			l.In, out, l.Size, l.Size)
	}
	return nil
}

// convolution is y = f(x ⋆ W + b).
type convolution struct {
	windowed
	w, b Tensor
	fn   compute.Map
}

// NewConvolution returns a layer with so many filters.
func NewConvolution(w compute.Window, filters int, f compute.Map) Layer {
	return &convolution{
		windowed: windowed{w, filters}, fn: f,
		w: Tensor{Name: "weights", Rows: w.Depth(), Cols: filters, Learnable: true, Penalised: true},
		b: Tensor{Name: "bias", Rows: 1, Cols: filters, Learnable: true},
	}
}

func (l *convolution) Tensors() []*Tensor { return []*Tensor{&l.w, &l.b} }

func (l *convolution) Traits() Traits {
	return Traits{Misfit: l.check(), Shape: l.shape(), Sign: signOf(l.fn)}
}

// Init draws W as He et al. (2015) do, which keeps the outputs' size through many ReLUs.
func (l *convolution) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	l.w.drawUniform(d, scope, math.Sqrt(6/float64(l.w.Rows)))
	return nil, nil
}

func (l *convolution) Op(d compute.Device, m Mode) Op {
	return &convolutionOp{
		convolution: l, Mode: m, d: d, y: d.Alloc(m.Rows, l.Outputs()), slope: m.slopes(d, l.fn, l.Outputs()),
		dx: allocIf(d, m.Propagate, m.Rows, l.In.Values()), sums: allocIf(d, m.Learn, 1, l.Outputs()),
	}
}

type convolutionOp struct {
	*convolution
	Mode
	d                     compute.Device
	x, y, slope, dx, sums compute.Matrix
}

func (o *convolutionOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	y := o.y.Top(x.Rows)
	o.d.Convolve(compute.Convolve{
		Window: o.Window, Y: y, X: x, W: o.w.Value, Bias: o.b.Value, Map: o.fn, Slope: o.slope.Top(x.Rows),
		LowPrecision: o.lowPrecision(),
	})
	return y
}

func (o *convolutionOp) Backward(dy compute.Matrix) compute.Matrix {
	if o.slope.Present() {
		o.d.Multiply(dy, dy, o.slope.Top(dy.Rows))
	}
	grad := compute.ConvolveGrad{
		Window: o.Window, X: o.x, W: o.w.Value, DY: dy, DX: o.dx.Top(dy.Rows), LowPrecision: o.lowPrecision(),
	}
	if o.Learn {
		grad.DW = o.w.Grad
		o.d.SumColumns(o.sums, dy, 1)
		o.d.SumColumns(o.b.Grad, o.sums.Reshape(o.shape().Pixels(), o.channels), 1)
	}
	o.d.ConvolveGrad(grad)
	return grad.DX
}
