package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// checkResults refuses results with nothing to show, or without one of the settings.
func checkResults(caller string, r *study.Results, settings ...string) (err error) {
	switch {
	case r == nil:
		err = errors.New("the results are nil; look at the error that Fit returned with them")
	case r.Err != nil:
		err = r.Err
	case len(r.Rows) == 0:
		err = errors.New("the results have no runs")
	default:
		err = r.By(settings...)[0].Err
	}
	if err != nil {
		return fmt.Errorf("viz.%s: %w", caller, err)
	}
	return nil
}

// checkMeasures refuses measures of which the finished runs have none, as RMSE for a classifier.
func checkMeasures(caller string, r *study.Results, measures []study.Measure) error {
	done := slices.IndexFunc(r.Rows, func(row study.Row) bool { return row.State == study.Done })
	if done < 0 || measures == nil || slices.ContainsFunc(measures,
		func(m study.Measure) bool { return r.Mean(m).N > 0 }) {
		return nil
	}
	m := r.Rows[done].Model
	if !describe.Validated(m.Run) || !describe.Tested(m.Run) {
		return fmt.Errorf("viz.%s: no finished run has a %q; they are on %v, and their metrics are %q", caller,
			measures[0].Name, m.Run.Data, measured(m))
	}
	return fmt.Errorf("viz.%s: no finished run has a %q; their metrics are %q", caller, measures[0].Name, measured(m))
}

// byProblem divides r into the groups within which scores can be compared.
func byProblem(r *study.Results) (groups []*study.Results) {
	for _, row := range r.Rows {
		i := slices.IndexFunc(groups,
			func(g *study.Results) bool { return describe.SameProblem(g.Rows[0].Run, row.Run) })
		if i < 0 {
			group := *r
			group.Rows = nil
			i, groups = len(groups), append(groups, &group)
		}
		groups[i].Rows = append(groups[i].Rows, row)
	}
	return groups
}

// checkOneProblem refuses results whose scores cannot all be compared.
func checkOneProblem(caller string, all ...*study.Results) error {
	var joined study.Results
	for _, r := range all {
		joined.Rows = append(joined.Rows, r.Rows...)
	}
	if len(byProblem(&joined)) > 1 {
		return fmt.Errorf("viz.%s: the runs are on different data, so their scores cannot be compared; "+
			"draw each data set's apart", caller)
	}
	return nil
}

// varying names the settings that differ among r's rows, but for some.
func varying(r *study.Results, but ...string) (names []string) {
	for _, s := range r.Settings {
		differs := func(row study.Row) bool { return row.Values[s.Name].Label != r.Rows[0].Values[s.Name].Label }
		if !slices.Contains(but, s.Name) && slices.ContainsFunc(r.Rows, differs) {
			names = append(names, s.Name)
		}
	}
	return names
}

// groupsOf is r.By, but no settings make one group.
func groupsOf(r *study.Results, settings []string) []*study.Results {
	if len(settings) == 0 {
		return []*study.Results{r}
	}
	return r.By(settings...)
}

func groupLabel(group *study.Results, settings []string) string {
	if len(settings) == 0 {
		return ""
	}
	return group.Label(settings...)
}

// studyTitle is the study's name, and what all of r's rows have in common.
func studyTitle(r *study.Results) string {
	if shared := r.Label(); r.Name == "" || shared == "" {
		return r.Name + shared
	}
	return r.Name + ": " + r.Label()
}

func valueCells(row study.Row, settings []string) (cells []string) {
	for _, name := range settings {
		cells = append(cells, describe.Missing)
		if row.Values[name].Label != "" {
			cells[len(cells)-1] = row.Values[name].Label
		}
	}
	return cells
}

// A trial is the rows of one, and their mean Score. Its state is that of a row that is not done, if there is one.
type trial struct {
	*study.Results
	score, deviation float64
	state            study.State
}

func trialsOf(r *study.Results) (trials []trial) {
	for i, row := range r.Rows {
		if i == 0 || row.Trial != r.Rows[i-1].Trial {
			own := *r
			own.Rows = nil
			trials = append(trials, trial{Results: &own, state: study.Done})
		}
		t := &trials[len(trials)-1]
		t.Rows = append(t.Rows, row)
		if row.State != study.Done && (t.state == study.Done || t.state == study.Pruned) {
			t.state = row.State
		}
	}
	for i, t := range trials {
		var scores []float64
		for _, row := range t.Rows {
			scores = append(scores, row.Score)
		}
		trials[i].score, trials[i].deviation = meanOf(scores)
	}
	return trials
}

// of is the trial's mean of a measure. A pruned trial has only the objective.
func (t trial) of(m study.Measure) float64 {
	switch {
	case m.Name == objectiveOf(t.Results).Name:
		return t.score
	case t.state == study.Done:
		return t.Mean(m).Mean
	}
	return math.NaN()
}

// validated reports whether any of a study's runs has validation rows.
func validated(r *study.Results) bool {
	return slices.ContainsFunc(r.Rows, func(row study.Row) bool { return describe.Validated(row.Run) })
}

// headline is the objective on the validation rows, or on the test rows if there are none to choose by.
func headline(r *study.Results) study.Measure {
	if !validated(r) {
		return study.Test(r.Objective)
	}
	return objectiveOf(r)
}

func objectiveOf(r *study.Results) study.Measure { return study.Validation(r.Objective) }

// meanOf returns NaN for what there are too few values to tell.
func meanOf(values []float64) (mean, deviation float64) {
	switch len(values) {
	case 0:
		return math.NaN(), math.NaN()
	case 1:
		return values[0], math.NaN()
	}
	return stat.MeanStdDev(values, nil)
}

// counted adds to a label the runs behind its means: "RFF (n = 8–10, 2 failed)".
func counted(label string, stats []study.Stat) string {
	least, most, failed, missing := math.MaxInt, 0, 0, 0
	for _, s := range stats {
		least, most, failed, missing = min(least, s.N), max(most, s.N), failed+s.Failed, missing+s.Missing
	}
	text := describe.Tally(most, failed, missing)
	if least < most {
		text = describe.Count(least) + "–" + text
	}
	if label == "" {
		return "n = " + text
	}
	return label + " (n = " + text + ")"
}

// explain adds to a figure's legend what its marks mean.
func (f *Figure) explain(entries ...*Series) {
	if len(entries) > 0 && len(f.Legend) > 0 {
		f.Legend = append(f.Legend, nil)
	}
	f.Legend = append(f.Legend, entries...)
}
