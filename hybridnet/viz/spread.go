package viz

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
)

// ends returns where the spread of each point begins and ends, or gaps.
func (l line) ends(c draw.Canvas, p *plot.Plot) (low, high []vg.Point) {
	for i, spread := range l.spread {
		bottom := max(l.y[i]-spread, p.Y.Min) // which a logarithmic axis can place
		low = append(low, locate(c, p, l.x[i], bottom))
		high = append(high, locate(c, p, l.x[i], l.y[i]+spread))
	}
	return low, high
}

// drawBand shades the spread between each gap and the next.
func (l styledLine) drawBand(c draw.Canvas, p *plot.Plot) {
	low, high := l.ends(c, p)
	for start, i := 0, 0; i <= len(low) && l.series.Color != nil; i++ {
		if i < len(low) && !isGap(low[i]) && !isGap(high[i]) {
			continue
		}
		if i-start > 1 {
			slices.Reverse(high[start:i])
			outline := slices.Concat(low[start:i], high[start:i])
			c.FillPolygon(translucent(c, l.series.Color), c.ClipPolygonXY(outline))
		}
		start = i + 1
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
		if isGap(low[i]) || isGap(high[i]) {
			continue
		}
		stroke(c, style, []vg.Point{low[i], high[i]})
		for _, end := range []vg.Point{low[i], high[i]} {
			stroke(c, style, []vg.Point{{X: end.X - 2, Y: end.Y}, {X: end.X + 2, Y: end.Y}})
		}
	}
}
