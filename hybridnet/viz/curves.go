package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Curves draws the models' loss and accuracy by epoch, on the training and the
// validation rows, with one more plot for each other score that a run watched.
// A ring marks the epoch that was kept, and a cross the last before a run diverged.
//
// Epochs count through a model's stages, so a later stage starts where the
// earlier one ended. An earlier stage that is not itself among the models is
// drawn pale, and only once if several share it.
//
// An ensemble that is given alone stands for its members.
//
// The first entries of the figure's Legend are the models', in order; for a
// single model they are its validation curve, if it has validation rows, and its training curve.
func Curves(models ...*hybridnet.Model) *Figure {
	if err := checkModels("Curves", models...); err != nil {
		return failedFigure(err)
	}
	return curveFigure(models, false)
}

// CurvesByTime is [Curves] against the seconds that the epochs took, validation
// included, when they were trained. The axis is logarithmic if one run took over
// three times as long as another.
func CurvesByTime(models ...*hybridnet.Model) *Figure {
	if err := checkModels("CurvesByTime", models...); err != nil {
		return failedFigure(err)
	}
	return curveFigure(models, true)
}

func curveFigure(models []*hybridnet.Model, timed bool) *Figure {
	f := &Figure{Title: titleOf(models)}
	if len(models) == 1 && len(models[0].Members) > 0 {
		models = models[0].Members
	}
	labels := labelsOf(models)
	training := &Series{
		Label: "training", LineStyle: draw.LineStyle{Color: slate, Width: 0.8, Dashes: []vg.Length{3, 2}},
	}
	var stages []*stage
	for i, m := range models {
		f.text += labels[i] + ": " + describe.Outcome(m) + "\n"
		s := &Series{Label: labels[i], LineStyle: draw.LineStyle{Color: Color(i), Width: 1.4}}
		s.Shape = shapes[i/len(palette)%len(shapes)]
		if describe.Failed(m) {
			s.Label += " (" + string(m.Stop) + ")"
		}
		f.Legend = append(f.Legend, s)
		stages = append(stages, &stage{Model: m, series: s, training: training, crowded: len(models) > 4, timed: timed})
	}
	validation := &Series{Label: "validation", LineStyle: draw.LineStyle{Color: slate, Width: 1.4}}
	if len(models) == 1 {
		validation, f.Legend = f.Legend[0], nil
		validation.Label, training.Color, training.Width = "validation", Color(1), 1.1
		stages[0].alone = true
	} else {
		f.Legend = append(f.Legend, nil)
	}
	stages = append(earlierStages(stages), stages...)
	if slices.ContainsFunc(stages, func(s *stage) bool { return describe.Validated(s.Run) }) {
		f.Legend = append(f.Legend, validation)
	}
	f.Legend = append(f.Legend, training)
	f.Legend = append(f.Legend, marksIn(stages)...)
	for _, metric := range union(models, followed) {
		f.Plots = append(f.Plots, curvePlot(stages, metric))
	}
	if describe.MixedLosses(models) {
		f.Plots[0].Y.Label.Text = "Each head's own loss"
	}
	return f
}

// shapes tell runs apart once the colours repeat.
var shapes = []draw.GlyphDrawer{nil, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.PlusGlyph{}}

// earlierStages returns the stages that the listed ones build on and that are not listed themselves.
func earlierStages(listed []*stage) (earlier []*stage) {
	for _, s := range listed {
		for parent := s.Parent; parent != nil; parent = parent.Parent {
			same := func(o *stage) bool { return sameHistory(o.Model, parent) }
			if slices.ContainsFunc(listed, same) {
				break
			}
			if i := slices.IndexFunc(earlier, same); i >= 0 {
				earlier[i].series = &Series{LineStyle: draw.LineStyle{Color: slate, Width: s.series.Width}}
				continue
			}
			pale := *s
			pale.Model, pale.earlier = parent, true
			earlier = append(earlier, &pale)
		}
	}
	return earlier
}

// sameHistory recognises one stage in two values, as two reads of the store give.
func sameHistory(a, b *hybridnet.Model) bool {
	return slices.EqualFunc(a.History, b.History, func(x, y hybridnet.Epoch) bool {
		return floats.Same([]float64{x.Train.Loss, x.Validation.Loss}, []float64{y.Train.Loss, y.Validation.Loss})
	})
}

// marksIn returns legend entries for the marks that the stages need.
func marksIn(stages []*stage) (marks []*Series) {
	add := func(s Series, needs func(*stage) bool) {
		if slices.ContainsFunc(stages, needs) {
			marks = append(marks, &s)
		}
	}
	add(Series{Label: "kept epoch", LineStyle: draw.LineStyle{Color: slate}, Shape: ring{}},
		(*stage).ringed)
	add(Series{Label: "diverged", LineStyle: draw.LineStyle{Color: slate}, Shape: cross{}},
		func(s *stage) bool { return s.Stop == hybridnet.Diverged && len(s.History) > 0 })
	add(Series{Label: "earlier stage", LineStyle: draw.LineStyle{Color: paler(slate), Width: 1.4}},
		func(s *stage) bool { return s.earlier && !s.alone })
	return marks
}

func curvePlot(stages []*stage, metric hybridnet.Metric) *plot.Plot {
	p := NewPlot()
	p.Y.Label.Text = capital(string(metric))
	var values []float64
	for _, s := range stages {
		for _, e := range s.History {
			values = append(values, e.Train.Of(metric), e.Validation.Of(metric))
		}
	}
	values = slices.DeleteFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	if stages[0].timed {
		secondsAxis(&p.X, stages)
	} else {
		epochAxis(&p.X, stages)
	}
	scaleTo(&p.Y, values, metric)
	if !stages[0].timed {
		p.Add(stageLines(stages))
	}
	p.Add(curves{stages, metric})
	if len(values) == 0 && stages[0].Stop != "" {
		p.Add(notice(fmt.Sprintf("no epoch finished (%s)", stages[0].Stop)))
	}
	return p
}

func epochAxis(a *plot.Axis, stages []*stage) {
	a.Label.Text, a.Tick.Marker = "Epoch", ticks{axis: a, whole: true}
	a.Min, a.Max = 0, 2
	for _, s := range stages {
		a.Max = max(a.Max, float64(s.offset()+len(s.History)))
	}
}

func secondsAxis(a *plot.Axis, stages []*stage) {
	a.Label.Text = "Seconds"
	first, quickest, slowest := math.Inf(1), math.Inf(1), 0.0
	for _, s := range stages {
		if ends := s.ends(); len(ends) > 0 && ends[0] > 0 {
			last := ends[len(ends)-1]
			first, slowest = min(first, ends[0]), max(slowest, last)
			if !s.earlier {
				quickest = min(quickest, last)
			}
		}
	}
	a.Min, a.Max = 0, cmp.Or(1.02*slowest, 1)
	if slowest > 3*quickest {
		span(a, first, slowest, true)
	}
}

// farthestLog is how much worse than its median an axis follows a score that no logarithmic scale can hold.
const farthestLog = 5

// scaleTo fits the axis to the values. Losses that span decades get a
// logarithmic scale, and one that explodes may leave the plot, so that the
// others stay legible.
func scaleTo(a *plot.Axis, values []float64, metric hybridnet.Metric) {
	if len(values) == 0 {
		a.Min, a.Max = 0, 1
		return
	}
	slices.Sort(values)
	lo, hi, median := values[0], values[len(values)-1], values[(len(values)-1)/2]
	switch {
	case metric == hybridnet.R2 || metric == hybridnet.LogLikelihood:
		lo = max(lo, median-farthestLog)
	case metric == hybridnet.Loss && lo < 0: // as a log density's may be
		hi = min(hi, median+max(farthestLog, median-lo))
	case metric == hybridnet.Loss && median > 0:
		if hi > 1000*median {
			i, _ := slices.BinarySearch(values, 1000*median)
			hi = 2 * values[i-1]
		}
		i := slices.IndexFunc(values, func(v float64) bool { return v > 0 })
		if hi > 10*median || hi > 100*values[i] {
			span(a, values[i], hi, true)
			return
		}
	}
	span(a, lo, hi, false)
	if metric != hybridnet.Loss && metric != hybridnet.LogLikelihood && hi <= 1 {
		a.Max = min(a.Max, 1)
	}
}

// span makes the axis cover lo to hi, with a margin.
func span(a *plot.Axis, lo, hi float64, log bool) {
	if log {
		pad := max(math.Pow(hi/lo, 0.04), 1.002)
		a.Scale, a.Min, a.Max = plot.LogScale{}, lo/pad, hi*pad
		return
	}
	pad := max(0.05*(hi-lo), 0.002*math.Abs(hi), 1e-6)
	a.Min, a.Max = lo-pad, hi+pad
	if lo >= 0 {
		a.Min = max(a.Min, 0)
	}
}
