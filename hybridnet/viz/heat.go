package viz

import (
	"cmp"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
)

// heat fills a plot with a matrix in colours, its first row on top, and has their scale on the right.
type heat struct {
	values    mat.Matrix
	low, high float64 // what lies beyond has the end's colour
}

func (h heat) plot() *plot.Plot {
	p := gridless()
	rows, columns := h.values.Dims()
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, float64(columns), 0, float64(rows)
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Width, a.Tick.Length, a.Padding, a.Tick.Marker = 0, 0, 2, plot.ConstantTicks{}
	}
	p.Add(h)
	return p
}

func warmth(share float64) color.Color { return tint(hybridnet.Accuracy, min(max(share, 0), 1)) }

func (h heat) Plot(c draw.Canvas, p *plot.Plot) {
	rows, columns := h.values.Dims()
	zoom := max(1, 800/max(rows, columns)) // see imageAt
	img, reach := image.NewRGBA(image.Rect(0, 0, columns*zoom, rows*zoom)), cmp.Or(h.high-h.low, 1)
	for i := range rows * columns {
		with := warmth((h.values.At(i/columns, i%columns) - h.low) / reach)
		for k := range zoom * zoom {
			img.Set(i%columns*zoom+k%zoom, i/columns*zoom+k/zoom, with)
		}
	}
	drawImage(c, c.Rectangle, img)

	scale := image.NewRGBA(image.Rect(0, 0, 8, 256))
	for i := range 8 * 256 {
		scale.Set(i%8, i/8, warmth(1-float64(i/8)/255))
	}
	drawImage(c, vg.Rectangle{Min: vg.Point{X: c.Max.X + 6, Y: c.Min.Y}, Max: vg.Point{X: c.Max.X + 14, Y: c.Max.Y}},
		scale)
	sty := p.Y.Tick.Label
	sty.XAlign = text.XLeft
	for _, t := range h.marks() {
		y := c.Y((t.Value - h.low) / reach)
		c.StrokeLine2(draw.LineStyle{Color: slate, Width: 0.6}, c.Max.X+14, y, c.Max.X+16, y)
		write(c, sty, vg.Point{X: c.Max.X + 18, Y: y}, t.Label)
	}
}

func (h heat) marks() []plot.Tick { return ticks{axis: &plot.Axis{}}.Ticks(h.low, h.high) }

// GlyphBoxes keeps room for the scale.
func (h heat) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	var widest float64
	for _, t := range h.marks() {
		widest = math.Max(widest, float64(p.Y.Tick.Label.Width(t.Label)))
	}
	return []plot.GlyphBox{{X: 1, Y: 0.5, Rectangle: vg.Rectangle{Max: vg.Point{X: 19 + vg.Length(widest)}}}}
}
