package nn

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Custom is a user's function of one row and some weights. Start and Backward may be nil.
type Custom struct {
	Inputs, Outputs, Weights int
	Start                    func(w []float64, rng *rand.Rand)
	Forward                  func(y, x, w []float64)
	Backward                 func(dx, dw, dy, x, w []float64)
}

// custom is the layer that runs a Custom.
type custom struct {
	fn Custom
	w  Tensor
}

// NewCustom returns a layer that runs on the host, from one goroutine.
func NewCustom(fn Custom) Layer {
	return &custom{fn, Tensor{Name: "weights", Rows: 1, Cols: fn.Weights, Learnable: true}}
}

// Check reports sizes that no layer can have.
func (c Custom) Check() error {
	if c.Outputs < 1 || c.Weights < 0 || max(c.Outputs, c.Weights) > maxSize {
		return fmt.Errorf("its Size gives %d outputs and %d weights for %d inputs; "+
			"a layer has from 1 to 2³⁰ outputs, and from 0 weights", c.Outputs, c.Weights, c.Inputs)
	}
	return nil
}

func (l *custom) Traits() Traits {
	return Traits{
		Misfit: l.fn.Check(), OnHost: true,
		Sign:             NeverNegative, // if a layer above needs that, its author knows
		NoInputGradient:  l.fn.Backward == nil,
		NoWeightGradient: l.fn.Backward == nil && l.fn.Weights > 0,
	}
}

func (l *custom) Outputs() int { return l.fn.Outputs }

func (l *custom) Tensors() []*Tensor {
	if l.fn.Weights == 0 {
		return nil
	}
	return []*Tensor{&l.w}
}

func (l *custom) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	if l.fn.Weights > 0 && l.fn.Start != nil {
		w := mat.NewDense(1, l.fn.Weights, nil)
		l.fn.Start(w.RawRowView(0), rand.New(scope.Stream("weights")))
		d.Write(l.w.Value, linalg.Narrow(w))
	}
	return nil, nil
}

func (l *custom) Op(d compute.Device, m Mode) Op {
	return &customOp{
		custom: l, Mode: m, d: d, y: d.Alloc(m.Rows, l.fn.Outputs), dx: allocIf(d, m.Propagate, m.Rows, l.fn.Inputs),
	}
}

type customOp struct {
	*custom
	Mode
	d       compute.Device
	x       *mat.Dense
	weights []float64
	y, dx   compute.Matrix
}

func (o *customOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = linalg.Fetch(o.d, x)
	if o.fn.Weights > 0 {
		o.weights = linalg.Fetch(o.d, o.w.Value).RawRowView(0)
	}
	y := mat.NewDense(x.Rows, o.fn.Outputs, nil)
	for i := range x.Rows {
		o.fn.Forward(y.RawRowView(i), o.x.RawRowView(i), o.weights)
	}
	o.d.Write(o.y.Top(x.Rows), linalg.Narrow(y))
	return o.y.Top(x.Rows)
}

func (o *customOp) Backward(grad compute.Matrix) compute.Matrix {
	dy, dx := linalg.Fetch(o.d, grad), mat.NewDense(grad.Rows, o.fn.Inputs, nil)
	dw, total := make([]float64, o.fn.Weights), make([]float32, o.fn.Weights)
	for i := range grad.Rows {
		clear(dw)
		o.fn.Backward(dx.RawRowView(i), dw, dy.RawRowView(i), o.x.RawRowView(i), o.weights)
		for j, g := range dw {
			total[j] += float32(g)
		}
	}
	if o.Learn && len(total) > 0 {
		o.d.Write(o.w.Grad, total)
	}
	if o.Propagate {
		o.d.Write(o.dx.Top(grad.Rows), linalg.Narrow(dx))
	}
	return o.dx.Top(grad.Rows)
}
