package nn

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/expr"
)

// The rounds of power iteration at the start, and at each step.
const (
	firstPowerRounds = 50
	stepPowerRounds  = 2
)

// bounded is a dense layer with a bound c on the spectral norm of its weights, as in Liu et al.'s SNGP (2020):
//
//	W = V·min(1, c/σ),   σ = ‖V·v‖.
//
// V is what it learns. Power iteration keeps the unit vector v near V's first right singular vector (Miyato et al.,
// 2018). Each training step sets W before it uses it, so that at any other time this is a plain dense layer.
type bounded struct {
	dense
	bound           float64
	free, direction Tensor // V and v
}

// NewBoundedDense returns the layer y = f(x·W + b), with W's spectral norm held under a bound.
func NewBoundedDense(inputs, units int, f compute.Map, bound float64) Layer {
	l := &bounded{dense: *NewDense(inputs, units, f).(*dense), bound: bound}
	l.free = l.w
	l.free.Name = "free weights"
	l.w = Tensor{Name: l.w.Name, Rows: inputs, Cols: units, Derived: true}
	l.direction = Tensor{Name: "direction", Rows: 1, Cols: units, Derived: true}
	return l
}

func (l *bounded) Tensors() []*Tensor { return []*Tensor{&l.w, &l.b, &l.free, &l.direction} }

func (l *bounded) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	if _, err := l.dense.Init(d, scope, rows); err != nil {
		return nil, err
	}
	d.Copy(l.free.Value, l.w.Value)
	l.direction.draw(d, scope.Stream("direction").Normal)
	s := l.shrinker(d)
	s.iterate(firstPowerRounds)
	s.forward(l.w.Value)
	return nil, nil
}

// shrinker takes V to W, and a gradient back.
type shrinker struct {
	*bounded
	d                      compute.Device
	unit, factor, multiply *expr.Bound
	u, du, next, s, ds     compute.Matrix // u is V·v as a row, and s is min(1, c/σ)
}

func (l *bounded) shrinker(d compute.Device) *shrinker {
	inputs, units := l.w.Rows, l.w.Cols
	bind := func(text string, rows, cols int) *expr.Bound {
		f := mustParse(text, expr.Spec{
			Variables: []expr.Variable{{Name: "x", Extent: expr.Full}, {Name: "s", Extent: expr.Scalar}}, Width: cols,
		})
		return f.Bind(d, expr.Size{Rows: rows, Cols: cols}, expr.Wanted{Variables: []string{"x", "s"}})
	}
	return &shrinker{
		bounded: l, d: d,
		unit:     bind("x/sqrt(max(sum(x*x), 1e-30))", 1, units),
		factor:   bind(fmt.Sprintf("min(1, %v/sqrt(sum(x*x)))", l.bound), 1, inputs),
		multiply: bind("s*x", inputs, units),

		u: d.Alloc(1, inputs), du: d.Alloc(1, inputs), next: d.Alloc(1, units), s: d.Alloc(1, 1), ds: d.Alloc(1, 1),
	}
}

func (s *shrinker) setU() {
	s.d.Product(compute.Product{C: s.u, A: s.direction.Value, B: s.free.Value, TransB: true, Reused: true})
}

// iterate moves v along VᵀV·v.
func (s *shrinker) iterate(rounds int) {
	for range rounds {
		s.setU()
		s.d.Product(compute.Product{C: s.next, A: s.u, B: s.free.Value})
		s.unit.Forward(s.direction.Value, []compute.Matrix{s.next}, nil)
	}
}

func (s *shrinker) forward(w compute.Matrix) {
	s.setU()
	s.factor.Forward(s.s, []compute.Matrix{s.u}, nil)
	s.multiply.Forward(w, []compute.Matrix{s.free.Value, s.s}, nil)
}

// backward sets V's gradient from W's. It holds v still, since σ is at its greatest there.
func (s *shrinker) backward(dw compute.Matrix) {
	grad := s.free.Grad
	s.multiply.Backward(dw, []compute.Matrix{grad, s.ds}, nil)
	s.factor.Backward(s.ds, []compute.Matrix{s.du}, nil)
	s.d.Product(compute.Product{C: grad, A: s.du, TransA: true, B: s.direction.Value, Bias: grad})
}

func (l *bounded) Op(d compute.Device, m Mode) Op {
	if !m.Learn {
		return l.dense.Op(d, m)
	}
	own := l.affine
	own.w.Learnable, own.w.Grad = true, d.Alloc(l.w.Rows, l.w.Cols)
	return &boundedOp{inner: own.op(d, m), shrinker: l.shrinker(d), trial: d.Alloc(l.w.Rows, l.w.Cols)}
}

type boundedOp struct {
	inner    *affineOp
	shrinker *shrinker
	trial    compute.Matrix // W, in a pass that must leave no trace
}

func (o *boundedOp) Forward(x compute.Matrix) compute.Matrix {
	w := o.trial
	if !*o.inner.Again {
		w = o.shrinker.w.Value
		o.shrinker.iterate(stepPowerRounds)
	}
	o.shrinker.forward(w)
	o.inner.w.Value = w
	return o.inner.Forward(x)
}

func (o *boundedOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.inner.Backward(dy)
	o.shrinker.backward(o.inner.w.Grad)
	return dx
}
