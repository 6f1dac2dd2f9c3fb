package study

import (
	"github.com/hybridnet-go/lab/internal/search"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// Trial gives a study's function one value for each setting that it asks for.
// A setting that is asked for only in one branch of an if is conditional.
// Asking again by the same name gives the same value.
type Trial search.Trial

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
	return search.Choose((*search.Trial)(t), name, options)
}

func (t *Trial) number(s Setting) float64 { return (*search.Trial)(t).Number(tpe.Dim(s)) }

func named(name string) func(Setting) bool { return func(s Setting) bool { return s.Name == name } }
