package viz

import (
	"math"

	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

// ceilingOf returns the value above which a measure is an error that has exploded, though it may be finite.
func ceilingOf(m study.Measure, studies ...*study.Results) float64 {
	var baseline float64
	for _, metric := range []hybridnet.Metric{hybridnet.Loss, hybridnet.RMSE} {
		if m.Name != study.Validation(metric).Name && m.Name != study.Test(metric).Name {
			continue
		}
		for _, r := range studies {
			for _, row := range r.Rows {
				if row.Model != nil && row.Model.ValidationBaseline.Of(metric) > baseline {
					baseline = row.Model.ValidationBaseline.Of(metric)
				}
			}
		}
	}
	if baseline == 0 {
		return math.Inf(1)
	}
	return 10 * baseline
}

const overLabel = "over 10 times the baseline"

// limit lets the points above a ceiling, which would flatten the others, leave the plot. Each gets a mark
// level with the highest of those.
func (c *Chart) limit(ceiling float64) {
	top := math.Inf(-1)
	for _, l := range c.lines {
		for _, y := range l.y {
			if top < y && y <= ceiling {
				top = y
			}
		}
	}
	if math.IsInf(top, -1) {
		return
	}
	over := dots(overLabel, slate, draw.TriangleGlyph{})
	for _, l := range c.lines {
		for i, y := range l.y {
			switch {
			case !(y > ceiling):
			case l.label == failedLabel:
				l.y[i] = top
			default:
				over.add(l.x[i], top, math.NaN())
				l.spread[i] = math.NaN()
			}
		}
	}
	c.ceiling, c.lines = ceiling, append(c.lines, drawn([]line{over})...)
}
