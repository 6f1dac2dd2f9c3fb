package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Against draws each measure, by default the validation objective, against a setting, or
// against each that varies if setting is "". A grid has a line for each combination of
// its other settings, through the means, with bars of one standard deviation. A search has a dot for each trial.
// Runs without validation rows are drawn by their test score. Each data set has a plot, and so an axis, of its own.
func Against(r *study.Results, setting string, measures ...study.Measure) *Figure {
	settings := slices.DeleteFunc([]string{setting}, func(s string) bool { return s == "" })
	if err := checkResults("Against", r, settings...); err != nil {
		return failedFigure(err)
	}
	if len(measures) == 0 {
		measures = []study.Measure{headline(r)}
	}
	var charts []Chart
	var all []study.Stat
	problems := byProblem(r)
	for _, m := range measures {
		for _, problem := range problems {
			if setting == "" {
				settings = varying(problem)
			}
			for _, name := range settings {
				chart := chartAgainst(problem, name, m)
				if chart.plot() == nil {
					return failedFigure(fmt.Errorf("viz.Against: no finished run has both %q and a %s", name, m.Name))
				}
				if len(problems) > 1 {
					chart.Title = cmp.Or(groupLabel(problem, varying(r, varying(problem)...)), describe.Data(problem.Rows[0].Run))
				}
				charts = append(charts, chart)
			}
		}
		for _, group := range r.By() {
			all = append(all, group.Mean(m))
		}
	}
	if charts == nil {
		return failedFigure(errors.New("viz.Against: no setting varies among these runs"))
	}
	f := Lines(charts...)
	f.Title = studyTitle(r)
	var marks []*Series
	if !r.Search && slices.ContainsFunc(all, func(s study.Stat) bool { return s.N > 1 }) {
		marks = append(marks, &Series{Label: "bars: mean ± standard deviation"})
	}
	if len(devicesOf(all)) > 1 {
		marks = append(marks, &Series{Label: "the times are from different devices"})
	}
	f.explain(marks...)
	return f
}

// chartAgainst takes runs whose scores can be compared.
func chartAgainst(r *study.Results, setting string, m study.Measure) Chart {
	axis := axisOf(r, setting)
	chart := Chart{X: setting, Y: capital(m.Name), LogX: axis.log, names: axis.names}
	if r.Search {
		chart.lines = trialDots(r, m, axis.scatter)
	} else {
		chart.lines = meanLines(r, m, axis)
	}
	chart.limit(ceilingOf(m, r))
	return chart
}

// An axis places a setting's values: numbers at themselves, and names at 0, 1, 2 and so on.
type axis struct {
	setting string
	log     bool
	names   []string
}

func axisOf(r *study.Results, setting string) axis {
	s := settingOf(r, setting)
	a := axis{setting: setting, log: s.Log}
	if s.Choices == nil {
		return a
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, row := range r.Rows {
		if v, asked := row.Values[setting]; asked {
			low, high = min(low, v.Number), max(high, v.Number)
		}
	}
	// Numbers that span decades and include 0, as L2's do, fit neither scale.
	a.log = low > 0 && high >= 8*low
	if math.IsNaN(low) || low == 0 && spansDecades(r, setting, high) {
		a.names = labelsIn(r, s)
	}
	return a
}

func spansDecades(r *study.Results, setting string, high float64) bool {
	return slices.ContainsFunc(r.Rows,
		func(row study.Row) bool { x := row.Values[setting].Number; return x > 0 && 50*x < high })
}

// labelsIn lists the values that a setting has in r: numbers in order, and the others as they were given.
func labelsIn(r *study.Results, s study.Setting) (labels []string) {
	var values []study.Value
	for _, group := range r.By(s.Name) {
		if v, asked := group.Rows[0].Values[s.Name]; asked {
			values = append(values, v)
		}
	}
	slices.SortFunc(values, func(a, b study.Value) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number),
			slices.Index(s.Choices, a.Label)-slices.Index(s.Choices, b.Label))
	})
	for _, v := range values {
		labels = append(labels, v.Label)
	}
	return labels
}

// place is NaN for a row that was not asked for the setting.
func (a axis) place(row study.Row) float64 {
	v, asked := row.Values[a.setting]
	switch {
	case !asked:
		return math.NaN()
	case a.names != nil:
		return float64(slices.Index(a.names, v.Label))
	}
	return v.Number
}

// scatter spreads the trials that have one name, so that few hide each other.
func (a axis) scatter(row study.Row) float64 {
	if a.names == nil {
		return a.place(row)
	}
	_, share := math.Modf(float64(row.Trial) * math.Phi)
	return a.place(row) + 0.4*(share-0.5)
}

func meanLines(r *study.Results, m study.Measure, a axis) (lines []line) {
	others := varying(r, a.setting)
	groups := slices.DeleteFunc(groupsOf(r, others),
		func(g *study.Results) bool { return math.IsNaN(a.place(g.Rows[0])) })
	_, _, failed := trialMarks()
	worst := math.NaN()
	for i, group := range groups {
		var l line
		var stats []study.Stat
		shift, points := 0.0, group.By(a.setting)
		if a.names != nil {
			l.manner, shift = dotted, 0.5*((float64(i)+0.5)/float64(len(groups))-0.5)
		}
		slices.SortFunc(points,
			func(p, q *study.Results) int { return cmp.Compare(a.place(p.Rows[0]), a.place(q.Rows[0])) })
		for _, point := range points {
			s := point.Mean(m)
			stats = append(stats, s)
			l.add(a.place(point.Rows[0])+shift, s.Mean, s.Deviation)
			if s.N == 0 && s.Failed > 0 {
				failed.add(a.place(point.Rows[0])+shift, 0, math.NaN())
			} else if math.IsNaN(worst) || s.N > 0 && describe.Compare(r.Objective, s.Mean, worst) < 0 {
				worst = s.Mean
			}
		}
		l.label = counted(groupLabel(group, others), stats)
		lines = append(lines, l)
	}
	// Or the axis would stop short of the values that failed, as if they had not been tried.
	for i := range failed.y {
		failed.y[i] = worst
	}
	if failed.y != nil && m.Name == objectiveOf(r).Name {
		lines = append(lines, failed)
	}
	return lines
}

// trialDots returns the finished trials, the pruned, the best and the failed, as far as there are any.
func trialDots(r *study.Results, m study.Measure, place func(study.Row) float64) []line {
	pruned, best, failed := trialMarks()
	finished := dots("finished", Color(0), draw.CircleGlyph{})
	top, trials := r.Best(), trialsOf(r)
	worst := math.NaN() // where the failed are drawn, having no score
	for _, t := range trials {
		if math.IsNaN(worst) || !math.IsNaN(t.score) && describe.Compare(r.Objective, t.score, worst) < 0 {
			worst = t.score
		}
	}
	for _, t := range trials {
		l, x, y := &finished, place(t.Rows[0]), t.of(m)
		switch {
		case t.state == study.Pruned:
			l = &pruned
		case (t.state == study.Failed || t.state == study.Diverged) && m.Name == objectiveOf(r).Name:
			l, y = &failed, worst
		case top.Err == nil && t.Rows[0].Trial == top.Rows[0].Trial:
			l = &best
		}
		if !math.IsNaN(x + y) {
			l.add(x, y, math.NaN())
		}
	}
	return drawn([]line{finished, pruned, failed, best})
}

const failedLabel = "failed"

func trialMarks() (pruned, best, failed line) {
	return dots("pruned", slate, draw.RingGlyph{}), dots("best", Color(4), ring{}), dots(failedLabel, slate, cross{})
}

func dots(label string, with color.Color, shape draw.GlyphDrawer) line {
	return line{label: label, manner: dotted, style: &Series{LineStyle: draw.LineStyle{Color: with}, Shape: shape}}
}

func settingOf(r *study.Results, name string) study.Setting {
	return r.Settings[slices.IndexFunc(r.Settings, func(s study.Setting) bool { return s.Name == name })]
}
