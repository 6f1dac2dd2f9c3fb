package study

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/internal/byhand"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// Trial gives a study's function one value for each setting that it asks for.
// A setting that is asked for only in one branch of an if is conditional.
// Asking again by the same name gives the same value.
type Trial struct {
	draw   func(Setting) float64 // a number, or the index of a choice
	asked  []Setting
	values map[string]Value
	point  tpe.Point
	run    hybridnet.Run
	err    error
}

// Setting is what a trial was asked for: a range of numbers, or a choice.
type Setting struct {
	Name      string
	Low, High float64 // of a range, both included
	Log       bool    // it is spaced by ratios
	Whole     bool
	Choices   []string // the options' labels; nil for a range
}

// Value is what a trial gave for a setting.
type Value struct {
	Label  string  // such as "0.003" or "RFF"
	Number float64 // NaN for an option that is no number
	Option any     // the value itself
}

// Uniform returns a number from low to high, rounded to about four digits.
func (t *Trial) Uniform(name string, low, high float64) float64 {
	return t.number(Setting{Name: name, Low: low, High: high})
}

// Log is Uniform on a logarithmic scale, as suits a rate or γ.
func (t *Trial) Log(name string, low, high float64) float64 {
	return t.number(Setting{Name: name, Low: low, High: high, Log: true})
}

// Int returns a whole number from low to high.
func (t *Trial) Int(name string, low, high int) int {
	return int(t.number(Setting{Name: name, Low: float64(low), High: float64(high), Whole: true}))
}

// Choice returns one of the options, which may be of any type. Name the type
// where they differ: Choice[hybridnet.Layer](t, "map", hybridnet.RFF{}, hybridnet.Nystrom{}).
// Each is labelled by its type and by the fields that set it apart from the others.
func Choice[T any](t *Trial, name string, options ...T) (chosen T) {
	boxed := make([]any, len(options))
	for i, o := range options {
		boxed[i] = o
	}
	labels := describe.Options(boxed)
	if len(options) == 0 {
		t.fail(fmt.Errorf("the choice %q has no options", name))
		return chosen
	}
	x, ok := t.ask(Setting{Name: name, Choices: labels})
	i := int(x)
	if ok {
		t.values[name] = Value{labels[i], numberOf(boxed[i]), boxed[i]}
	}
	return options[i]
}

func (t *Trial) number(s Setting) float64 {
	x, ok := t.ask(s)
	if !ok {
		return s.Low
	}
	v := Value{describe.Number(x, 12), x, x}
	if s.Whole {
		v.Option = int(x)
	}
	t.values[s.Name] = v
	return x
}

func (t *Trial) ask(s Setting) (x float64, ok bool) {
	if err := s.check(); err != nil {
		t.fail(err)
		return 0, false
	}
	if t.draw == nil {
		panic("study: a Trial is made by a study, for the time that its function runs")
	}
	if i := slices.IndexFunc(t.asked, named(s.Name)); i < 0 {
		t.asked, t.point[s.Name] = append(t.asked, s), tpe.Dim(s).Value(t.draw(s))
	} else if !reflect.DeepEqual(t.asked[i], s) {
		t.fail(fmt.Errorf("one trial is asked for two settings named %q; give each its own name", s.Name))
		return 0, false
	}
	return t.point[s.Name].X, true
}

func (t *Trial) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// try calls a study's function with the values that draw gives.
func try(f func(*Trial) hybridnet.Run, draw func(Setting) float64) *Trial {
	t := blankTrial(draw)
	t.run = f(t)
	t.draw = nil
	return t
}

func blankTrial(draw func(Setting) float64) *Trial {
	return &Trial{draw: draw, values: map[string]Value{}, point: tpe.Point{}}
}

func init() {
	byhand.NewTrial = func(draw func(tpe.Dim) float64) (any, func() error) {
		t := blankTrial(func(s Setting) float64 { return draw(tpe.Dim(s)) })
		return t, func() error { return t.err }
	}
}

func (s Setting) check() error {
	switch width := s.High - s.Low; {
	case s.Name == "":
		return fmt.Errorf(`a setting has no name; give it one, such as "rate"`)
	case math.IsNaN(width) || math.IsInf(width, 0) || width < 0:
		return fmt.Errorf("%q ranges from %v to %v; give two finite numbers, the lower first", s.Name, s.Low, s.High)
	case s.Log && s.Low <= 0:
		return fmt.Errorf("%q is on a logarithmic scale from %v; start above 0, or use Uniform", s.Name, s.Low)
	}
	return nil
}

func named(name string) func(Setting) bool { return func(s Setting) bool { return s.Name == name } }

func numberOf(option any) float64 {
	switch v := reflect.ValueOf(option); {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	return math.NaN()
}
