package viz

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// heat fills a plot with a matrix in colours, its first row on top, and has their scale on the right.
type heat struct {
	values mat.Matrix
	scale  colorScale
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

func (h heat) Plot(c draw.Canvas, p *plot.Plot) {
	rows, columns := h.values.Dims()
	zoom := max(1, 800/max(rows, columns)) // see imageAt
	img := image.NewRGBA(image.Rect(0, 0, columns*zoom, rows*zoom))
	for i := range rows * columns {
		with := h.scale.of(h.values.At(i/columns, i%columns))
		for k := range zoom * zoom {
			img.Set(i%columns*zoom+k%zoom, i/columns*zoom+k/zoom, with)
		}
	}
	drawImage(c, c.Rectangle, img)
	h.scale.Plot(c, p)
}

func (h heat) GlyphBoxes(p *plot.Plot) []plot.GlyphBox { return h.scale.GlyphBoxes(p) }

// A colorScale gives values their colours, and draws the key to them on a plot's right.
// What lies beyond one of its ends has the end's colour.
type colorScale struct{ low, high float64 }

// share is how far a value lies from the low end to the high one.
func (s colorScale) share(value float64) float64 {
	if s.low == s.high {
		return 0.5
	}
	return (value - s.low) / (s.high - s.low)
}

func (s colorScale) of(value float64) color.Color { return tint(s.share(value)) }

func (s colorScale) marks() []plot.Tick {
	if s.low == s.high {
		return []plot.Tick{{Value: s.low, Label: describe.Number(s.low, 3)}}
	}
	return ticks{axis: &plot.Axis{}}.Ticks(s.low, s.high)
}

func (s colorScale) Plot(c draw.Canvas, p *plot.Plot) {
	key := image.NewRGBA(image.Rect(0, 0, 8, 256))
	for i := range 8 * 256 {
		key.Set(i%8, i/8, tint(1-float64(i/8)/255))
	}
	left, right := c.Max.X+6, c.Max.X+14
	drawImage(c, vg.Rectangle{Min: vg.Point{X: left, Y: c.Min.Y}, Max: vg.Point{X: right, Y: c.Max.Y}}, key)
	sty := p.Y.Tick.Label
	sty.XAlign = text.XLeft
	for _, t := range s.marks() {
		y := c.Y(s.share(t.Value))
		c.StrokeLine2(draw.LineStyle{Color: slate, Width: 0.6}, right, y, right+2, y)
		write(c, sty, vg.Point{X: right + 4, Y: y}, t.Label)
	}
}

// GlyphBoxes keeps room for the key.
func (s colorScale) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	var widest vg.Length
	for _, t := range s.marks() {
		widest = max(widest, p.Y.Tick.Label.Width(t.Label))
	}
	return []plot.GlyphBox{{X: 1, Y: 0.5, Rectangle: vg.Rectangle{Max: vg.Point{X: 19 + widest}}}}
}

// viridis runs from low to high, or from bad to good.
var viridis = []color.RGBA{
	{0x44, 0x01, 0x54, 0xff}, {0x3b, 0x52, 0x8b, 0xff}, {0x21, 0x91, 0x8c, 0xff}, {0x5e, 0xc9, 0x62, 0xff},
	{0xe8, 0xd4, 0x1c, 0xff},
}

// tint is the colour that lies a share of the way through viridis.
func tint(share float64) color.Color {
	if math.IsNaN(share) {
		share = 0.5
	}
	at := min(max(share, 0), 1) * float64(len(viridis)-1)
	i := min(int(at), len(viridis)-2)
	return mix(viridis[i], viridis[i+1], at-float64(i))
}
