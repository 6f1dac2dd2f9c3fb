package nn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/expr"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// ColumnFourier describes random Fourier features of each input alone. Input k has D of them,
//
//	zₖⱼ = √(2/D)·cos(xₖ·Ωₖⱼ + bₖⱼ),
//
// so that z(x)·z(y) tends to the sum of the kernel over the inputs. With Mix, each input's
// features are mapped to so many outputs by weights of its own, as in Gorishniy et al. (2022).
// The outputs are every input's first, then every input's second, and so on.
type ColumnFourier struct {
	Kernel        kernel.Kernel
	Features, Mix int
	Learn         bool
}

const (
	// mostColumnFeatures bounds Features and Mix, since each output of an input is an operation of its own.
	mostColumnFeatures = 1024
	// columnPace lets frequencies and mixing weights, which are about 1 in size, keep up with dense layers' weights.
	columnPace = 10
)

// Resolve checks f and fills in its defaults.
func (f ColumnFourier) Resolve() (ColumnFourier, error) {
	f.Features = cmp.Or(f.Features, 16)
	switch {
	case f.Features < 0 || f.Features > mostColumnFeatures:
		return f, fmt.Errorf("with PerColumn, Features counts those of one input; give from 1 to %d, not %d",
			mostColumnFeatures, f.Features)
	case f.Mix < 0 || f.Mix > f.Features:
		return f, fmt.Errorf("the Mix is %d; give from 1 to the %d Features, or 0 for none", f.Mix, f.Features)
	}
	_, err := f.Kernel.Spectrum()
	return f, err
}

// Build makes the layer.
func (f ColumnFourier) Build(inputs int) Layer {
	return withBandwidth(&columnFourier{
		ColumnFourier: f, inputs: inputs,
		frequencies: Tensor{Name: "frequencies", Rows: inputs, Cols: f.Features, Learnable: f.Learn, Pace: columnPace},
		phases:      Tensor{Name: "phases", Rows: inputs, Cols: f.Features},
		mixing:      Tensor{Name: "weights", Rows: f.Mix * inputs, Cols: f.Features, Learnable: true, Pace: columnPace},
	}, f.Kernel, inputs)
}

type columnFourier struct {
	ColumnFourier
	inputs              int
	frequencies, phases Tensor
	mixing              Tensor // a row for each output
}

// blocks returns how many outputs each input has.
func (l *columnFourier) blocks() int  { return cmp.Or(l.Mix, l.Features) }
func (l *columnFourier) Outputs() int { return l.blocks() * l.inputs }

func (l *columnFourier) Traits() Traits {
	return Traits{Misfit: cmp.Or(CheckSize("the number of its outputs", l.Outputs()), l.Kernel.Fits(1))}
}

func (l *columnFourier) Tensors() []*Tensor {
	if l.Mix == 0 {
		return []*Tensor{&l.frequencies, &l.phases}
	}
	return []*Tensor{&l.frequencies, &l.phases, &l.mixing}
}

func (l *columnFourier) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	values, err := l.Kernel.Frequencies(scope, 1, l.inputs*l.Features, false)
	if err != nil {
		return nil, err
	}
	d.Write(l.frequencies.Value, values)
	drawPhases(d, &l.phases, scope)
	if l.Mix > 0 {
		l.mixing.drawUniform(d, scope, 1)
	}
	return nil, nil
}

// Op computes each block of outputs as a sum over features, so that the features themselves never reach memory.
// Without Mix, a block's sum has one term.
func (l *columnFourier) Op(d compute.Device, m Mode) Op {
	text, terms := "sum(%v*cos(w*x + b))", 1
	if l.Mix > 0 {
		text, terms = "sum(%v*a*cos(w*x + b))", l.Features
	}
	f := mustParse(fmt.Sprintf(text, math.Sqrt(2*l.Kernel.Variance()/float64(l.Features))), expr.Spec{
		Kind: expr.Kernel,
		Variables: []expr.Variable{
			{Name: "x", Extent: expr.Full}, {Name: "w", Extent: expr.ColumnTerms},
			{Name: "a", Extent: expr.ColumnTerms}, {Name: "b", Extent: expr.ColumnTerms},
		},
	})
	var wanted expr.Wanted
	for name, wants := range map[string]bool{"x": m.Propagate, "w": m.Learn && l.Learn, "a": m.Learn} {
		if wants {
			wanted.Variables = append(wanted.Variables, name)
		}
	}
	o := &columnFourierOp{
		columnFourier: l, d: d, y: d.Alloc(m.Rows, l.Outputs()),
		dx: allocIf(d, m.Propagate, m.Rows, l.inputs), dxPart: allocIf(d, m.Propagate, m.Rows, l.inputs),
		dwPart: allocIf(d, m.Learn && l.Learn && l.Mix > 0, l.inputs, l.Features),
	}
	for range l.blocks() {
		o.bound = append(o.bound, f.Bind(d, expr.Size{Rows: m.Rows, Cols: l.inputs, Depth: terms}, wanted))
	}
	return o
}

type columnFourierOp struct {
	*columnFourier
	d              compute.Device
	bound          []*expr.Bound // one a block
	y, dx          compute.Matrix
	dxPart, dwPart compute.Matrix // what a block after the first adds to a gradient
}

func (o *columnFourierOp) block(y compute.Matrix, i int) compute.Matrix {
	return y.Columns(i*o.inputs, (i+1)*o.inputs)
}

// featuresOf returns a block's part of a matrix that has a column for each feature.
func (o *columnFourierOp) featuresOf(m compute.Matrix, block int) compute.Matrix {
	if o.Mix > 0 {
		return m
	}
	return m.Columns(block, block+1)
}

func (o *columnFourierOp) mixingOf(m compute.Matrix, block int) compute.Matrix {
	return m.Slice(block*o.inputs, (block+1)*o.inputs)
}

func (o *columnFourierOp) Forward(x compute.Matrix) compute.Matrix {
	y := o.y.Top(x.Rows)
	for i, bound := range o.bound {
		w, b := o.featuresOf(o.frequencies.Value, i), o.featuresOf(o.phases.Value, i)
		bound.Forward(o.block(y, i), []compute.Matrix{x, w, o.mixingOf(o.mixing.Value, i), b}, nil)
	}
	return y
}

func (o *columnFourierOp) Backward(dy compute.Matrix) compute.Matrix {
	total := o.dx.Top(dy.Rows)
	for i, bound := range o.bound {
		dx, dw := total, o.featuresOf(o.frequencies.Grad, i)
		addsX, addsW := i > 0 && total.Present(), i > 0 && o.dwPart.Present()
		if addsX {
			dx = o.dxPart.Top(dy.Rows)
		}
		if addsW {
			dw = o.dwPart
		}
		bound.Backward(o.block(dy, i), []compute.Matrix{dx, dw, o.mixingOf(o.mixing.Grad, i)}, nil)
		if addsX {
			o.d.Add(total, 1, dx, total)
		}
		if addsW {
			o.d.Add(o.frequencies.Grad, 1, dw, o.frequencies.Grad)
		}
	}
	return total
}
