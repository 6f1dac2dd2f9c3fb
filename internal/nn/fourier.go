package nn

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Fourier describes Rahimi and Recht's (2007) random feature map, in either form:
//
//	z(x) = √(2/D)·cos(x·Ω + b),  b ~ U(0, 2π),    or    √(2/D)·[cos(x·Ω), sin(x·Ω)].
//
// With Ω's columns from the kernel's spectral density, z(x)·z(y) tends to k(x, y) as D grows.
type Fourier struct {
	Kernel            kernel.Kernel
	Features          int
	Pairs, Orthogonal bool
	Learn             bool
	Given             *Given // Ω; then there is no Kernel
}

// Resolve checks f and fills in its defaults.
func (f Fourier) Resolve() (Fourier, error) {
	if f.Given == nil {
		f.Features = cmp.Or(f.Features, 2048)
		if f.Pairs && f.Features%2 != 0 {
			return f, fmt.Errorf("with Pairs, Features must be even, not %d", f.Features)
		}
		_, err := f.Kernel.Spectrum()
		if f.Orthogonal {
			err = checkIsotropic("Orthogonal", f.Kernel)
		}
		return f, cmp.Or(CheckSize("Features", f.Features), err)
	}
	features := f.Given.Cols
	if f.Pairs {
		features *= 2
	}
	if f.Features != 0 && f.Features != features {
		return f, fmt.Errorf("the Frequencies give %d features, but Features is %d; leave it at 0",
			features, f.Features)
	}
	f.Features = features
	if f.Orthogonal || f.Kernel.Present() {
		return f, errors.New("given Frequencies are used as they are; leave out Kernel and Orthogonal")
	}
	return f, nil
}

// checkIsotropic refuses a kernel whose frequencies are not alike in every direction, for one that needs them to be.
func checkIsotropic(needer string, k kernel.Kernel) error {
	spectrum, err := k.Spectrum()
	if err == nil && !spectrum.Isotropic() {
		err = fmt.Errorf("%s needs a kernel known to depend on ‖x−y‖ alone, which %s is not; use plain RFF",
			needer, k.Name)
	}
	return err
}

// spreadOf returns the function that measures a kernel's [Spread].
func spreadOf(k kernel.Kernel) func(compute.Device, compute.Matrix) (float64, error) {
	return func(d compute.Device, x compute.Matrix) (float64, error) {
		rows, err := linalg.ToHost(d, x)
		return k.Spread(rows), err
	}
}

// Build makes the layer.
func (f Fourier) Build(inputs int) Layer {
	l := &fourier{Fourier: f, affine: affine{
		w:    Tensor{Name: "frequencies", Rows: inputs, Cols: f.Features, Learnable: f.Learn},
		b:    Tensor{Name: "phases", Rows: 1, Cols: f.Features},
		fn:   compute.Cosine,
		gain: float32(math.Sqrt(2 * f.Kernel.Variance() / float64(f.Features))),
	}}
	if f.Pairs {
		l.w.Cols /= 2
		return withBandwidth(&pairs{l}, f.Kernel, inputs)
	}
	return withBandwidth(l, f.Kernel, inputs)
}

// fourier is the first form, a dense layer of cosines.
type fourier struct {
	Fourier
	affine
}

func (l *fourier) Traits() Traits {
	return Traits{Misfit: l.Kernel.Fits(l.w.Rows), spread: spreadOf(l.Kernel)}
}

func (l *fourier) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	drawPhases(d, &l.b, scope)
	return nil, l.initFrequencies(d, scope)
}

func drawPhases(d compute.Device, t *Tensor, scope random.Scope) {
	rng := scope.Stream("phases")
	t.draw(d, func() float64 { return 2 * math.Pi * rng.Float64() })
}

func (l *fourier) initFrequencies(d compute.Device, scope random.Scope) error {
	if g := l.Given; g != nil {
		if g.Rows != l.w.Rows {
			return fmt.Errorf("the Frequencies are %d×%d, but the layer has %d inputs; "+
				"give a row for each input and a column for each frequency", g.Rows, g.Cols, l.w.Rows)
		}
		d.Write(l.w.Value, linalg.Narrow(g))
		return nil
	}
	values, err := l.Kernel.Frequencies(scope, l.w.Rows, l.w.Cols, l.Orthogonal)
	if err == nil {
		d.Write(l.w.Value, values)
	}
	return err
}

// pairs is the second form, which has half as many frequencies and no phases.
type pairs struct{ of *fourier }

func (l *pairs) Traits() Traits     { return l.of.Traits() }
func (l *pairs) Outputs() int       { return l.of.Features }
func (l *pairs) Tensors() []*Tensor { return []*Tensor{&l.of.w} }

func (l *pairs) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	return nil, l.of.initFrequencies(d, scope)
}

func (l *pairs) Op(d compute.Device, m Mode) Op {
	w := &l.of.w
	m.Learn = m.Learn && w.Learnable
	return &pairsOp{
		d: d, Mode: m, w: w, gain: l.of.gain, y: d.Alloc(m.Rows, 2*w.Cols), dx: allocIf(d, m.Propagate, m.Rows, w.Rows),
	}
}

type pairsOp struct {
	Mode
	d        compute.Device
	w        *Tensor
	gain     float32
	x, y, dx compute.Matrix
}

func halves(m compute.Matrix) (left, right compute.Matrix) {
	return m.Columns(0, m.Cols/2), m.Columns(m.Cols/2, m.Cols)
}

func (o *pairsOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	// The slope of the cosine at −x·Ω is the sine at x·Ω.
	cos, sin := halves(o.y.Top(x.Rows))
	o.d.Product(compute.Product{
		C: cos, Slope: sin, A: x, B: o.w.Value, Scale: -1, Map: compute.Cosine, Gain: o.gain, Reused: !o.Learn,
		LowPrecision: o.lowPrecision(),
	})
	return o.y.Top(x.Rows)
}

func (o *pairsOp) Backward(dy compute.Matrix) compute.Matrix {
	cos, sin := halves(o.y.Top(dy.Rows))
	phase, other := halves(dy)
	o.d.Multiply(phase, phase, sin)
	o.d.Multiply(other, other, cos)
	o.d.Add(phase, -1, phase, other)
	if o.Learn {
		o.d.Product(compute.Product{C: o.w.Grad, A: o.x, TransA: true, B: phase, LowPrecision: o.lowPrecision()})
	}
	dx := o.dx.Top(dy.Rows)
	if o.Propagate {
		o.d.Product(compute.Product{
			C: dx, A: phase, B: o.w.Value, TransB: true,
			Reused: !o.Learn, LowPrecision: o.lowPrecision(),
		})
	}
	return dx
}
