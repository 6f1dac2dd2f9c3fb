package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// A maker makes a layer for inputs of some width. These functions are the tests' only calls of the constructors.
type maker func(inputs int) Level

func gaussian(gamma float64) kernel.Kernel { return kernel.Kernel{Family: kernel.RBF{}, Gamma: gamma} }

func denseOf(units int, f compute.Map) maker {
	return func(in int) Level { return Level{Layer: NewDense(in, units, f), Learn: true} }
}

func dropoutOf(rate float64) maker {
	return func(in int) Level { return Level{Layer: NewDropout(Flat(in), rate, random.Scope{}), Learn: true} }
}

func fourierOf(features int, gamma float64) maker {
	return func(in int) Level {
		return Level{Layer: Fourier{Kernel: gaussian(gamma), Features: features}.Build(in)}
	}
}

func nystromOf(landmarks int, gamma float64) maker {
	return func(in int) Level {
		return Level{Layer: Nystrom{Kernel: gaussian(gamma), Count: landmarks}.Build(in), Learn: true}
	}
}

// of is for any other layer. It learns if it can, as in a network.
func of(spec interface{ Build(inputs int) Layer }) maker {
	return func(in int) Level {
		l := spec.Build(in)
		return Level{Layer: l, Learn: !Constant(l)}
	}
}

func parallelOf(sum bool, branches ...maker) maker {
	return func(in int) Level {
		var layers []Layer
		for _, b := range branches {
			layers = append(layers, b(in).Layer)
		}
		return Level{Layer: NewParallel(in, layers, sum), Learn: true}
	}
}

// wave is the layer yᵢ = sin(w₀xᵢ + w₁).
func wave(in int) Level {
	return Level{Learn: true, Layer: NewCustom(Custom{
		Inputs: in, Outputs: in, Weights: 2,
		Start: func(w []float64, _ *rand.Rand) { w[0] = 1 },
		Forward: func(y, x, w []float64) {
			for i := range y {
				y[i] = math.Sin(w[0]*x[i] + w[1])
			}
		},
		Backward: func(dx, dw, dy, x, w []float64) {
			for i := range dy {
				slope := dy[i] * math.Cos(w[0]*x[i]+w[1])
				dx[i], dw[0], dw[1] = slope*w[0], dw[0]+slope*x[i], dw[1]+slope
			}
		},
	})}
}

func image(height, width, channels int) compute.Image {
	return compute.Image{Height: height, Width: width, Channels: channels}
}

// The makers for images are told their inputs' shape.
func convOf(in compute.Image, filters, size, stride, padding int, f compute.Map) maker {
	return given(func() Layer {
		return NewConvolution(compute.Window{In: in, Size: size, Stride: stride, Padding: padding}, filters, f)
	})
}

func poolOf(in compute.Image, average bool) maker {
	return given(func() Layer { return NewPool(compute.Window{In: in, Size: 2, Stride: 1}, average) })
}

func normOf(in compute.Image, f compute.Map) maker {
	return given(func() Layer { return NewBatchNorm(in, f) })
}

func perMapOf(in compute.Image, k kernel.Kernel, shared bool) maker {
	return given(func() Layer { return Nystrom{Kernel: k, Count: 3, ShareW: shared}.BuildPerMap(in) })
}

func given(layer func() Layer) maker {
	return func(int) Level {
		l := layer()
		return Level{Layer: l, Learn: !Constant(l)}
	}
}

// grown takes the nets' inputs, as 2×2×1, to 3×3×2.
var grown, grownTo = convOf(image(2, 2, 1), 2, 2, 1, 1, compute.Tanh), image(3, 3, 2)

func frozen(m maker) maker {
	return func(in int) Level { return Level{Layer: m(in).Layer} }
}

var linear, tanh = denseOf(5, compute.Identity), denseOf(5, compute.Tanh)

var (
	fixed    = gaussian(0.3)
	shared   = kernel.Kernel{Family: kernel.RBF{}, Gamma: 0.3, Learn: kernel.Shared}
	perInput = kernel.Kernel{Family: kernel.Matern{Nu: 2.5}, Gamma: 0.5, Learn: kernel.PerInput}

	learnedAll = of(Nystrom{Kernel: perInput, Count: 3, Learn: true})
	nested     = parallelOf(false, nystromOf(2, 0.3), learnedAll,
		parallelOf(true, of(Nystrom{Kernel: shared, Count: 3}), fourierOf(3, 0.5)))
)

// nets are trained in every test of this package. A new layer needs a line or two here.
var nets = map[string][]maker{
	"linear":                       {linear, linear},
	"ReLU":                         {linear, denseOf(5, compute.ReLU)},
	"tanh":                         {tanh, tanh},
	"sigmoid":                      {linear, denseOf(5, compute.Sigmoid)},
	"dropout":                      {dropoutOf(0.2), tanh, dropoutOf(0.4), linear},
	"RFF":                          {tanh, fourierOf(9, 0.5), linear},
	"RFF, folded":                  {denseOf(17, compute.Identity), fourierOf(9, 0.5), linear},
	"RFF, folded and frozen":       {dropoutOf(0.2), frozen(linear), fourierOf(9, 0.5), linear},
	"RFF, folded under Nyström":    {denseOf(17, compute.Identity), fourierOf(9, 0.5), nystromOf(4, 1)},
	"Nyström alone":                {nystromOf(4, 0.3)},
	"Nyström, moving landmarks":    {linear, nystromOf(4, 0.3)},
	"Nyström over dropout":         {linear, dropoutOf(0.3), nystromOf(4, 0.3), dropoutOf(0.3)},
	"Nyström over frozen layers":   {frozen(tanh), nystromOf(4, 0.5), linear},
	"two Nyströms":                 {linear, nystromOf(4, 0.3), dropoutOf(0.2), linear, nystromOf(3, 1)},
	"two Nyströms, the first low":  {nystromOf(4, 0.3), nystromOf(3, 1)},
	"frozen layers in the middle":  {linear, frozen(tanh), frozen(nystromOf(4, 0.5)), frozen(dropoutOf(0.5)), linear},
	"only the lowest layer learns": {tanh, frozen(linear), fourierOf(9, 0.5), frozen(linear)},

	"pairs":         {tanh, of(Fourier{Kernel: fixed, Features: 6, Pairs: true}), linear},
	"learned pairs": {tanh, of(Fourier{Kernel: shared, Features: 6, Pairs: true, Learn: true})},
	"learned frequencies": {
		denseOf(17, compute.Identity), of(Fourier{Kernel: fixed, Features: 5, Learn: true, Orthogonal: true}),
	},
	"given frequencies": {
		of(Fourier{
			Features: 3, Given: NewGiven(width, 3, linalg.Widen(3, width, normal("given", 3*width)).RawMatrix().Data), Learn: true,
		}),
	},
	"RFF's γ":                 {of(Fourier{Kernel: perInput, Features: 5}), of(Fourier{Kernel: shared, Features: 5})},
	"Fastfood":                {tanh, of(Fastfood{Kernel: fixed, Features: 70}), linear},
	"adaptive Fastfood":       {tanh, of(Fastfood{Kernel: shared, Features: 67, Learn: true})},
	"adaptive Fastfood alone": {of(Fastfood{Kernel: fixed, Features: 5, Learn: true})},
	"Fastfood under Nyström":  {of(Fastfood{Kernel: fixed, Features: 5, Learn: true}), nystromOf(3, 0.5)},
	"exact Nyström":           {linear, of(Nystrom{Kernel: fixed, Count: 4, Exact: true}), linear},
	"Nyström of a rank":       {linear, of(Nystrom{Kernel: fixed, Count: 5, Rank: 2, Sampling: Weighted})},
	"Nyström's γ":             {of(Nystrom{Kernel: shared, Count: 4}), linear, of(Nystrom{Kernel: perInput, Count: 3})},
	"learned landmarks": {
		learnedAll, linear, of(Nystrom{Kernel: fixed, Count: 3, Learn: true, Exact: true}), nystromOf(2, 1),
	},
	"frozen γ and landmarks": {
		linear, frozen(learnedAll), frozen(of(Nystrom{Kernel: shared, Count: 3})),
		frozen(of(Fastfood{Kernel: shared, Features: 5, Learn: true})),
	},
	"own layers":    {wave, tanh, wave, frozen(wave), nystromOf(3, 0.5)},
	"side by side":  {tanh, parallelOf(false, tanh, of(Fourier{Kernel: fixed, Features: 4, Pairs: true}), wave)},
	"summed":        {tanh, parallelOf(true, tanh, fourierOf(5, 0.5), nystromOf(5, 0.5), dropoutOf(0))},
	"nested":        {linear, nested, nystromOf(3, 0.2)},
	"nested, alone": {nested},
	"convolutions": {
		grown, convOf(grownTo, 3, 3, 2, 1, compute.Sigmoid), convOf(image(2, 2, 3), 2, 2, 1, 0, compute.Identity),
	},
	"a frozen convolution": {grown, frozen(convOf(grownTo, 3, 2, 1, 0, compute.Tanh)), linear},
	"average pooling":      {grown, poolOf(grownTo, true), linear},
	"convolutions under Nyström": {
		grown, poolOf(grownTo, true), given(func() Layer { return NewUnit(image(2, 2, 2)) }), nystromOf(4, 1),
	},
	"an activation":              {linear, given(func() Layer { return NewActivation(Flat(5), compute.Sigmoid) })},
	"batch norm":                 {normOf(Flat(width), compute.Identity), grown, normOf(grownTo, compute.Tanh), linear},
	"batch norm under Nyström":   {grown, normOf(grownTo, compute.Tanh), nystromOf(4, 0.1)},
	"frozen batch norm":          {grown, frozen(normOf(grownTo, compute.Tanh)), nystromOf(4, 0.1)},
	"a kernel a map":             {grown, perMapOf(grownTo, gaussian(1), false), linear},
	"a kernel a map, with one W": {grown, perMapOf(grownTo, kernel.Kernel{Family: kernel.Polynomial{Degree: 2, Offset: 1}, Gamma: 1}, true)},
	"a kernel a map, alone":      {perMapOf(image(2, 1, 2), fixed, true)},
	"a sequence":                 {linear, sequenceOf(learnedAll, nystromOf(3, 2), linear, nystromOf(2, 2)), nystromOf(2, 2)},
	"a sequence alone":           {sequenceOf(fourierOf(5, 0.5), nystromOf(3, 0.3), tanh, nystromOf(2, 0.5))},
	"frozen sequences": {
		frozen(sequenceOf(tanh, nystromOf(3, 0.3))), linear, frozen(sequenceOf(tanh, nystromOf(3, 0.3))),
	},
	"sequences in branches": {tanh, parallelOf(false, sequenceOf(tanh, sequenceOf(tanh, nystromOf(3, 0.3))), nested)},
	"nested and frozen":     {linear, frozen(nested)},
}

const (
	width = 4  // of the nets' inputs
	batch = 13 // the most rows that they train on
)

func normal(name string, n int) []float32 {
	rng, values := random.New(1, name), make([]float32, n)
	for i := range values {
		values[i] = float32(rng.Normal())
	}
	return values
}

// build places and initialises layers. Landmarks are chosen among the given rows, or else normal ones.
func build(t *testing.T, d compute.Device, makers []maker, landmarks ...float32) (s Stack) {
	t.Helper()
	in := width
	for i, m := range makers {
		l, name := m(in), fmt.Sprint("layer ", i)
		Place(d, l.Layer)
		n := max(16*width, Landmarks(l.Layer)*width)
		if len(landmarks) > 0 {
			n = len(landmarks)
		}
		anchors, err := l.Init(d, random.Scope{Name: name}, someRows{append(landmarks, normal(name, n)...)[:n], s})
		if err != nil {
			t.Fatal(err)
		}
		if anchors != nil {
			l.Anchors = compute.Upload(d, len(anchors)/width, width, linalg.Narrow(mat.NewVecDense(len(anchors), anchors)))
		}
		s, in = append(s, l), l.Outputs()
	}
	return s
}

func read(t *testing.T, d compute.Device, m compute.Matrix) []float32 {
	t.Helper()
	values, err := compute.Download(d, m)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// someRows are rows as the layer above a stack sees them.
type someRows struct {
	values []float32
	below  Stack
}

func (r someRows) Len() int            { return len(r.values) / width }
func (r someRows) Class(i int32) int32 { return i % 2 }

func (r someRows) Raw(indices []int32) (raw []float64) {
	for _, i := range indices {
		raw = append(raw, linalg.Widen(1, width, r.values[i*width:][:width]).RawRowView(0)...)
	}
	return raw
}

func (r someRows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	return r.below.Apply(d, compute.Upload(d, len(raw)/width, width, linalg.Narrow(mat.NewVecDense(len(raw), raw)))), nil
}
