package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Fitted draws what regressions of one or two numeric inputs predict, for each model and target, up to nine.
//
// Against one input it draws the prediction within its 95% interval, the rows, and any quantiles that the head
// predicts or three functions that a Gaussian process draws. The curves follow a plot's X.Min and X.Max,
// so widening those shows how the model extrapolates. Over two inputs it draws the prediction as a heat map with the
// training rows on it, and beside it the deviation if that varies. It reads the data.
func Fitted(models ...*hybridnet.Model) *Figure {
	if err := checkModels("Fitted", models...); err != nil {
		return failedFigure(err)
	}
	f, err := fittedFigure(models)
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Fitted: %w", err))
	}
	return f
}

const mostFits = 9

func fittedFigure(models []*hybridnet.Model) (*Figure, error) {
	f := &Figure{Title: titleOf(models)}
	var fits []fit
	for i, label := range labelsOf(models) {
		m := models[i]
		d, err := plottableData(m, len(models[0].Columns))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		f.text += label + ": " + describe.Outcome(m) + "\n"
		if len(models) == 1 {
			label = ""
		}
		for target := range m.Targets {
			fits = append(fits, fit{m, label, d, target})
		}
	}
	addPlots := f.addCurves
	if len(models[0].Columns) == 2 {
		addPlots = f.addSurfaces
	}
	if err := addPlots(fits[:min(len(fits), mostFits)]); err != nil {
		return nil, err
	}
	if len(fits) > mostFits {
		f.explain(&Series{Label: fmt.Sprintf("the first %d of %d fits", mostFits, len(fits))})
	}
	return f, nil
}

// plottableData returns the data of a regression that has so many numeric inputs, which must be one or two.
func plottableData(m *hybridnet.Model, inputs int) (*datasets.Data, error) {
	_, kept := describe.Kept(m)
	categorical := slices.ContainsFunc(m.Columns, func(c datasets.Column) bool { return c.Levels != nil })
	switch {
	case !kept:
		return nil, errors.New(describe.Outcome(m))
	case len(m.Targets) == 0:
		return nil, errors.New("the model is a classifier; viz.Boundaries draws its classes across the plane")
	case categorical || len(m.Columns) == 0 || len(m.Columns) > 2:
		return nil, errors.New("the model's inputs must be one or two numbers; " +
			"viz.Predicted draws any regression's values against the true ones")
	case len(m.Columns) != inputs:
		return nil, fmt.Errorf("the model has %s, and the first has %d; draw them apart",
			describe.Plural(len(m.Columns), "input"), inputs)
	}
	return dataOf(m)
}

// A fit is one target of a regression, with the data that it was fitted to.
type fit struct {
	model  *hybridnet.Model
	label  string // empty for a figure's only model
	data   *datasets.Data
	target int
}

func (f fit) targetName() string { return describe.Line(f.model.Targets[f.target]) }

// trainingRow is what the legend calls the training rows' marks.
func trainingRow(fits []fit) string {
	if slices.ContainsFunc(fits, func(f fit) bool { return f.data.Train.Weights != nil }) {
		return "training row, sized by weight"
	}
	return "training row"
}

// specks returns up to mostDots of a part's rows, each at the height that a function gives.
// A training row's area is in proportion to its weight, within what is legible.
func specks(part datasets.Part, series *Series, weighted bool, height func(row int) float64) (points cloud) {
	var meanWeight float64
	if weighted && part.Weights != nil {
		meanWeight = stat.Mean(part.Weights, nil)
	}
	for _, i := range evenly(len(part.Rows), mostDots) {
		s := speck{x: part.X.At(i, 0), y: height(i), series: series}
		if meanWeight > 0 {
			s.scale = min(max(math.Sqrt(part.Weights[i]/meanWeight), 0.3), 2.5)
		}
		points = append(points, s)
	}
	return points
}

// nameAxis says which input an axis has.
func (f fit) nameAxis(a *plot.Axis, input int) {
	name := f.model.Columns[input].Name
	a.Label.Text = shorten(describe.Line(name), a.Label.TextStyle, longestName)
	if dateColumns(f.data)[name] {
		a.Tick.Marker = dateTicks{}
	}
}

// inputRange returns the ends of the axis for an input, which has all the rows and a margin.
func (f fit) inputRange(input int) (low, high float64, err error) {
	return inputRange(f.model, input, 0.1, f.data.Train, f.data.Validation, f.data.Test)
}

// longestName is the width in points that a column's name may take along an axis.
const longestName = 120

// inputRange returns the least and the greatest of an input in some parts, moved apart by a share of their distance.
func inputRange(m *hybridnet.Model, input int, margin float64, parts ...datasets.Part) (low, high float64, err error) {
	var values []float64
	for _, part := range parts {
		for i := range part.Rows {
			values = append(values, part.X.At(i, input))
		}
	}
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return 0, 0, fmt.Errorf("column %s has no values", m.Columns[input].Name)
	}
	low, high = slices.Min(values), slices.Max(values)
	pad := margin * (high - low)
	if pad == 0 {
		pad = max(1, math.Abs(low))
	}
	return low - pad, high + pad, nil
}
