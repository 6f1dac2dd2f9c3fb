package viz

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Sizes in points, chosen for a figure printed at its own size across a page.
const (
	titleSize = 10
	labelSize = 9
	tickSize  = 8
)

var (
	ink   = color.Gray{Y: 0x22} // text
	slate = color.Gray{Y: 0x66} // axes, and what belongs to no one run
	mist  = color.Gray{Y: 0xe6} // the grid
)

// palette is Okabe and Ito's, without the yellow that is lost on white.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, // blue
	{0xe6, 0x9f, 0x00, 0xff}, // orange
	{0x00, 0x9e, 0x73, 0xff}, // green
	{0xcc, 0x79, 0xa7, 0xff}, // purple
	{0xd5, 0x5e, 0x00, 0xff}, // vermilion
	{0x56, 0xb4, 0xe9, 0xff}, // sky
	{0x22, 0x22, 0x22, 0xff}, // black
}

// Color returns the colour of series i, counted from 0. There are seven, which
// stay distinct under the common kinds of colour blindness; then they repeat.
func Color(i int) color.Color {
	n := len(palette)
	return palette[(i%n+n)%n]
}

// NewPlot returns an empty plot in the theme of this package's figures. Its
// ticks follow the axis's Scale, so a logarithmic axis needs no other change.
func NewPlot() *plot.Plot {
	p := gridless()
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	grid.Horizontal.Color, grid.Horizontal.Width = mist, 0.5
	p.Add(grid)
	return p
}

func gridless() *plot.Plot {
	p := plot.New()
	p.TextHandler = lettering
	setType(&p.Title.TextStyle, titleSize)
	p.Title.Padding = 6
	setType(&p.Legend.TextStyle, labelSize)
	p.Legend.Top, p.Legend.Padding, p.Legend.ThumbnailWidth = true, 3, thumbnailWidth
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		setType(&a.Label.TextStyle, labelSize)
		setType(&a.Tick.Label, tickSize)
		a.Label.Padding, a.Padding = 3, 4
		a.Color, a.Width = slate, 0.6
		a.Tick.LineStyle, a.Tick.Length = a.LineStyle, 3
		a.Tick.Marker = ticks{axis: a}
	}
	return p
}

func setType(s *text.Style, size vg.Length) {
	s.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	s.Color, s.Handler = ink, lettering
}

// centred is the theme's type for text placed by its middle.
func centred(size vg.Length) text.Style {
	s := text.Style{XAlign: text.XCenter, YAlign: text.YCenter}
	setType(&s, size)
	return s
}

// mix returns the opaque colour that lies the share t of the way from a to b.
// Transparency would do for a tint, but vgpdf darkens translucent colours.
func mix(a, b color.Color, t float64) color.Color {
	ar, ag, ab, _ := a.RGBA()
	br, bg, bb, _ := b.RGBA()
	at := func(x, y uint32) uint8 { return uint8((float64(x)*(1-t)+float64(y)*t)/257 + 0.5) }
	return color.RGBA{at(ar, br), at(ag, bg), at(ab, bb), 0xff}
}
