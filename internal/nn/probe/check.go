package probe

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/nn"
)

// tries is how many rows of each setting are checked.
const tries = 3

func finite(v ...float64) bool { return nn.Finite(floats.Sum(v)) }

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

// ErrUnrepeatable is the fault of code whose fingerprint differs each time.
var ErrUnrepeatable = errors.New("it gives other results each time for the same inputs; " +
	"draw from no randomness but the rng that Init or Frequency is given")

// compare reports the worst element of a gradient of f at the given point.
func compare(method, gradient string, got []float64, f func([]float64) float64, at []float64) error {
	if len(at) == 0 {
		return nil
	}
	want := fd.Gradient(nil, f, at, &fd.Settings{Formula: fd.Central, Step: 1e-6})
	tolerance := 1e-4*floats.Norm(want, math.Inf(1)) + 1e-8*math.Abs(f(at)) + 1e-12
	worst, wrong := -1, 0
	for i := range want {
		miss := math.Abs(got[i] - want[i])
		if !(miss <= tolerance) {
			wrong++
			if worst < 0 || miss > math.Abs(got[worst]-want[worst]) {
				worst = i
			}
		}
	}
	if wrong == 0 {
		return nil
	}
	hint := ""
	ratio := floats.Dot(got, want) / floats.Dot(want, want)
	multiple := floats.ScaleTo(make([]float64, len(want)), ratio, want)
	if finite(ratio) && floats.Distance(got, multiple, math.Inf(1)) <= tolerance {
		hint = fmt.Sprintf("; all of %s is %.4g times what it should be", gradient, ratio)
	}
	return fmt.Errorf("%s gives %s[%d] = %.6g where finite differences give %.6g, at a value of %.3g "+
		"(%d of %d are wrong)%s", method, gradient, worst, got[worst], want[worst], at[worst], wrong, len(want), hint)
}

// CheckKernel reports the first fault that it finds in a user's kernel.
func CheckKernel(k kernel.Own, inputs int) error {
	rng := random.New(0, "check")
	for _, s := range slices.Repeat(settings, tries) {
		x, y := s.row(rng, inputs), s.row(rng, inputs)
		if s.low < 0 && panics(func() { k.Eval(x, y) }) {
			continue
		}
		before := slices.Concat(x, y)
		value, mirrored := k.Eval(x, y), k.Eval(y, x)
		switch {
		case !slices.Equal(before, slices.Concat(x, y)):
			return fmt.Errorf("its Eval changes x or y")
		case !finite(value) && s.low < 0:
			continue // it may be meant for positive rows only
		case !finite(value, k.Eval(x, x)):
			return fmt.Errorf("its Eval gives k(x, y) = %v and k(x, x) = %v for rows of positive numbers",
				value, k.Eval(x, x))
		case !(math.Abs(value-mirrored) <= 1e-9*math.Abs(value)+1e-12):
			return fmt.Errorf("it is not symmetric: k(x, y) = %.6g, but k(y, x) = %.6g", value, mirrored)
		}
		if err := checkGrad(k, x, y); err != nil {
			return err
		}
		if err := checkSpectrum(k, x, y, rand.New(rng)); err != nil {
			return err
		}
	}
	if !Same(Kernel(k, inputs), Kernel(k, inputs)) {
		return ErrUnrepeatable
	}
	return nil
}

func checkGrad(k kernel.Own, x, y []float64) error {
	if k.Grad == nil {
		return nil
	}
	dx := make([]float64, len(x))
	k.Grad(dx, x, y)
	if err := compare("Grad", "dx", dx, func(x []float64) float64 { return k.Eval(x, y) }, x); err != nil {
		return err
	}
	clear(dx)
	k.Grad(dx, x, x)
	if !finite(dx...) {
		return fmt.Errorf("its Grad is not finite where x = y, which happens whenever a batch holds a landmark; " +
			"give 0 there")
	}
	return nil
}

// checkSpectrum compares k(x, y) with the mean of cos(w·(x − y)), whose standard error is under 1/√draws.
func checkSpectrum(k kernel.Own, x, y []float64, rng *rand.Rand) error {
	const draws = 20_000
	if k.Frequency == nil {
		return nil
	}
	w, gap := make([]float64, len(x)), floats.SubTo(make([]float64, len(x)), x, y)
	var mean float64
	for range draws {
		clear(w)
		k.Frequency(w, rng)
		mean += math.Cos(floats.Dot(w, gap)) / draws
	}
	want := k.Eval(x, y)
	if !(math.Abs(mean-want) <= 4/math.Sqrt(draws)) {
		return fmt.Errorf("its Frequency does not match its Eval: for rows %.3g apart, k(x, y) = %.3f, "+
			"but the mean of cos(w·(x − y)) is %.3f", floats.Norm(gap, 2), want, mean)
	}
	return nil
}

// CheckLayer reports the first fault that it finds in a user's layer.
func CheckLayer(c nn.Custom) error {
	if err := c.Check(); err != nil {
		return err
	}
	rng := random.New(0, "check")
	for _, s := range slices.Repeat(settings, tries) {
		x, w, dy := s.row(rng, c.Inputs), weights(c, rng), setting{-1, 1}.row(rng, c.Outputs)
		// Any function of the outputs would do; this one's gradient is dy.
		loss := func(x, w []float64) float64 {
			y := make([]float64, c.Outputs)
			c.Forward(y, x, w)
			return floats.Dot(y, dy)
		}
		if s.low < 0 && panics(func() { loss(x, w) }) {
			continue
		}
		before := slices.Concat(x, w)
		switch value := loss(x, w); {
		case !slices.Equal(before, slices.Concat(x, w)):
			return fmt.Errorf("its Forward changes x or w")
		case !finite(value) && s.low > 0:
			return fmt.Errorf("its Forward gives outputs that are not finite, for a row of positive numbers")
		case value != loss(x, w) && finite(value):
			return fmt.Errorf("its Forward gives other outputs each time for the same row")
		case !finite(value) || c.Backward == nil:
			continue
		}
		dx, dw := make([]float64, c.Inputs), make([]float64, c.Weights)
		c.Backward(dx, dw, slices.Clone(dy), x, w)
		if err := compare("Backward", "dx", dx, func(x []float64) float64 { return loss(x, w) }, x); err != nil {
			return err
		}
		if err := compare("Backward", "dw", dw, func(w []float64) float64 { return loss(x, w) }, w); err != nil {
			return err
		}
	}
	if !Same(Layer(c), Layer(c)) {
		return ErrUnrepeatable
	}
	return nil
}

// optional are the methods that a user's type may have. Each is looked up by a constant
// name, since any other call of MethodByName keeps the linker from dropping unused methods.
var optional = []struct {
	name      string
	signature any
	of        func(reflect.Value) reflect.Value
}{
	{"Grad", kernel.Own{}.Grad, func(v reflect.Value) reflect.Value { return v.MethodByName("Grad") }},
	{"Frequency", kernel.Own{}.Frequency, func(v reflect.Value) reflect.Value { return v.MethodByName("Frequency") }},
	{"Init", nn.Custom{}.Start, func(v reflect.Value) reflect.Value { return v.MethodByName("Init") }},
	{"Backward", nn.Custom{}.Backward, func(v reflect.Value) reflect.Value { return v.MethodByName("Backward") }},
}

// CheckMethods reports a method that was meant to be an optional one, and would be ignored.
func CheckMethods(t reflect.Type) error {
	for _, o := range optional {
		want := reflect.TypeOf(o.signature)
		method := o.of(reflect.Zero(t))
		if method.IsValid() {
			got := method.Type()
			if got != want {
				return fmt.Errorf("its %s is a %v, so it is not used; it must be a %v, where rand is math/rand/v2",
					o.name, got, want)
			}
		} else if o.of(reflect.New(t)).IsValid() {
			return fmt.Errorf("its %s has a pointer receiver, so it is not used; give all its methods the same sort",
				o.name)
		}
	}
	return nil
}
