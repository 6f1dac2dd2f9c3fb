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
	return func(in int) Level { return Level{Layer: NewFourier(in, features, gamma)} }
}

func nystromOf(landmarks int, gamma float64) maker {
	return func(in int) Level { return Level{Layer: NewNystrom(in, landmarks, gamma), Learn: true} }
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

// build places and initialises layers. Landmarks are the first of the given rows, or else drawn.
func build(t *testing.T, d compute.Device, makers []maker, landmarks ...float32) (s Stack) {
	t.Helper()
	in := width
	for i, m := range makers {
		l, name := m(in), fmt.Sprint("layer ", i)
		Place(d, l.Layer)
		var embedded compute.Matrix
		if a, ok := l.Layer.(Anchored); ok {
			n := a.Landmarks() * width
			l.Anchors = compute.Upload(d, a.Landmarks(), width, append(landmarks, normal(name, n)...)[:n])
			embedded = s.Apply(d, l.Anchors)
		}
		if err := l.Init(d, random.Scope{Name: name}, embedded); err != nil {
			t.Fatal(err)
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
