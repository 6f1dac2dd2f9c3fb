package viz

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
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

// bands lies under a plot's lines.
type bands []styledLine

func (b bands) Plot(c draw.Canvas, p *plot.Plot) {
	for _, l := range b {
		low, high := l.ends(c, p)
		low, high = slices.DeleteFunc(low, isGap), slices.DeleteFunc(high, isGap)
		if l.manner == banded && len(low) > 1 && l.series.Color != nil {
			slices.Reverse(high)
			c.FillPolygon(translucent(c, l.series.Color), c.ClipPolygonXY(slices.Concat(low, high)))
		}
	}
}

// translucent makes up for vgpdf, which takes a colour's premultiplied channels for its own and so darkens it.
func translucent(c draw.Canvas, with color.Color) color.Color {
	pale := color.NRGBAModel.Convert(with).(color.NRGBA)
	pale.A = 0x28
	if _, pdf := backEnd(c).(*vgpdf.Canvas); pdf {
		return color.RGBA(pale)
	}
	return pale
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
