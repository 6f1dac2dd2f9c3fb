package nb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Study fits the runs of a grid or a search that the store lacks, on all of this
// machine's GPUs or cores, under one live display with the time left. It leaves a grid's
// table of means, or the best trials of a search or a pruned grid, with validation scores alone;
// within a larger expression it leaves one line.
//
// A run that diverges or fails is a row that says so, and the cell fails only if every run fails.
func Study(s study.Study) *study.Results {
	out := newScreen()
	b := &batch{watch: watchInterrupts()}
	display := startLive(out.progress)
	r, err := study.Fitter{Progress: func(p study.Progress) { display.show(studyView{p}) }}.Fit(b.watch.ctx, s)
	display.stop()
	b.err = err
	switch {
	case errors.Is(err, hybridnet.ErrUnfinished):
		b.err = lackingIn(r)
	case err != nil && !errors.Is(err, context.Canceled), len(r.Rows) == 0:
		out.withdraw()
	case err == nil && usedInPassing("Study"):
		out.table(&viz.Table{Notes: append([]string{stateCounts(r)}, r.Notes...)})
	default:
		b.err = errors.Join(err, showStudy(out, r))
	}
	b.end(out)
	return r
}

const shownTrials, mostMeans = 8, 40

// onSeveralProblems reports whether a study has no best trials, since its scores cannot all be compared.
func onSeveralProblems(r *study.Results) bool {
	differs := func(row study.Row) bool { return !describe.SameProblem(r.Rows[0].Run, row.Run) }
	return slices.ContainsFunc(r.Rows, differs)
}

func showStudy(s screen, r *study.Results) error {
	if r.Err != nil {
		return r.Err
	}
	var t *viz.Table
	// Means would leave out a pruned trial's score.
	if r.Search || slices.ContainsFunc(r.Rows, func(row study.Row) bool { return row.State == study.Pruned }) {
		if showsPictures(s) && r.Search && r.Best().Err == nil {
			if err := s.figure(viz.BestSoFar(r)); err != nil {
				return err
			}
		}
		t = viz.Trials(r)
		if onSeveralProblems(r) {
			t.Limit = mostMeans
		} else if len(t.Rows) > shownTrials {
			t.Title = fmt.Sprintf("%s, the best %d of %d trials", cmp.Or(t.Title, "Study"), shownTrials, len(t.Rows))
			t.Rows = t.Rows[:shownTrials]
		}
	} else {
		t = validationMeans(r)
		t.Limit = mostMeans
	}
	if t.Err != nil {
		return t.Err
	}
	var all remarks
	for _, row := range r.Rows {
		if row.Model == nil {
			continue
		}
		for _, note := range row.Model.Notes {
			// A search is meant to try settings that learn nothing, and needs no advice about them.
			if !r.Search || !describe.Advice(note) {
				all.add(rowLabel(r, row), note)
			}
		}
	}
	for _, note := range r.Notes {
		if !slices.Contains(t.Notes, note) {
			t.Notes = append(t.Notes, note)
		}
	}
	t.Notes = slices.Concat(t.Notes, []string{stateCounts(r)}, all.lines(len(r.Rows), 3))
	s.table(t)
	return nil
}

// validationMeans has no test scores, since a grid may be for choosing from.
func validationMeans(r *study.Results) *viz.Table {
	costs := []study.Measure{study.Total(study.Epochs), study.Total(study.Seconds)}
	if !slices.ContainsFunc(r.Rows, func(row study.Row) bool { return describe.Validated(row.Run) }) {
		t := viz.Means(r, costs...)
		t.Notes = append(t.Notes, "The runs have no validation rows. viz.Means gives any test scores.")
		return t
	}
	scores := []study.Measure{study.Validation(r.Objective)}
	if r.Objective != hybridnet.Loss && !describe.MixedLosses(r.Models()) {
		scores = append(scores, study.Validation(hybridnet.Loss))
	}
	return viz.Means(r, slices.Concat(scores, costs)...)
}

// stateCounts says what became of a study's runs, and how many were trained now.
func stateCounts(r *study.Results) string {
	states := map[study.State]int{}
	trained := 0
	for _, row := range r.Rows {
		states[row.State]++
		if row.State != study.Failed && row.State != study.Unfinished && row.Model != nil && !row.Model.FromStore {
			trained++
		}
	}
	var parts []string
	for _, state := range []study.State{study.Done, study.Pruned, study.Diverged, study.Failed, study.Unfinished} {
		if states[state] > 0 {
			parts = append(parts, describe.Count(states[state])+" "+string(state))
		}
	}
	text := fmt.Sprintf("%s: %s; %s trained now.", describe.Plural(len(r.Rows), "run"), strings.Join(parts, ", "),
		describe.Count(trained))
	if states[study.Pruned] > 0 {
		text += " " + pruningSaves(r)
	}
	return text
}

// pruningSaves says how many of the planned epochs were not trained.
func pruningSaves(r *study.Results) string {
	var saved, planned int
	for _, row := range r.Rows {
		epochs := max(row.Run.Epochs, 0)
		if epochs == 0 && row.Model != nil {
			epochs = row.Model.Run.Epochs // they were chosen from the data
		}
		planned += epochs
		if row.State == study.Pruned {
			saved += epochs - row.PrunedAt
		}
	}
	return fmt.Sprintf("Pruning saves %s of %s.", describe.Count(saved), describe.Plural(planned, "epoch"))
}

func rowLabel(r *study.Results, row study.Row) string {
	one := study.Results{Settings: r.Settings, Rows: []study.Row{row}}
	label := cmp.Or(one.Label(), describe.Title(row.Run))
	if last := r.Rows[len(r.Rows)-1]; last.Repeat > 0 {
		label += fmt.Sprintf(", repeat %d", row.Repeat)
	}
	if row.Fold > 0 {
		label += fmt.Sprintf(", fold %d", row.Fold)
	}
	return label
}

// studyView is the state of a call to Study at one moment.
type studyView struct{ study.Progress }

func (v studyView) heading() string {
	return cmp.Or(describe.Line(v.Results.Name), "Study") + ", " + describe.Plural(v.Total, "run")
}

func (v studyView) milestone() string { return fmt.Sprint(v.Done) }

func (v studyView) done() (float64, bool) { return float64(v.Done) / float64(v.Total), true }

func (v studyView) state() string {
	parts := []string{fmt.Sprintf("%d of %d runs done", v.Done, v.Total)}
	if v.Left > 0 {
		parts = append(parts, "about "+describe.Duration(v.Left)+" left")
	}
	if failed := v.Results.Mean(study.Epochs).Failed; failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failed))
	}
	best := v.Results.Best()
	if v.Results.Search && best.Err == nil {
		objective := study.Validation(best.Objective)
		parts = append(parts, "best "+objective.Name+" "+describe.Score(best.Mean(objective).Mean))
	}
	return strings.Join(append(parts, fmt.Sprintf("%d under way", len(v.Running))), " · ")
}

// String has a line for the study, and one for each of the first few runs under way.
func (v studyView) String() string {
	lines := []string{v.state()}
	for _, p := range v.Running[:min(len(v.Running), shownTrials)] {
		lines = append(lines, describe.Title(p.Run)+" · "+frame{Progress: p}.String())
	}
	return strings.Join(lines, "\n")
}

// curves draws the results so far, or else the runs under way.
func (v studyView) curves() *viz.Figure {
	var f *viz.Figure
	if v.Results.Search {
		f = viz.BestSoFar(v.Results)
	} else if len(v.Results.By()) <= shownTrials && slices.ContainsFunc(v.Results.Models(), hasCourse) {
		f = viz.Bands(v.Results)
	}
	if f != nil && f.Err == nil {
		return f
	}
	var models []*hybridnet.Model
	for _, p := range v.Running[:min(len(v.Running), shownTrials)] {
		if !describe.ClosedForm(p.Run) {
			models = append(models, frame{Progress: p}.model())
		}
	}
	if models == nil {
		return nil
	}
	return viz.Curves(models...)
}
