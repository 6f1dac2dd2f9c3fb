package viz

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/train/score"
)

var coverageLevels = []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, score.Level, 0.99}

// coverageFigure is Calibration for regressions.
func coverageFigure(caller string, part heldOut, models []*hybridnet.Model) *Figure {
	shares := Chart{X: "Level of the interval", Y: "Share of the " + string(part) + " rows inside"}
	widths := Chart{X: shares.X, Y: "Mean width of the interval"}
	t := Table{Header: []string{"run", "level", "inside", "mean width"}}
	var intervals []line
	for i, name := range labelsOf(models) {
		all, err := coveragesOf(models[i], part)
		if err != nil {
			return failedFigure(fmt.Errorf("viz.%s: %s: %w", caller, name, err))
		}
		usual := all[slices.Index(coverageLevels, score.Level)]
		label := fmt.Sprintf("%s (95%% intervals cover %.1f%%)", name, 100*usual.share)
		var interval line
		for _, c := range all {
			shares.Add(label, c.level, c.share)
			widths.Add(label, c.level, c.width)
			// A row's targets may err together, so the row counts once.
			middle, reach := bin{rows: c.rows, hits: c.share * c.rows}.wilson()
			interval.add(c.level, middle, reach)
			t.Rows = append(t.Rows,
				[]string{name, fmt.Sprintf("%.2f", c.level), describe.Score(c.share), describe.Number(c.width, 4)})
		}
		intervals = append(intervals, interval)
	}
	f := Lines(shares, widths)
	f.Title, f.text = part.title(models), t.String()
	f.Plots[1].Y.Min = 0
	f.compareWithDiagonal(intervals)
	return f
}

// A coverage is how a model's intervals of one level do on so many rows, over all its targets.
type coverage struct{ level, rows, share, width float64 }

func coveragesOf(m *hybridnet.Model, part heldOut) (all []coverage, err error) {
	if len(m.Classes) > 0 {
		return nil, errors.New("the model is a classifier, and the first is a regression; draw them apart")
	}
	test, err := part.answers(m)
	if err != nil {
		return nil, err
	}
	truth := test.Y.RawMatrix().Data
	for _, level := range coverageLevels {
		low, high, err := test.Interval(level)
		if err != nil {
			return nil, err
		}
		lows, highs := low.RawMatrix().Data, high.RawMatrix().Data
		all = append(all, coverage{
			level: level, rows: float64(len(test.Rows)), share: score.Covered(lows, highs, truth),
			width: floats.Distance(lows, highs, 1) / float64(len(truth)),
		})
	}
	return all, nil
}
