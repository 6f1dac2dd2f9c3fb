package nn

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// Fastfood describes the map of Le, Sarlós and Smola (2013): random Fourier
// features whose frequencies are stacks of
//
//	V = S·H·G·Π·H·B,
//
// with H a Hadamard transform, Π a permutation and the others diagonal: B is ±1,
// G is normal, and S gives each row the length of a true frequency. Yang et al.'s
// (2015) adaptive form learns S, G and B.
type Fastfood struct {
	Kernel   kernel.Kernel
	Features int
	Learn    bool
}

// Resolve checks f and fills in its defaults.
func (f Fastfood) Resolve() (Fastfood, error) {
	f.Features = cmp.Or(f.Features, 2048)
	return f, cmp.Or(CheckSize("Features", f.Features), checkIsotropic("Fastfood", f.Kernel))
}

// Build makes the layer.
func (f Fastfood) Build(inputs int) Layer {
	size := max(compute.MinStack, 1<<bits.Len(uint(inputs-1)))
	diagonal := func(name string, learnable bool) Tensor {
		return Tensor{Name: name, Rows: (f.Features + size - 1) / size, Cols: size, Learnable: learnable}
	}
	return withBandwidth(&fastfood{
		Fastfood: f, inputs: inputs,
		s: diagonal("S", f.Learn), g: diagonal("G", f.Learn), b: diagonal("B", f.Learn),
		order:  diagonal("permutation", false),
		phases: Tensor{Name: "phases", Rows: 1, Cols: f.Features},
	}, f.Kernel, inputs)
}

// fastfood is the layer. Each of its diagonals has a row a stack.
type fastfood struct {
	Fastfood
	inputs                 int
	s, g, b, order, phases Tensor
}

func (l *fastfood) Traits() Traits     { return Traits{spread: spreadOf(l.Kernel)} }
func (l *fastfood) Outputs() int       { return l.Features }
func (l *fastfood) Tensors() []*Tensor { return []*Tensor{&l.s, &l.g, &l.b, &l.order, &l.phases} }

// Init leaves the frequencies' common size out of S, so that all three diagonals
// are near 1 and one rate suits them.
func (l *fastfood) Init(d compute.Device, scope random.Scope, _ Rows) ([]float64, error) {
	spectrum, err := l.Kernel.Spectrum()
	if err != nil {
		return nil, err
	}
	var s, g, b, order []float32
	size, rng := l.s.Cols, scope.Stream("stacks")
	for range l.s.Rows {
		var squares float64
		for _, from := range rng.Perm(size) {
			x := rng.Normal()
			squares += x * x
			g = append(g, float32(x))
			b = append(b, float32(1-2*rng.IntN(2)))
			order = append(order, float32(from))
		}
		// A row of H·G·Π·H·B has the length √size·‖G‖, and a standard normal vector's is χ.
		for range size {
			s = append(s, float32(spectrum.Stretch(rng)*math.Sqrt(kernel.SquaredNormals(size, rng)/squares)))
		}
	}
	d.Write(l.s.Value, s)
	d.Write(l.g.Value, g)
	d.Write(l.b.Value, b)
	d.Write(l.order.Value, order)
	drawPhases(d, &l.phases, scope)
	return nil, nil
}

func (l *fastfood) Op(d compute.Device, m Mode) Op {
	m.Learn = m.Learn && l.Learn
	o := &fastfoodOp{
		layer: l, Mode: m, d: d,
		stacks: compute.Stacks{
			B: l.b.Value, Order: l.order.Value, G: l.g.Value, S: l.s.Value,
			Scale: float32(l.Kernel.Unit() / math.Sqrt(float64(l.s.Cols))),
		},
		y: d.Alloc(m.Rows, l.Features), slope: allocIf(d, m.Learn || m.Propagate, m.Rows, l.Features),
		dx: allocIf(d, m.Propagate, m.Rows, l.inputs),
	}
	for i := range o.each {
		o.each[i] = allocIf(d, m.Learn, m.Rows, l.s.Rows*l.s.Cols)
	}
	return o
}

type fastfoodOp struct {
	Mode
	layer           *fastfood
	d               compute.Device
	stacks          compute.Stacks
	x, y, slope, dx compute.Matrix
	each            [3]compute.Matrix // each example's gradient of S, G and B
}

func (o *fastfoodOp) Forward(x compute.Matrix) compute.Matrix {
	o.x = x
	y := o.y.Top(x.Rows)
	o.d.Fastfood(compute.Fastfood{
		Stacks: o.stacks, Y: y, X: x, Slope: o.slope.Top(x.Rows),
		Phase: o.layer.phases.Value, Gain: float32(math.Sqrt(2 / float64(y.Cols))),
	})
	return y
}

func (o *fastfoodOp) Backward(dy compute.Matrix) compute.Matrix {
	n, l := dy.Rows, o.layer
	o.d.FastfoodGrad(compute.FastfoodGrad{
		Stacks: o.stacks, X: o.x, DY: dy, Slope: o.slope.Top(n), DX: o.dx.Top(n),
		DS: o.each[0].Top(n), DG: o.each[1].Top(n), DB: o.each[2].Top(n),
	})
	for i, t := range [...]*Tensor{&l.s, &l.g, &l.b} {
		for k := 0; o.Learn && k < t.Rows; k++ {
			o.d.SumColumns(t.Grad.Slice(k, k+1), o.each[i].Top(n).Columns(k*t.Cols, (k+1)*t.Cols), 1)
		}
	}
	return o.dx.Top(n)
}
