package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Bands draws a study's validation loss and accuracy by epoch: for each combination of
// settings, the mean of its finished runs within a band of one standard deviation.
// The epochs are those of the runs' last stage; give it r.Stage(1) for the first.
// A line is thin from where some of its runs had stopped.
func Bands(r *study.Results) *Figure {
	if err := checkResults("Bands", r); err != nil {
		return failedFigure(err)
	}
	settings, finished := varying(r), finishedModels(r)
	if len(finished) == 0 {
		return failedFigure(
			errors.New("viz.Bands: no run has finished; viz.Curves draws the models as far as they got"))
	}
	if !validated(r) {
		return failedFigure(errors.New("viz.Bands: the runs have no validation rows; viz.Curves draws their training"))
	}
	var charts []Chart
	var repeated, thinned bool
	var counts []string
	for _, group := range r.By() {
		counts = append(counts, counted("", []study.Stat{group.Mean(study.Epochs)}))
	}
	alike := len(slices.Compact(counts)) == 1 // so that n is said once
	for _, metric := range withoutLoss(union(finished, followed), finished) {
		chart := Chart{X: "Epoch", Y: "Validation " + string(metric), metric: metric}
		for _, group := range r.By() {
			models := finishedModels(group)
			l := meanCurve(models, metric)
			l.label = groupLabel(group, settings)
			if !alike {
				l.label = counted(l.label, []study.Stat{group.Mean(study.Epochs)})
			}
			chart.lines, repeated, thinned = append(chart.lines, l), repeated || len(models) > 1, thinned || l.thin > 0
		}
		chart.limit(ceilingOf(study.Validation(metric), r))
		charts = append(charts, chart)
	}
	f := Lines(charts...)
	f.Title = studyTitle(r)
	var marks []*Series
	if repeated {
		marks = append(marks, bandEntry())
	}
	if alike && repeated {
		marks[0].Label += ", " + counts[0]
	} else if alike {
		marks = append(marks, &Series{Label: counts[0]})
	}
	if thinned {
		marks = append(marks,
			&Series{Label: "after some runs stopped", LineStyle: draw.LineStyle{Color: slate, Width: thinWidth}})
	}
	f.explain(marks...)
	return f
}

const thinWidth vg.Length = 0.5

func bandEntry() *Series {
	return &Series{Label: "mean ± standard deviation", LineStyle: draw.LineStyle{Color: mist, Width: 6}}
}

// finishedModels has a model that several rows share once.
func finishedModels(r *study.Results) (models []*hybridnet.Model) {
	seen := map[string]bool{}
	for _, row := range r.Rows {
		if row.State == study.Done && (row.Model.Key == "" || !seen[row.Model.Key]) {
			models, seen[row.Model.Key] = append(models, row.Model), true
		}
	}
	return models
}

func meanCurve(models []*hybridnet.Model, metric hybridnet.Metric) line {
	l := line{manner: banded}
	for epoch := 0; ; epoch++ {
		var values []float64
		for _, m := range models {
			if epoch < len(m.History) && slices.Contains(describe.Reported(m), metric) {
				values = append(values, m.History[epoch].Validation.Of(metric))
			}
		}
		if values == nil {
			return l
		}
		if len(values) < len(models) {
			l.thin++
		}
		mean, deviation := meanOf(values)
		l.add(float64(epoch+1), mean, deviation)
	}
}

// BestSoFar draws the best validation score of each search against the trials that it
// has had. Searches of one Name, such as those of several seeds, are one line: their
// mean, in a band of one standard deviation. A lone search also shows each trial.
func BestSoFar(searches ...*study.Results) *Figure {
	if len(searches) == 0 {
		return failedFigure(errors.New("viz.BestSoFar: no results are given"))
	}
	var names []string
	byName := map[string][][]float64{}
	for _, r := range searches {
		if err := checkResults("BestSoFar", r); err != nil {
			return failedFigure(err)
		}
		if r.Objective != searches[0].Objective {
			return failedFigure(fmt.Errorf("viz.BestSoFar: one search goes by %s and another by %s; "+
				"give them one Objective", searches[0].Objective, r.Objective))
		}
		byName[r.Name] = append(byName[r.Name], records(r))
		if len(byName[r.Name]) == 1 {
			names = append(names, r.Name)
		}
	}
	if err := checkOneProblem("BestSoFar", searches...); err != nil {
		return failedFigure(err)
	}
	first := searches[0]
	chart := Chart{X: "Trial", Y: "Best " + objectiveOf(first).Name}
	for _, name := range names {
		l := meanRecord(byName[name])
		l.label = name
		if len(names) < len(searches) {
			l.label = counted(name, []study.Stat{{N: len(byName[name])}})
		}
		chart.lines = append(chart.lines, l)
	}
	if len(searches) == 1 {
		chart.lines[0].label, chart.lines[0].style = "best so far", &Series{
			LineStyle: draw.LineStyle{Color: Color(4), Width: 1.4},
		}
		chart.Y = capital(objectiveOf(first).Name)
		chart.lines = append(chart.lines,
			trialDots(first, objectiveOf(first), func(row study.Row) float64 { return float64(row.Trial) })...)
	}
	chart.limit(ceilingOf(objectiveOf(first), searches...))
	if chart.plot() == nil {
		return failedFigure(errors.New("viz.BestSoFar: no trial has a score yet"))
	}
	f := Lines(chart)
	if len(searches) == 1 {
		f.Title = studyTitle(first)
	} else if len(names) < len(searches) {
		f.explain(bandEntry())
	}
	return f
}

// records is the best score after each trial, and NaN until one has finished.
func records(r *study.Results) (best []float64) {
	record := math.NaN()
	for _, t := range trialsOf(r) {
		if t.state == study.Done && describe.Compare(r.Objective, t.score, record) > 0 {
			record = t.score
		}
		best = append(best, record)
	}
	return best
}

// meanRecord is a staircase, as long as the shortest of the searches.
func meanRecord(searches [][]float64) line {
	l := line{manner: banded}
	for i := 0; !slices.ContainsFunc(searches, func(s []float64) bool { return i >= len(s) }); i++ {
		var values []float64
		for _, s := range searches {
			values = append(values, s[i])
		}
		if n := len(l.x); n > 0 {
			l.add(float64(i+1), l.y[n-1], l.spread[n-1])
		}
		if mean, deviation := meanOf(values); !math.IsNaN(mean) {
			l.add(float64(i+1), mean, deviation)
		}
	}
	return l
}
