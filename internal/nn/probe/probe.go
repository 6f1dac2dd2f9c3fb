// Package probe runs a user's own kernel or layer on fixed inputs: to check its
// derivatives, and to notice that it has been edited.
package probe

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/nn"
)

// A setting is a sort of probe row. The first are positive, for code that takes nothing else.
type setting struct {
	low    float64 // of the values' range, whose top is 1
	length float64 // about, whatever the width
}

var settings = []setting{{0.05, 0.3}, {0.05, 2}, {-1, 1}, {-1, 6}}

func (s setting) row(rng *random.Stream, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = (s.low + (1-s.low)*rng.Float64()) * s.length * math.Sqrt(3/float64(n))
	}
	return x
}

// summary stands for a vector of any length.
func summary(v []float64) []canon.Number {
	rng := random.New(0, "summary")
	var mixed, sizes float64
	for _, x := range v {
		mixed, sizes = mixed+x*rng.Normal(), sizes+math.Abs(x)
	}
	return []canon.Number{canon.Number(mixed), canon.Number(sizes)}
}

// attempt returns what f gives, or NaN if it panics: a probe may lie outside what the code is for.
func attempt(f func() []canon.Number) (values []canon.Number) {
	defer func() {
		if recover() != nil {
			values = summary([]float64{math.NaN()})
		}
	}()
	return f()
}

// Kernel returns the fingerprint of a user's kernel.
func Kernel(k kernel.Own, inputs int) (values []canon.Number) {
	rng := random.New(0, "kernel")
	for _, s := range settings {
		x, y, dx, w := s.row(rng, inputs), s.row(rng, inputs), make([]float64, inputs), make([]float64, inputs)
		values = append(values, attempt(func() []canon.Number {
			if k.Grad != nil {
				k.Grad(dx, x, y)
			}
			if k.Frequency != nil {
				k.Frequency(w, rand.New(rng))
			}
			return slices.Concat(summary([]float64{k.Eval(x, y), k.Eval(x, x)}), summary(dx), summary(w))
		})...)
	}
	return values
}

// weights returns a layer's first weights, moved a little so that none is 0 or 1.
func weights(c nn.Custom, rng *random.Stream) []float64 {
	w := make([]float64, c.Weights)
	if c.Start != nil {
		c.Start(w, rand.New(rng))
	}
	for i := range w {
		w[i] += 0.05 + 0.1*rng.Float64()
	}
	return w
}

// Layer returns the fingerprint of a user's layer.
func Layer(c nn.Custom) (values []canon.Number) {
	rng := random.New(0, "layer")
	for _, s := range append(settings, setting{-1, 3 * math.Sqrt(float64(c.Inputs))}) {
		x, dy, w := s.row(rng, c.Inputs), s.row(rng, c.Outputs), weights(c, rng)
		y, dx, dw := make([]float64, c.Outputs), make([]float64, c.Inputs), make([]float64, c.Weights)
		values = append(values, attempt(func() []canon.Number {
			c.Forward(y, x, w)
			if c.Backward != nil {
				c.Backward(dx, dw, dy, x, w)
			}
			return slices.Concat(summary(w), summary(y), summary(dx), summary(dw))
		})...)
	}
	return values
}

// Same reports whether two fingerprints differ by no more than two processors' rounding could.
func Same(a, b []canon.Number) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i += 2 {
		tolerance := 1e-9 * float64(a[i+1])
		for j := i; j < i+2; j++ {
			x, y := float64(a[j]), float64(b[j])
			if x != y && !(math.Abs(x-y) <= tolerance) && !(math.IsNaN(x) && math.IsNaN(y)) {
				return false
			}
		}
	}
	return len(a) == len(b)
}
