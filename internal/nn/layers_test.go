package nn

import (
	"fmt"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/random"
)

// A maker makes a layer for inputs of some width. These functions are the tests' only calls of the constructors.
type maker func(inputs int) Level

func denseOf(units int, f compute.Map) maker {
	return func(in int) Level { return Level{Layer: NewDense(in, units, f), Learn: true} }
}

func dropoutOf(rate float64) maker {
	return func(in int) Level { return Level{Layer: NewDropout(in, rate, random.Scope{}), Learn: true} }
}

func fourierOf(features int, gamma float64) maker {
	return func(in int) Level { return Level{Layer: Fourier{Kernel: Kernel{Gamma: gamma}, Features: features}.Build(in)} }
}

func nystromOf(landmarks int, gamma float64) maker {
	return func(in int) Level { return Level{Layer: Nystrom{Kernel: Kernel{Gamma: gamma}, Count: landmarks}.Build(in), Learn: true} }
}

func frozen(m maker) maker {
	return func(in int) Level { return Level{Layer: m(in).Layer} }
}

var linear, tanh = denseOf(5, compute.Identity), denseOf(5, compute.Tanh)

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
			l.Anchors = compute.Upload(d, len(anchors)/width, width, anchors)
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

func (r someRows) Raw(indices []int32) (raw []float32) {
	for _, i := range indices {
		raw = append(raw, r.values[i*width:][:width]...)
	}
	return raw
}

func (r someRows) Inputs(d compute.Device, raw []float32) (compute.Matrix, error) {
	return r.below.Apply(d, compute.Upload(d, len(raw)/width, width, raw)), nil
}
