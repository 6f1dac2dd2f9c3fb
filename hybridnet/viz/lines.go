package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet/internal/describe"
)

// Chart collects labelled lines of your own numbers, for [Lines] to draw.
type Chart struct {
	Title      string
	X, Y       string // the axes' labels
	LogX, LogY bool

	lines []line
}

type line struct {
	label string
	x, y  []float64
}

// Add appends a point to the line with that label, and starts the line if it is new.
func (c *Chart) Add(label string, x, y float64) {
	i := slices.IndexFunc(c.lines, func(l line) bool { return l.label == label })
	if i < 0 {
		i, c.lines = len(c.lines), append(c.lines, line{label: label})
	}
	l := &c.lines[i]
	l.x, l.y = append(l.x, x), append(l.y, y)
}

// Lines draws a plot for each chart, over one legend: a label has the same colour
// in all of them. Points are joined in the order they were added, and marked if a
// line has at most 20. One that is not finite, or not positive on a logarithmic
// axis, is a gap.
func Lines(charts ...Chart) *Figure {
	if len(charts) == 0 {
		return failedFigure(errors.New("viz.Lines: no charts are given"))
	}
	f := &Figure{}
	for i, c := range charts {
		p := c.plot()
		if p == nil {
			return failedFigure(fmt.Errorf("viz.Lines: chart %d has no point to draw; Add some that are finite, and positive on a logarithmic axis", i+1))
		}
		for _, l := range c.lines {
			n := slices.IndexFunc(f.Legend, func(s *Series) bool { return s.Label == l.label })
			if n < 0 {
				n, f.Legend = len(f.Legend), append(f.Legend, l.series(len(f.Legend)))
			}
			p.Add(styledLine{l, f.Legend[n]})
		}
		f.Plots, f.text = append(f.Plots, p), f.text+c.ends()
	}
	f.Legend = slices.DeleteFunc(f.Legend, func(s *Series) bool { return s.Label == "" })
	return f
}

// plot returns the chart's empty axes, or nil if they can place none of its points.
func (c Chart) plot() *plot.Plot {
	p := NewPlot()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.Title, c.X, c.Y
	if c.LogX {
		p.X.Scale = plot.LogScale{}
	}
	if c.LogY {
		p.Y.Scale = plot.LogScale{}
	}
	var xs, ys []float64
	for _, l := range c.lines {
		for i, x := range l.x {
			if placeable(&p.X, x) && placeable(&p.Y, l.y[i]) {
				xs, ys = append(xs, x), append(ys, l.y[i])
			}
		}
	}
	if len(xs) == 0 {
		return nil
	}
	span(&p.X, slices.Min(xs), slices.Max(xs), c.LogX)
	span(&p.Y, slices.Min(ys), slices.Max(ys), c.LogY)
	p.X.Tick.Marker = ticks{axis: &p.X, whole: !slices.ContainsFunc(xs, func(x float64) bool { return x != math.Trunc(x) })}
	return p
}

// ends says where each line starts and stops.
func (c Chart) ends() string {
	t := Table{Title: c.Y + " against " + c.X, Header: []string{c.Title, "first", "last"}}
	for _, l := range c.lines {
		at := func(i int) string { return describe.Number(l.y[i], 3) + " at " + describe.Number(l.x[i], 3) }
		t.Rows = append(t.Rows, []string{l.label, at(0), at(len(l.x) - 1)})
	}
	return t.String() + "\n"
}

const mostMarked = 20

// series is the style of the figure's line number i. Once the colours repeat, lines are dashed.
func (l line) series(i int) *Series {
	s := &Series{Label: l.label, LineStyle: draw.LineStyle{Color: Color(i), Width: 1.4}}
	if i >= len(palette) {
		s.Dashes = []vg.Length{vg.Length(1 + 3*(i/len(palette))), 2}
	}
	if len(l.x) <= mostMarked {
		s.Shape = draw.CircleGlyph{}
	}
	return s
}

type styledLine struct {
	line
	series *Series
}

func (l styledLine) Plot(c draw.Canvas, p *plot.Plot) {
	points := make([]vg.Point, len(l.x))
	for i, x := range l.x {
		points[i] = locate(c, p, x, l.y[i])
	}
	stroke(c, l.series.LineStyle, points)
	if l.series.Shape != nil {
		for _, at := range points {
			mark(c, l.series.Color, l.series.Shape, at)
		}
	}
}
