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
)

// Lines draws a plot for each chart, over one legend: a label has the same colour
// in all of them. A line's points are joined in the order they were added, and marked if it
// has at most 20. One that is not finite, or not positive on a logarithmic
// axis, is a gap. The axes of a chart with a heat map end where the map does.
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
		var styled styledLines
		for _, l := range c.lines {
			l.unmarked = l.manner == joined && hasPoints(charts, l.label)
			styled = append(styled, styledLine{l, f.seriesFor(l)})
		}
		p.Add(styled)
		f.Plots = append(f.Plots, p)
		f.text += c.inWords()
	}
	f.Legend = slices.DeleteFunc(f.Legend, func(s *Series) bool { return s.Label == "" })
	return f
}

// hasPoints reports whether any of the charts has scattered points with a label.
func hasPoints(charts []Chart, label string) bool {
	return slices.ContainsFunc(charts, func(c Chart) bool {
		return slices.ContainsFunc(c.lines, func(l line) bool { return l.label == label && l.manner == scattered })
	})
}

// A line is a labelled row of points, and how to draw them.
type line struct {
	label string
	x, y  []float64

	spread   []float64 // above and below each y; NaN for none
	manner   manner
	unmarked bool    // its label's mark stands for other points
	thin     int     // how many of the last points rest on less than the others
	style    *Series // instead of the next colour's
}

// A manner is how a line is drawn.
type manner int

const (
	joined    manner = iota // with a bar at each point that has a spread
	banded                  // within a band, and unmarked
	dotted                  // as its points alone, with bars
	scattered               // as its points alone, which are smaller if they are many
	shaded                  // as its band alone
)

func (l *line) add(x, y, spread float64) {
	l.x, l.y, l.spread = append(l.x, x), append(l.y, y), append(l.spread, spread)
}

// addBetween adds the point whose spread reaches from low to high.
func (l *line) addBetween(x, low, high float64) { l.add(x, (low+high)/2, math.Abs(high-low)/2) }

// drawn removes the lines that have no points.
func drawn(lines []line) []line {
	return slices.DeleteFunc(lines, func(l line) bool { return l.x == nil })
}

const mostMarked = 20

// seriesFor returns the legend's entry for a line's label, which it adds or completes.
//
// Once the colours repeat, lines are dashed, and their marks change shape: a line of one
// point has no dashes to tell it by.
func (f *Figure) seriesFor(l line) *Series {
	i := slices.IndexFunc(f.Legend, func(s *Series) bool { return s.Label == l.label })
	if i < 0 {
		i = len(f.Legend)
		f.Legend = append(f.Legend, cmp.Or(l.style, &Series{LineStyle: draw.LineStyle{Color: Color(i)}}))
	}
	s, round := f.Legend[i], i/len(palette)
	s.Label = l.label
	shape := cmp.Or[draw.GlyphDrawer](shapes[round%len(shapes)], draw.CircleGlyph{})
	switch {
	case l.style != nil:
	case l.manner == shaded:
		s.shaded = true
	case l.manner == dotted || l.manner == scattered:
		s.Shape = shape
	case s.Width == 0:
		s.Width = 1.4
		if round > 0 {
			s.Dashes = []vg.Length{vg.Length(1 + 3*round), 2}
		}
		if l.manner == joined && len(l.x) <= mostMarked {
			s.Shape = shape
		}
	}
	return s
}

// A styledLine takes its style from the legend at the time of drawing, so that the user can change it.
type styledLine struct {
	line
	series *Series
}

// styledLines are all of a plot's lines.
type styledLines []styledLine

// Plot draws the bands first and then the scattered points, so that they hide no line.
func (all styledLines) Plot(c draw.Canvas, p *plot.Plot) {
	for _, l := range all {
		if l.manner == banded || l.manner == shaded {
			l.drawBand(c, p)
		}
	}
	for _, l := range all {
		if l.manner == scattered {
			l.cloud().Plot(c, p)
		}
	}
	for _, l := range all {
		if l.manner != scattered && l.manner != shaded {
			l.draw(c, p)
		}
	}
}

func (l styledLine) cloud() (points cloud) {
	for i, x := range l.x {
		points = append(points, speck{x: x, y: l.y[i], series: l.series})
	}
	return points
}

func (l styledLine) draw(c draw.Canvas, p *plot.Plot) {
	points := make([]vg.Point, len(l.x))
	for i, x := range l.x {
		points[i] = locate(c, p, x, l.y[i])
	}
	if l.manner != banded {
		l.drawBars(c, p)
	}
	if l.manner != dotted {
		full := len(points) - l.thin
		stroke(c, l.series.LineStyle, points[:full])
		if l.thin > 0 {
			stroke(c, draw.LineStyle{Color: l.series.Color, Width: thinWidth}, points[max(full-1, 0):])
		}
	}
	if l.series.Shape != nil && !l.unmarked {
		for _, at := range points {
			mark(c, l.series.Color, l.series.Shape, at)
		}
	}
}
