package viz

import (
	"math"

	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

// A ceiling is the score beyond which an error has exploded, though it may be finite.
type ceiling struct {
	value float64
	sign  float64 // 1 if what lies above it is worse, −1 if what lies below, and 0 for no ceiling
}

func (c ceiling) passedBy(y float64) bool { return c.sign*(y-c.value) > 0 }

// ceilings give, for the baseline's score, about that of errors ten times as large.
var ceilings = map[hybridnet.Metric]func(baseline float64) ceiling{
	hybridnet.Loss:          tenfold,
	hybridnet.RMSE:          tenfold,
	hybridnet.MAE:           tenfold,
	hybridnet.R2:            func(baseline float64) ceiling { return ceiling{1 - 100*(1-baseline), -1} },
	hybridnet.LogLikelihood: func(baseline float64) ceiling { return ceiling{baseline - 50, -1} },
}

func tenfold(baseline float64) ceiling {
	if baseline <= 0 {
		return ceiling{}
	}
	return ceiling{10 * baseline, 1}
}

// ceilingOf returns the most lenient of the ceilings that the runs have for a measure.
func ceilingOf(m study.Measure, studies ...*study.Results) (most ceiling) {
	for metric, of := range ceilings {
		if m.Name != study.Validation(metric).Name && m.Name != study.Test(metric).Name {
			continue
		}
		for _, r := range studies {
			for _, model := range r.Models() {
				c := of(model.ValidationBaseline.Of(metric))
				if finite(c.value) && (most.sign == 0 || c.sign != 0 && most.passedBy(c.value)) {
					most = c
				}
			}
		}
	}
	return most
}

const (
	overLabel  = "over 10 times the baseline"
	underLabel = "far below the baseline"
)

// limit lets the points beyond a ceiling, which would flatten the others, leave the plot. Each gets a mark
// level with the worst of those.
func (c *Chart) limit(at ceiling) {
	worst := math.NaN()
	for _, l := range c.lines {
		for _, y := range l.y {
			if finite(y) && !at.passedBy(y) && !(at.sign*y <= at.sign*worst) {
				worst = y
			}
		}
	}
	if math.IsNaN(worst) {
		return
	}
	over := dots(overLabel, slate, draw.TriangleGlyph{})
	if at.sign < 0 {
		over.label = underLabel
	}
	for _, l := range c.lines {
		for i, y := range l.y {
			switch {
			case !at.passedBy(y):
			case l.label == failedLabel:
				l.y[i] = worst
			default:
				over.add(l.x[i], worst, math.NaN())
				l.spread[i] = math.NaN()
			}
		}
	}
	c.ceiling, c.lines = at, append(c.lines, drawn([]line{over})...)
}
