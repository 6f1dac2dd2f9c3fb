package viz

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A manner is how a line is drawn.
type manner int

const (
	joined manner = iota // with a bar at each point that has a spread
	banded               // within a band, and unmarked
	dotted               // as its points alone, with bars
)

// ends returns where the spread of each point begins and ends, or gaps.
func (l line) ends(c draw.Canvas, p *plot.Plot) (low, high []vg.Point) {
	for i, spread := range l.spread {
		bottom := l.y[i] - spread
		if bottom < p.Y.Min {
			bottom = p.Y.Min // which a logarithmic axis can place
		}
		low, high = append(low, locate(c, p, l.x[i], bottom)), append(high, locate(c, p, l.x[i], l.y[i]+spread))
	}
	return low, high
}

// bands lies under a plot's lines. Its tints are opaque, as a PDF needs, so
// every band's edges are drawn again over them all.
type bands []styledLine

func (b bands) Plot(c draw.Canvas, p *plot.Plot) {
	var edges []func()
	for _, l := range b {
		low, high := l.ends(c, p)
		low, high = slices.DeleteFunc(low, isGap), slices.DeleteFunc(high, isGap)
		if l.manner != banded || len(low) < 2 || l.series.Color == nil {
			continue
		}
		slices.Reverse(high)
		c.FillPolygon(mix(l.series.Color, color.White, 0.85), c.ClipPolygonXY(slices.Concat(low, high)))
		edges = append(edges, func() {
			c.StrokeLines(draw.LineStyle{Color: mix(l.series.Color, color.White, 0.6), Width: 0.3}, c.ClipLinesXY(low, high)...)
		})
	}
	for _, edge := range edges {
		edge()
	}
}

func (l styledLine) drawBars(c draw.Canvas, p *plot.Plot) {
	style := draw.LineStyle{Color: l.series.Color, Width: 0.8}
	low, high := l.ends(c, p)
	for i := range low {
		if l.manner == banded || isGap(low[i]) || isGap(high[i]) {
			continue
		}
		stroke(c, style, []vg.Point{low[i], high[i]})
		for _, end := range []vg.Point{low[i], high[i]} {
			stroke(c, style, []vg.Point{{X: end.X - 2, Y: end.Y}, {X: end.X + 2, Y: end.Y}})
		}
	}
}
