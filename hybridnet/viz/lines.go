package viz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Chart collects labelled lines of your own numbers, for [Lines] to draw.
type Chart struct {
	Title      string
	X, Y       string // the axes' labels
	LogX, LogY bool

	lines  []line
	names  []string         // of the places 0, 1, 2 and so on across, if those are no numbers
	metric hybridnet.Metric // that the lines are curves of, if they are

	ceiling float64 // if not 0, the axis need not reach a point above it
}

type line struct {
	label string
	x, y  []float64

	spread []float64 // above and below each y; NaN for none
	manner manner
	thin   int     // how many of the last points rest on less than the others
	style  *Series // instead of the next colour's
}

func (l *line) add(x, y, spread float64) {
	l.x, l.y, l.spread = append(l.x, x), append(l.y, y), append(l.spread, spread)
}

// Add appends a point to the line with that label, and starts the line if it is new.
func (c *Chart) Add(label string, x, y float64) {
	i := slices.IndexFunc(c.lines, func(l line) bool { return l.label == label })
	if i < 0 {
		i, c.lines = len(c.lines), append(c.lines, line{label: label})
	}
	c.lines[i].add(x, y, math.NaN())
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
			return failedFigure(fmt.Errorf("viz.Lines: chart %d has no point to draw; Add some that are finite, "+
				"and positive on a logarithmic axis", i+1))
		}
		var styled bands
		for _, l := range c.lines {
			n := slices.IndexFunc(f.Legend, func(s *Series) bool { return s.Label == l.label })
			if n < 0 {
				n, f.Legend = len(f.Legend), append(f.Legend, l.series(len(f.Legend)))
			}
			styled = append(styled, styledLine{l, f.Legend[n]})
		}
		p.Add(styled)
		for _, l := range styled {
			p.Add(l)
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
			for _, y := range []float64{l.y[i], l.y[i] - l.spread[i], l.y[i] + l.spread[i]} {
				// A deviation may exceed a loss, which is never negative.
				if placeable(&p.X, x) && placeable(&p.Y, y) && (c.metric == "" || y >= 0) &&
					(c.ceiling == 0 || l.y[i] <= c.ceiling) {
					xs, ys = append(xs, x), append(ys, y)
				}
			}
		}
	}
	if len(xs) == 0 {
		return nil
	}
	span(&p.X, slices.Min(xs), slices.Max(xs), c.LogX)
	span(&p.Y, slices.Min(ys), slices.Max(ys), c.LogY)
	p.X.Tick.Marker = ticks{
		axis: &p.X, whole: !slices.ContainsFunc(xs, func(x float64) bool { return x != math.Trunc(x) }),
	}
	if c.metric != "" {
		scaleTo(&p.Y, ys, c.metric)
	}
	if c.names != nil {
		nameAcross(&p.X, c.names)
	}
	return p
}

// ends says where each line starts and stops.
func (c Chart) ends() string {
	t := Table{Title: c.Y + " against " + c.X, Header: []string{c.Title, "first", "last"}}
	for _, l := range drawn(slices.Clone(c.lines)) {
		if l.label == overLabel {
			continue
		}
		at := func(i int) string { return describe.Number(l.y[i], 3) + " at " + describe.Number(l.x[i], 3) }
		t.Rows = append(t.Rows, []string{l.label, at(0), at(len(l.x) - 1)})
	}
	return t.String() + "\n"
}

// drawn removes the lines that have no points.
func drawn(lines []line) []line {
	return slices.DeleteFunc(lines, func(l line) bool { return l.x == nil })
}

const mostMarked = 20

// series is the style of the figure's line number i. Once the colours repeat, lines are
// dashed, and their marks change shape: a line of one point has no dashes to tell it by.
func (l line) series(i int) *Series {
	if l.style != nil {
		l.style.Label = l.label
		return l.style
	}
	s := &Series{Label: l.label, LineStyle: draw.LineStyle{Color: Color(i), Width: 1.4}}
	if i >= len(palette) {
		s.Dashes = []vg.Length{vg.Length(1 + 3*(i/len(palette))), 2}
	}
	shape := cmp.Or[draw.GlyphDrawer](shapes[i/len(palette)%len(shapes)], draw.CircleGlyph{})
	switch {
	case l.manner == dotted:
		s.Width, s.Shape = 0, shape
	case l.manner == joined && len(l.x) <= mostMarked:
		s.Shape = shape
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
	l.drawBars(c, p)
	if full := len(points) - l.thin; l.manner != dotted {
		stroke(c, l.series.LineStyle, points[:full])
		if l.thin > 0 {
			stroke(c, draw.LineStyle{Color: l.series.Color, Width: thinWidth}, points[max(full-1, 0):])
		}
	}
	if l.series.Shape != nil {
		for _, at := range points {
			mark(c, l.series.Color, l.series.Shape, at)
		}
	}
}
