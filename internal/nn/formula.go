package nn

import (
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/expr"
)

// Formula describes a layer by a formula in its inputs x, and the starts of the formula's weights.
type Formula struct {
	Expr    string
	Weights map[string]float64
}

func (f Formula) parse(inputs int) (*expr.Formula, error) {
	return expr.Parse(f.Expr, expr.Spec{
		Kind: expr.Layer, Variables: []expr.Variable{{Name: "x", Extent: expr.Full}}, Weights: f.Weights, Width: inputs,
	})
}

// Check reports the mistakes that do not depend on the number of inputs. If it passes, it says whether
// the formula has linear maps.
func (f Formula) Check() (hasMaps bool, err error) {
	parsed, err := f.parse(0)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(parsed.Weights(), isMap), nil
}

func isMap(w expr.Weight) bool { return w.Limit != 0 }

// Build makes the layer of a formula that has been checked.
func (f Formula) Build(in compute.Image) Layer {
	l := &formula{in: in}
	l.f, l.misfit = f.parse(in.Values())
	if l.misfit != nil {
		var err error
		if l.f, err = f.parse(0); err != nil {
			panic(err)
		}
	}
	l.weights = l.f.Weights()
	l.keepsShape = l.Outputs() == in.Values() && !slices.ContainsFunc(l.weights, isMap)
	for _, w := range l.weights {
		t := &Tensor{Name: w.Name, Rows: w.Rows, Cols: w.Cols, Learnable: true, Penalised: isMap(w)}
		if w.Positive {
			t.Name = "log " + w.Name
		}
		if l.keepsShape && w.Cols > 1 {
			t.Cols = in.Channels
		}
		l.tensors = append(l.tensors, t)
	}
	return l
}

// BuildOwn is Build for a user's formula, which is tried on some training rows as soon as it has its first weights.
func (f Formula) BuildOwn(in compute.Image) Layer { return ownFormula{f.Build(in)} }

// ownFormula tells a formula that is undefined on its inputs from one that diverges in training.
type ownFormula struct{ Layer }

func (l ownFormula) Init(d compute.Device, scope random.Scope, rows Rows) ([]float64, error) {
	const tried = 64
	if _, err := l.Layer.Init(d, scope, rows); err != nil {
		return nil, err
	}
	x, err := rows.Inputs(d, rows.Raw(scope.Stream("tried").Perm(rows.Len())[:min(tried, rows.Len())]))
	if err != nil {
		return nil, err
	}
	outputs, err := compute.Download(d, Stack{{Layer: l.Layer}}.Apply(d, x))
	at := slices.IndexFunc(outputs, func(y float32) bool { return !(math.Abs(float64(y)) <= math.MaxFloat32) })
	if err != nil || at < 0 {
		return nil, err
	}
	inputs, err := compute.Download(d, x.Slice(at/l.Outputs(), at/l.Outputs()+1))
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("before any training it gives %v for a row whose inputs lie from %.3g to %.3g; "+
		"keep what it divides by from 0, and what it takes a logarithm, root or power of above 0",
		outputs[at], slices.Min(inputs), slices.Max(inputs))
}

// formula is a layer that package expr computes. If its outputs are
// images, all the pixels share a weight for each channel.
type formula struct {
	in         compute.Image
	f          *expr.Formula
	misfit     error
	keepsShape bool
	weights    []expr.Weight
	tensors    []*Tensor // one for each weight
}

func (l *formula) Outputs() int       { return l.f.Outputs() }
func (l *formula) Tensors() []*Tensor { return slices.Clone(l.tensors) }

func (l *formula) Traits() Traits {
	t := Traits{Misfit: l.misfit}
	if l.keepsShape {
		t.Shape = l.in
	}
	if l.f.NeverNegative() {
		t.Sign = NeverNegative
	}
	for _, w := range l.weights {
		if isMap(w) { // its inputs and outputs are kept, and their gradients
			t.Workspace.PerRow += 2 * float64(w.Rows+w.Cols)
		}
	}
	return t
}

func (l *formula) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	for i, w := range l.weights {
		if isMap(w) {
			l.tensors[i].drawUniform(d, scope.In(w.Name), w.Limit)
		} else {
			d.Fill(l.tensors[i].Value, float32(w.Start))
		}
	}
	return nil, nil
}

func (l *formula) Op(d compute.Device, m Mode) Op {
	m.Learn = m.Learn && len(l.tensors) > 0
	wanted := expr.Wanted{Weights: m.Learn}
	if m.Propagate {
		wanted.Variables = []string{"x"}
	}
	inputs := l.in.Values()
	o := &formulaOp{
		formula: l, Mode: m, d: d, bound: l.f.Bind(d, expr.Size{Rows: m.Rows, Cols: inputs}, wanted),
		y: d.Alloc(m.Rows, l.Outputs()), dx: allocIf(d, m.Propagate, m.Rows, inputs),
	}
	o.bound.Reused, o.bound.LowPrecision = !m.Learn, m.lowPrecision()
	for i, t := range l.tensors {
		value, grad := t.Value, t.Grad
		if t.Cols < l.weights[i].Cols {
			value, grad = d.Alloc(1, inputs), allocIf(d, m.Learn, 1, inputs)
			o.byChannel = append(o.byChannel, i)
		}
		o.values = append(o.values, value)
		o.grads = append(o.grads, grad)
	}
	if o.byChannel != nil {
		o.ones = filled(d, l.in.Pixels(), l.in.Channels, 1)
	}
	return o
}

type formulaOp struct {
	*formula
	Mode
	d     compute.Device
	bound *expr.Bound
	y, dx compute.Matrix

	// The weights and their gradients, as the formula takes them. Those that byChannel
	// lists are repeated for every pixel, and the others are the tensors' own.
	values, grads []compute.Matrix
	byChannel     []int
	ones          compute.Matrix
}

func (o *formulaOp) byPixel(m compute.Matrix) compute.Matrix {
	return m.Reshape(o.in.Pixels(), o.in.Channels)
}

func (o *formulaOp) Forward(x compute.Matrix) compute.Matrix {
	for _, i := range o.byChannel {
		o.d.Multiply(o.byPixel(o.values[i]), o.ones, o.tensors[i].Value)
	}
	y := o.y.Top(x.Rows)
	o.bound.Forward(y, []compute.Matrix{x}, o.values)
	return y
}

func (o *formulaOp) Backward(dy compute.Matrix) compute.Matrix {
	dx := o.dx.Top(dy.Rows)
	o.bound.Backward(dy, []compute.Matrix{dx}, o.grads)
	if o.Learn {
		for _, i := range o.byChannel {
			o.d.SumColumns(o.tensors[i].Grad, o.byPixel(o.grads[i]), 1)
		}
	}
	return dx
}

// NewLayerNorm returns Ba, Kiros and Hinton's (2016) normalisation of each example by its own mean and variance.
func NewLayerNorm(in compute.Image) Layer {
	return Formula{
		Expr:    "centred := x - mean(x); scale*centred*(1/sqrt(mean(centred*centred) + 1e-5)) + shift",
		Weights: map[string]float64{"scale": 1, "shift": 0},
	}.Build(in)
}

// activated is a layer with a formula applied to its outputs. Its tensors, and their first values, are the layer's own.
type activated struct {
	Layer
	f Layer
}

// WithActivation applies an element-wise formula that has no weights to the outputs of a layer that has no landmarks.
func WithActivation(l Layer, f Formula) Layer {
	if Check(l) != nil {
		return l
	}
	return &activated{l, f.Build(ShapeOf(l))}
}

func (l *activated) Traits() Traits {
	t := l.Layer.Traits()
	t.Sign = l.f.Traits().Sign
	t.Workspace.PerRow += 2 * float64(l.Outputs())
	if t.Shape.Pixels() > 1 {
		t.Workspace.Images += l.Outputs()
	}
	return t
}

func (l *activated) Op(d compute.Device, m Mode) Op {
	return &activatedOp{l.Layer.Op(d, m), l.f.Op(d, Mode{Rows: m.Rows, Propagate: m.Learn || m.Propagate})}
}

type activatedOp struct{ inner, f Op }

func (o *activatedOp) refresh() { refresh(o.inner) }

func (o *activatedOp) Forward(x compute.Matrix) compute.Matrix {
	return o.f.Forward(o.inner.Forward(x))
}

func (o *activatedOp) Backward(dy compute.Matrix) compute.Matrix {
	return o.inner.Backward(o.f.Backward(dy))
}

// beforeActivation returns the Op whose outputs op activates, or else op itself.
func beforeActivation(op Op) Op {
	if a, ok := op.(*activatedOp); ok {
		return a.inner
	}
	return op
}

// mustParse reads one of this package's own formulas.
func mustParse(text string, spec expr.Spec) *expr.Formula {
	f, err := expr.Parse(text, spec)
	if err != nil {
		panic(err)
	}
	return f
}
