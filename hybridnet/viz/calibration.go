package viz

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Calibration draws how often the classifiers are right against the probability that they
// give, in ten bins of the test rows, and beside it how many rows each bin has. With two
// classes the probability is the positive one's, and with more the predicted one's. The legend has
// the expected calibration error (ECE): the mean distance from the diagonal. It reads no data.
//
// For regressions it draws the share of the test rows that lie in their intervals against the intervals'
// level, and beside it how wide those are. Of two models that cover as they should, the narrower is the better.
func Calibration(models ...*hybridnet.Model) *Figure {
	return calibrationFigure("Calibration", testRows, models)
}

// ValidationCalibration is [Calibration] for the validation rows, which are the ones to choose by.
// They flatter a model whose probabilities or intervals were set on them.
func ValidationCalibration(models ...*hybridnet.Model) *Figure {
	return calibrationFigure("ValidationCalibration", validationRows, models)
}

func calibrationFigure(caller string, part heldOut, models []*hybridnet.Model) *Figure {
	if err := checkModels(caller, models...); err != nil {
		return failedFigure(err)
	}
	if len(models[0].Targets) > 0 {
		return coverageFigure(caller, part, models)
	}
	tests, err := part.classified(caller, models...)
	if err != nil {
		return failedFigure(err)
	}
	shares := Chart{X: "Probability of the predicted class", Y: "Share that is right"}
	binary := true
	for _, m := range models {
		binary = binary && len(m.Classes) == 2 && m.Positive == models[0].Positive
	}
	if binary {
		class := describe.Line(className(models[0].Positive))
		shares.X, shares.Y = "Predicted probability of "+class, "Observed share of "+class
	}
	counts := Chart{X: shares.X, Y: capital(string(part)) + " rows", LogY: true}
	var intervals []line
	var text string
	for i, label := range labelsOf(models) {
		bins, ece := calibrate(tests[i], binary, positiveOf(models[i]))
		label += " (ECE " + describe.Score(ece) + ")"
		var interval line
		for _, b := range bins {
			shares.Add(label, b.said/b.rows, b.hits/b.rows)
			counts.Add(label, b.said/b.rows, b.rows)
			middle, reach := b.wilson()
			interval.add(b.said/b.rows, middle, reach)
		}
		intervals, text = append(intervals, interval), text+fmt.Sprintln(label)
	}
	f := Lines(shares, counts)
	f.Title, f.text = part.title(models), text
	f.compareWithDiagonal(intervals)
	return f
}

// compareWithDiagonal completes a figure of two plots whose first has observed shares against promised ones.
func (f *Figure) compareWithDiagonal(intervals []line) {
	for i, l := range intervals {
		f.Plots[0].Add(bars{l, f.Legend[i]})
	}
	perfect := guide("calibrated")
	f.Plots[0].Add(perfect.through(0, 0, 1, 1))
	f.explain(perfect, &Series{Label: "bars: 95% intervals"})
	unitAxes(&f.Plots[0].X, &f.Plots[0].Y, &f.Plots[1].X)
	f.proportion(0.9)
}

// A bin sums some rows: the probabilities that they were given, and how many came true.
type bin struct{ rows, said, hits float64 }

// calibrate returns the bins that have rows, and Σ |hits − said| / rows over them.
func calibrate(p *hybridnet.Predictions, binary bool, positive int) (bins []bin, ece float64) {
	var all [10]bin
	for i, label := range p.Labels {
		chance, class := p.Values.RawRowView(i), positive
		if !binary {
			class = floats.MaxIdx(chance)
		}
		b := &all[min(max(int(10*chance[class]), 0), 9)]
		b.rows, b.said = b.rows+1, b.said+chance[class]
		if label == class {
			b.hits++
		}
	}
	for _, b := range all {
		if b.rows > 0 {
			bins, ece = append(bins, b), ece+math.Abs(b.hits-b.said)/float64(len(p.Labels))
		}
	}
	return bins, ece
}

// wilson is the 95% interval of Wilson (1927), which is still wide when a few rows all agree.
func (b bin) wilson() (middle, reach float64) {
	const z = 1.959964
	n := b.rows + z*z
	return (b.hits + z*z/2) / n, z / n * math.Sqrt(b.hits*(b.rows-b.hits)/b.rows+z*z/4)
}

// bars are a line's spreads, without the line.
type bars styledLine

func (b bars) Plot(c draw.Canvas, p *plot.Plot) {
	styledLine{b.line, &Series{LineStyle: draw.LineStyle{Color: paler(b.series.Color)}}}.drawBars(c, p)
}
