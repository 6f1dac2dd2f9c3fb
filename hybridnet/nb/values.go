package nb

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// At returns what a study's function gives for the values, which are pairs of a setting's
// name and a number or an option's label. [Explore] ends by printing such a call:
//
//	nb.Fit(nb.At(hybrid, "map", "RFF", "rate", 0.003))
//
// A setting that is not given has its first option, or a round number in the middle of its
// range, on its scale. A value that the function does not ask for, or allow, fails the cell.
func At[T any](f func(*study.Trial) T, values ...any) T {
	result, _ := at("At", f, values)
	return result
}

func at[T any](caller string, f func(*study.Trial) T, pairs []any) (result T, asked []control) {
	given, err := valuesOf(pairs)
	if f == nil {
		err = errNoFunction
	}
	if err == nil {
		result, asked, err = call(f, given, true, func([]control) {})
	}
	if err != nil {
		fail(newScreen(), statusFailed, fmt.Errorf("nb.%s: %w", caller, err))
	}
	return result, asked
}

var errNoFunction = errors.New("the function is nil")

// values holds each setting's number, or its option's label, as text.
type values map[string]string

func valuesOf(pairs []any) (values, error) {
	v := values{}
	for pair := range slices.Chunk(pairs, 2) {
		name, ok := pair[0].(string)
		if !ok || len(pair) < 2 {
			return nil, fmt.Errorf(`%v does not start a pair; give a name and then its value, as in "rate", 0.003`,
				describe.Value(pair[0]))
		}
		switch x := reflect.ValueOf(pair[1]); {
		case x.Kind() == reflect.String, x.CanFloat(), x.CanInt():
			v[name] = fmt.Sprint(pair[1])
		default:
			v[name] = describe.Options(pair[1:])[0]
		}
	}
	return v, nil
}

// A control is a setting that a function asked for, and the number or the option's index that it got.
type control struct {
	tpe.Dim
	x float64
}

// call tells onAsk of the settings so far, each time that f asks for a new one. Unless it is strict, a
// value that does not fit gives way to the default: a range may depend on another setting, and move.
func call[T any](
	f func(*study.Trial) T, v values, strict bool, onAsk func([]control),
) (result T, asked []control, err error) {
	trial := search.NewTrial(func(d tpe.Dim) float64 {
		c, misfit := v.controlFor(d)
		if strict && err == nil {
			err = misfit
		}
		asked = append(asked, c)
		onAsk(slices.Clone(asked))
		return c.x
	})
	result = f((*study.Trial)(trial))
	err = errors.Join(trial.Err(), err)
	if err != nil || !strict {
		return result, asked, err
	}
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if !slices.ContainsFunc(asked, func(c control) bool { return c.Name == name }) {
			return result, asked, fmt.Errorf("the function does not ask for %q; it asks for %s", name, listed(asked))
		}
	}
	return result, asked, nil
}

// controlFor has the default if no value is given, or with an error if the given one does not fit.
func (v values) controlFor(d tpe.Dim) (control, error) {
	c := control{d, 0}
	if d.Choices == nil {
		c.x = middle(d)
	}
	text, given := v[d.Name]
	x, err := strconv.ParseFloat(text, 64)
	option := slices.IndexFunc(d.Choices, func(label string) bool {
		y, notNumber := strconv.ParseFloat(label, 64)
		return label == text || err == nil && notNumber == nil && x == y
	})
	switch {
	case !given:
	case option >= 0:
		c.x = float64(option)
	case d.Choices != nil:
		return c, fmt.Errorf("%q has no option %q; it has %q", d.Name, text, d.Choices)
	case err == nil && x >= d.Low && x <= d.High && (!d.Whole || x == math.Trunc(x)):
		c.x = x
	case d.Whole:
		return c, fmt.Errorf("%q is %s; give a whole number from %v to %v", d.Name, text, d.Low, d.High)
	default:
		return c, fmt.Errorf("%q is %s; give a number from %v to %v", d.Name, text, d.Low, d.High)
	}
	return c, nil
}

// text is the control's value as values has it.
func (c control) text() string {
	if c.Choices != nil {
		return c.Choices[int(c.x)]
	}
	return exact(c.x)
}

func exact(x float64) string {
	if math.Abs(x) >= 1e-4 && math.Abs(x) < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strings.Replace(strconv.FormatFloat(x, 'g', -1, 64), "e-0", "e-", 1)
}

// listed writes the controls' values as the arguments of At.
func listed(controls []control) string {
	var pairs []string
	for _, c := range controls {
		text := c.text()
		if x, err := strconv.ParseFloat(text, 64); err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			text = strconv.Quote(text)
		}
		pairs = append(pairs, strconv.Quote(c.Name)+", "+text)
	}
	return strings.Join(pairs, ", ")
}
