package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Predicted draws a regression's values against the true ones, for up to 2,000 test rows,
// with the RMSE and R² of them all. Each of the first nine targets has a plot. It reads no data.
func Predicted(m *hybridnet.Model) *Figure {
	if err := checkModels("Predicted", m); err != nil {
		return failedFigure(err)
	}
	test, err := testRows.answers(m)
	if len(m.Classes) > 0 {
		err = errors.New("the model is a classifier; viz.Confusion draws its predicted classes against the true ones")
	}
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Predicted: %w", err))
	}
	rows, exact := &Series{
		Label: "test row", LineStyle: draw.LineStyle{Color: Color(0)}, Shape: draw.CircleGlyph{},
	}, guide("exact")
	f := &Figure{Title: describe.Title(m.Run), Legend: []*Series{rows, exact}}
	for j, name := range m.Targets[:min(len(m.Targets), 9)] {
		truth, values := mat.Col(nil, j, test.Y), mat.Col(nil, j, test.Values)
		rmse := floats.Distance(truth, values, 2) / math.Sqrt(float64(len(truth)))
		r2 := stat.RSquaredFrom(values, truth, nil)
		p := gridless()
		p.Title.Text = fmt.Sprintf("RMSE %s, R² %s", describe.Number(rmse, 3), describe.Score(r2))
		short := shorten(describe.Line(name), p.X.Label.TextStyle, 80)
		p.X.Label.Text, p.Y.Label.Text = "Actual "+short, "Predicted "+short
		for _, a := range []*plot.Axis{&p.X, &p.Y} {
			span(a, min(floats.Min(truth), floats.Min(values)), max(floats.Max(truth), floats.Max(values)), false)
		}
		var points cloud
		for _, i := range evenly(len(truth), mostInCloud) {
			points = append(points, speck{x: truth[i], y: values[i], series: rows})
		}
		p.Add(points, exact.through(p.X.Min, p.X.Min, p.X.Max, p.X.Max))
		f.Plots, f.text = append(f.Plots, p), f.text+name+": "+p.Title.Text+"\n"
	}
	if len(f.Plots) < len(m.Targets) {
		f.explain(&Series{Label: fmt.Sprintf("the first %d of %d targets", len(f.Plots), len(m.Targets))})
	}
	if len(f.Plots) == 1 {
		f.Width = 4 * vg.Inch
	}
	f.proportion(1)
	return f
}

const mostInCloud = 2000

// A cloud is many small marks, drawn in the order of their rows so that no class covers another.
type cloud []speck

type speck struct {
	x, y   float64
	series *Series
	scale  float64 // of its radius, if not 0
}

func (points cloud) Plot(c draw.Canvas, p *plot.Plot) {
	radius := vg.Length(min(2, 6/math.Pow(float64(len(points)), 0.22)))
	if len(points) > 100 {
		radius *= min(1, max(0.7, c.Size().X/200)) // in a narrow plot they would hide each other
	}
	for _, s := range points {
		if at := locate(c, p, s.x, s.y); !isGap(at) && s.series.Shape != nil {
			own := radius * vg.Length(cmp.Or(s.scale, 1))
			c.DrawGlyph(draw.GlyphStyle{Color: s.series.Color, Radius: own, Shape: s.series.Shape}, at)
		}
	}
}
