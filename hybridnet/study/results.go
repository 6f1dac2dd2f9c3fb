package study

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// Results is a study's runs, or some of them. Its methods leave it as it is.
type Results struct {
	Name      string
	Search    bool             // its trials were drawn, and are not a grid's
	Objective hybridnet.Metric // the validation score that is each row's Score
	Settings  []Setting        // in the order first asked for, with all the values that any trial could have
	Rows      []Row            // by trial, repeat and fold
	Notes     []string         // what its user should know, such as that a best value lies at an edge

	// Err is why the rows could not be selected. There are then none.
	Err error
}

// Row is one run of a study.
type Row struct {
	Trial  int              // from 1
	Repeat int              // from 0
	Fold   int              // from 1; 0 if there are none
	Values map[string]Value // of the settings that its trial was asked for
	Run    hybridnet.Run

	State State
	Err   error // why it diverged or failed, or how far it has got

	// Model is as far as the run got, which may be an earlier stage or nil.
	// That of a paused run has no test scores.
	Model *hybridnet.Model

	// Score is the objective at the kept epoch, or a pruned run's best before it was pruned. Otherwise it is NaN.
	Score float64

	// PrunedAt is the epoch of a pruned run. Its Model has more if it has been fitted further since.
	PrunedAt int

	ranges []Setting // as its trial would be asked for them now
}

// State is what became of a run.
type State string

// The states.
const (
	Done       State = "done"
	Pruned     State = "pruned"
	Diverged   State = "diverged"
	Failed     State = "failed"
	Unfinished State = "unfinished"
)

// resultsOf returns a row for each job of a course's trials so far.
func resultsOf(c *search.Course) *Results {
	r := &Results{Name: c.Name, Search: c.IsSearch(), Objective: c.Metric()}
	for i, t := range c.Trials {
		var ranges []Setting
		for _, asked := range t.Settings() {
			widened := Setting(c.Widened(asked))
			r.include(Setting(asked))
			r.include(widened)
			ranges = append(ranges, widened)
		}
		values := map[string]Value{}
		for name, v := range t.Values() {
			values[name] = Value(v)
		}
		for _, j := range t.Jobs() {
			row := Row{
				Trial: i + 1, Repeat: j.Repeat, Fold: j.Fold, Values: values, Run: j.Run,
				State: State(j.State()), Model: j.Model, Score: j.Score(r.Objective), ranges: ranges,
			}
			if row.State == Pruned {
				row.PrunedAt = j.Pause
			} else {
				row.Err = j.Err
			}
			r.Rows = append(r.Rows, row)
		}
	}
	if c.IsSearch() || c.Pruner != nil || c.Objective != "" { // a grid with neither need not be for choosing
		r.Notes = r.Best().Notes
	}
	return r
}

// include adds a setting, or makes the one of its name cover it.
func (r *Results) include(s Setting) {
	i := slices.IndexFunc(r.Settings, named(s.Name))
	if i < 0 {
		s.Choices = slices.Clone(s.Choices)
		r.Settings = append(r.Settings, s)
		return
	}
	all := &r.Settings[i]
	all.Low = min(all.Low, s.Low)
	all.High = max(all.High, s.High)
	all.Log = all.Log && s.Log
	all.Whole = all.Whole && s.Whole
	for _, label := range s.Choices {
		if !slices.Contains(all.Choices, label) {
			all.Choices = append(all.Choices, label)
		}
	}
}

// with returns results like r, of other rows.
func (r *Results) with(rows []Row) *Results {
	some := *r
	some.Rows, some.Notes = rows, nil
	return &some
}

// failed returns results with no rows and an error, which is r's own if it has one.
func (r *Results) failed(format string, args ...any) *Results {
	none := r.with(nil)
	if none.Err == nil {
		none.Err = fmt.Errorf("study: "+format, args...)
	}
	return none
}

// unknown returns failed results if r has no such setting, and otherwise nil.
func (r *Results) unknown(setting string) *Results {
	var names []string
	for _, s := range r.Settings {
		names = append(names, s.Name)
	}
	if r.Err == nil && slices.Contains(names, setting) {
		return nil
	}
	return r.failed("there is no setting %q; the settings are %q", setting, names)
}

// Where returns the rows in which a setting has a value, given as itself or by its label.
func (r *Results) Where(setting string, value any) *Results {
	if none := r.unknown(setting); none != nil {
		return none
	}
	var rows []Row
	var labels []string
	for _, row := range r.Rows {
		v, asked := row.Values[setting]
		matches := value == any(v.Label) || v.Number == search.NumberOf(value) || reflect.DeepEqual(v.Option, value)
		if asked && matches {
			rows = append(rows, row)
		} else if asked && len(labels) < 12 && !slices.Contains(labels, v.Label) {
			labels = append(labels, v.Label)
		}
	}
	if rows == nil {
		return r.failed("no run has %s %s; there are %q", setting, describe.Value(value), labels)
	}
	return r.with(rows)
}

// Reference returns the results with the rows of one value first, given as for Where.
// Tables take their differences from that value.
func (r *Results) Reference(setting string, value any) *Results {
	first := r.Where(setting, value)
	if first.Err != nil {
		return first
	}
	label := first.Rows[0].Values[setting].Label
	rest := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Values[setting].Label == label })
	return r.with(append(first.Rows, rest...))
}

// By divides the rows into groups that agree on the given settings, or on all of
// them if none is given. The groups are in the order of their first rows.
func (r *Results) By(settings ...string) (groups []*Results) {
	if r.Err != nil {
		return []*Results{r}
	}
	for _, name := range settings {
		if none := r.unknown(name); none != nil {
			return []*Results{none}
		}
	}
	index := map[string]*Results{}
	leftOut := func(s Setting) bool { return len(settings) > 0 && !slices.Contains(settings, s.Name) }
	by := slices.DeleteFunc(slices.Clone(r.Settings), leftOut)
	for _, row := range r.Rows {
		key := row.labels(by)
		group := index[key]
		if group == nil {
			group = r.with(nil)
			index[key] = group
			groups = append(groups, group)
		}
		group.Rows = append(group.Rows, row)
	}
	return groups
}

// labels is the same for rows that agree on these settings.
func (row Row) labels(settings []Setting) string {
	var key strings.Builder
	for _, s := range settings {
		key.WriteString(row.Values[s.Name].Label + "\n")
	}
	return key.String()
}

// Stage returns the results as they were when stage n, from 1, ended. Runs with fewer stages are left out.
func (r *Results) Stage(n int) *Results {
	var rows []Row
	for _, row := range r.Rows {
		stages := row.Run.Stages()
		if n < 1 || n > len(stages) {
			continue
		}
		m := row.Model
		for m != nil && len(m.Run.Stages()) > n {
			m = m.Parent
		}
		row.Run = stages[n-1]
		if m != row.Model && m != nil {
			row.Model = m
			row.State, row.Err = Done, nil
			row.Score = Validation(r.Objective).Of(m)
		}
		rows = append(rows, row)
	}
	if rows == nil {
		return r.failed("no run has a stage %d; they are numbered from 1", n)
	}
	return r.with(rows)
}

// Models returns the rows' models, leaving out the runs that have not begun.
func (r *Results) Models() (models []*hybridnet.Model) {
	for _, row := range r.Rows {
		if row.Model != nil && row.Model.Stop != "" {
			models = append(models, row.Model)
		}
	}
	return models
}

// Label lists the values that all the rows share, such as "RFF, rate 0.01".
// With settings given, it lists only theirs.
func (r *Results) Label(settings ...string) string {
	var parts []string
	for _, s := range r.Settings {
		if len(r.Rows) == 0 || len(settings) > 0 && !slices.Contains(settings, s.Name) {
			continue
		}
		v, asked := r.Rows[0].Values[s.Name]
		if !asked || slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Values[s.Name].Label != v.Label }) {
			continue
		}
		parts = append(parts, search.Value(v).Phrase(s.Name))
	}
	return strings.Join(parts, ", ")
}
