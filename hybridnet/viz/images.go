package viz

import (
	"context"
	"fmt"
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Images draws the first few training images of each of a source's classes, up
// to 100 classes. It reads the data, and downloads it if need be.
func Images(src datasets.Source) *Figure {
	d, err := datasets.Load(context.Background(), src)
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Images: %w", err))
	}
	if d.Image == (datasets.Shape{}) {
		return failedFigure(fmt.Errorf("viz.Images: %s is a table, not images; viz.Describe lists its columns", src))
	}
	return imageFigure(d)
}

// A gallery has a tile for each class: its name over a block of its images.
type gallery struct {
	classes    []string
	images     [][]image.Image // by class
	across     int             // tiles in a row
	wide, tall int             // images in a tile
	aspect     vg.Length       // an image's height over its width
}

const (
	galleryColumns = 10
	galleryClasses = 100
	imageGap       = 2 // points
)

func imageFigure(d *datasets.Data) *Figure {
	n := min(len(d.Classes), galleryClasses)
	g := gallery{classes: d.Classes[:n], images: make([][]image.Image, n), across: min(n, galleryColumns), tall: 3}
	g.wide, g.aspect = galleryColumns/g.across, vg.Length(d.Image.Height)/vg.Length(d.Image.Width)
	if n > 2*galleryColumns {
		g.tall = 1
	}
	for row, class := range d.Train.Labels {
		if class < n && len(g.images[class]) < g.wide*g.tall {
			g.images[class] = append(g.images[class], imageAt(d.Train, d.Image, row))
		}
	}
	p := gridless()
	p.HideAxes()
	p.X.Padding, p.Y.Padding = 0, 0
	p.Add(g)
	f := &Figure{Title: d.Name, Plots: []*plot.Plot{p}, Width: 7 * vg.Inch}
	if n < len(d.Classes) {
		f.Title += fmt.Sprintf(" (the first %d of %d classes)", n, len(d.Classes))
	}
	f.text = fmt.Sprintf("training images of %d classes, %d×%d pixels each", n, d.Image.Height, d.Image.Width)
	step := (f.Width - 2*margin) / vg.Length(g.across*g.wide) * min(g.aspect, 2)
	f.Height = vg.Length(g.down())*(vg.Length(g.tall)*step+captionHeight(p)) + f.frameHeight(f.Width)
	return f
}

// imageAt returns an image with each pixel made a block: every canvas
// and viewer smooths an image as it enlarges it, which blurs one of 28 pixels.
func imageAt(p datasets.Part, s datasets.Shape, row int) image.Image {
	zoom := max(1, 200/max(s.Width, s.Height))
	img := image.NewRGBA(image.Rect(0, 0, s.Width*zoom, s.Height*zoom))
	for i := range s.Width * s.Height {
		channel := func(k int) uint8 { return uint8(p.X.At(row, i*s.Channels+k)) }
		pixel := color.RGBA{channel(0), channel(0), channel(0), 0xff}
		if s.Channels >= 3 {
			pixel.G, pixel.B = channel(1), channel(2)
		}
		for k := range zoom * zoom {
			img.SetRGBA(i%s.Width*zoom+k%zoom, i/s.Width*zoom+k/zoom, pixel)
		}
	}
	return img
}

func (g gallery) down() int { return (len(g.classes) + g.across - 1) / g.across }

func captionHeight(p *plot.Plot) vg.Length { return 1.6 * p.X.Tick.Label.Font.Size }

func (g gallery) Plot(c draw.Canvas, p *plot.Plot) {
	sty := p.X.Tick.Label
	sty.XAlign = text.XCenter
	tile := vg.Point{X: c.Size().X / vg.Length(g.across), Y: c.Size().Y / vg.Length(g.down())}
	step := min(tile.X/vg.Length(g.wide), (tile.Y-captionHeight(p))/vg.Length(g.tall)/g.aspect)
	if g.wide > 1 {
		step *= 0.96 // sets the classes apart
	}
	size := vg.Point{X: step - imageGap, Y: step*g.aspect - imageGap}
	for i, name := range g.classes {
		middle := c.Min.X + (vg.Length(i%g.across)+0.5)*tile.X
		top := c.Max.Y - vg.Length(i/g.across)*tile.Y - captionHeight(p)
		write(c, sty, vg.Point{X: middle, Y: top + 0.7*sty.Font.Size},
			shorten(describe.Line(name), sty, tile.X-imageGap))
		for k, img := range g.images[i] {
			corner := vg.Point{
				X: middle + (vg.Length(k%g.wide)-vg.Length(g.wide)/2)*step + imageGap/2,
				Y: top - vg.Length(k/g.wide)*step*g.aspect - size.Y,
			}
			drawImage(c, vg.Rectangle{Min: corner, Max: corner.Add(size)}, img)
		}
	}
}

// drawImage makes up for vgpdf, which draws images upside down.
func drawImage(c draw.Canvas, r vg.Rectangle, img image.Image) {
	c.Push()
	defer c.Pop()
	if _, pdf := backEnd(c).(*vgpdf.Canvas); pdf {
		c.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
		c.Scale(1, -1)
	}
	c.DrawImage(r, img)
}
