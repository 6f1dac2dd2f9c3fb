package search

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// A Trial is the values that a study's function was given, the run that it made of them, and what
// became of that run. study.Trial is defined over it, so an exported field would be public.
type Trial struct {
	draw   func(tpe.Dim) float64 // a number, or the index of a choice; nil once the function has returned
	asked  []tpe.Dim
	drawn  map[string]float64 // what draw gave for each setting
	values map[string]Value
	run    hybridnet.Run
	err    error

	jobs     []*Job
	problem  int       // which of the course's problems its data is, from 1; 0 if its run is not valid
	merits   []float64 // at each rung that it came to; NaN where it was not judged
	prunedAt int       // the epoch, or 0
}

// A Value is what a trial gave for a setting. Its fields are as in study.Value.
type Value struct {
	Label  string
	Number float64
	Option any
}

// Phrase is the value's label, after its setting's name if it would say little alone.
func (v Value) Phrase(setting string) string {
	_, isBool := v.Option.(bool)
	if isBool || v.Label == "none" || !math.IsNaN(v.Number) {
		return setting + " " + v.Label
	}
	return v.Label
}

// NewTrial returns a trial that takes each setting's number, or its option's index, from draw.
func NewTrial(draw func(tpe.Dim) float64) *Trial {
	return &Trial{draw: draw, drawn: map[string]float64{}, values: map[string]Value{}}
}

// try calls a study's function with the values that draw gives.
func try(f func(*Trial) hybridnet.Run, draw func(tpe.Dim) float64) *Trial {
	t := NewTrial(draw)
	t.run = f(t)
	t.draw = nil
	return t
}

// Settings returns what the trial was asked for, in order.
func (t *Trial) Settings() []tpe.Dim { return t.asked }

// Values returns what it gave, by the settings' names.
func (t *Trial) Values() map[string]Value { return t.values }

// Jobs returns its repeats, fold by fold.
func (t *Trial) Jobs() []*Job { return t.jobs }

// Err returns the first mistake in what it was asked for, or nil.
func (t *Trial) Err() error { return t.err }

// Number returns the trial's value of a range.
func (t *Trial) Number(setting tpe.Dim) float64 {
	x, ok := t.ask(setting)
	if !ok {
		return setting.Low
	}
	v := Value{Label: describe.Number(x, 12), Number: x, Option: x}
	if setting.Whole {
		v.Option = int(x)
	}
	t.values[setting.Name] = v
	return x
}

// Choose returns the trial's choice among options. Having none is a mistake, and gives the zero value.
func Choose[T any](t *Trial, name string, options []T) (chosen T) {
	if len(options) == 0 {
		t.fail(fmt.Errorf("the choice %q has no options", name))
		return chosen
	}
	boxed := make([]any, len(options))
	for i, option := range options {
		boxed[i] = option
	}
	labels := describe.Options(boxed)
	x, ok := t.ask(tpe.Dim{Name: name, Choices: labels})
	i := int(x)
	if ok {
		t.values[name] = Value{Label: labels[i], Number: NumberOf(boxed[i]), Option: boxed[i]}
	}
	return options[i]
}

// ask draws a setting the first time that it is asked for, and gives the same ever after.
func (t *Trial) ask(setting tpe.Dim) (x float64, ok bool) {
	if err := checkSetting(setting); err != nil {
		t.fail(err)
		return 0, false
	}
	if t.draw == nil {
		panic("study: a Trial is made by a study, for the time that its function runs")
	}
	earlier, again := t.setting(setting.Name)
	switch {
	case !again:
		t.drawn[setting.Name] = t.draw(setting)
		t.asked = append(t.asked, setting)
	case !reflect.DeepEqual(earlier, setting):
		t.fail(fmt.Errorf("one trial is asked for two settings named %q; give each its own name", setting.Name))
		return 0, false
	}
	return t.drawn[setting.Name], true
}

// setting returns the setting of a name, if the trial was asked for one.
func (t *Trial) setting(name string) (tpe.Dim, bool) {
	i := slices.IndexFunc(t.asked, func(s tpe.Dim) bool { return s.Name == name })
	if i < 0 {
		return tpe.Dim{}, false
	}
	return t.asked[i], true
}

func (t *Trial) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// label lists the trial's values, such as "RFF, rate 0.01".
func (t *Trial) label() string {
	var phrases []string
	for _, s := range t.asked {
		phrases = append(phrases, t.values[s.Name].Phrase(s.Name))
	}
	return strings.Join(phrases, ", ")
}

func (t *Trial) pauseAt(epoch int) {
	for _, j := range t.jobs {
		j.Pause = epoch
	}
}

func (t *Trial) mean(of func(*Job) float64) float64 {
	sum := 0.0
	for _, j := range t.jobs {
		sum += of(j)
	}
	return sum / float64(len(t.jobs))
}

// score is the mean of its runs' scores, and NaN if any of them failed.
func (t *Trial) score(objective hybridnet.Metric) float64 {
	return t.mean(func(j *Job) float64 { return j.Score(objective) })
}

func checkSetting(s tpe.Dim) error {
	width := s.High - s.Low
	switch {
	case s.Name == "":
		return errors.New(`a setting has no name; give it one, such as "rate"`)
	case math.IsNaN(width) || math.IsInf(width, 0) || width < 0:
		return fmt.Errorf("%q ranges from %v to %v; give two finite numbers, the lower first", s.Name, s.Low, s.High)
	case s.Log && s.Low <= 0:
		return fmt.Errorf("%q is on a logarithmic scale from %v; start above 0, or use Uniform", s.Name, s.Low)
	}
	return nil
}

// NumberOf returns an option as a number, or NaN if it is none.
func NumberOf(option any) float64 {
	v := reflect.ValueOf(option)
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	return math.NaN()
}
