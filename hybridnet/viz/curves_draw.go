package viz

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A stage is one model's history and how to draw it. Its styles are read from
// the legend's entries at the time of drawing, so that the user can change them.
type stage struct {
	*hybridnet.Model
	series, training *Series

	alone   bool // the figure's only run, whose training curve has a colour of its own
	crowded bool // one of so many that training curves should recede
	earlier bool // shown only because a listed model builds on it
	timed   bool // drawn against seconds and not epochs
}

// offset is the number of epochs that came before the stage.
func (s *stage) offset() (n int) {
	for m := s.Parent; m != nil; m = m.Parent {
		n += len(m.History)
	}
	return n
}

// ends returns where each epoch ends on the horizontal axis, counting through the stages before.
func (s *stage) ends() []float64 {
	at := float64(s.offset())
	if s.timed {
		at = 0
		for m := s.Parent; m != nil; m = m.Parent {
			at += describe.Time(m).Seconds()
		}
	}
	ends := make([]float64, len(s.History))
	for i, e := range s.History {
		if s.timed {
			at += e.Time.Seconds()
		} else {
			at++
		}
		ends[i] = at
	}
	return ends
}

// ringed reports whether the stage kept an epoch, other than the one that has its cross.
func (s *stage) ringed() bool {
	last := len(s.History) - 1
	return s.Best >= 0 && !describe.KeptLast(s.Model) && (s.Best < last || s.Best == last && s.Stop != hybridnet.Diverged)
}

func (s *stage) styles() (validation, training draw.LineStyle) {
	validation, training = s.series.LineStyle, s.training.LineStyle
	if !s.alone {
		training.Color = validation.Color
	}
	if s.earlier {
		validation.Color = paler(validation.Color)
	}
	if s.earlier || s.crowded {
		training.Color = paler(training.Color)
	}
	return validation, training
}

func paler(c color.Color) color.Color {
	if c == nil {
		c = color.Black
	}
	return mix(c, color.White, 0.5)
}

// curves plots one score of every stage.
type curves struct {
	stages []*stage
	metric hybridnet.Metric
}

// Plot draws training curves first and marks last, so that what matters most lies on top.
func (cs curves) Plot(c draw.Canvas, p *plot.Plot) {
	training, validation := make([][]vg.Point, len(cs.stages)), make([][]vg.Point, len(cs.stages))
	for i, s := range cs.stages {
		_, style := s.styles()
		training[i] = cs.points(c, p, s, func(e hybridnet.Epoch) hybridnet.Score { return e.Train })
		stroke(c, style, training[i])
		validation[i] = cs.points(c, p, s, func(e hybridnet.Epoch) hybridnet.Score { return e.Validation })
	}
	for i, s := range cs.stages {
		style, _ := s.styles()
		stroke(c, style, validation[i])
		every := max(1, len(validation[i])/6)
		for j := i % every; s.series.Shape != nil && j < len(validation[i]); j += every {
			mark(c, style.Color, s.series.Shape, validation[i][j])
		}
	}
	for i, s := range cs.stages {
		style, _ := s.styles()
		points := validation[i]
		if !describe.Validated(s.Run) {
			points = training[i]
		}
		if s.ringed() {
			mark(c, style.Color, ring{}, points[s.Best])
		}
		for j := len(points) - 1; s.Stop == hybridnet.Diverged && j >= 0; j-- {
			if at := points[j]; !isGap(at) {
				at.Y = min(at.Y, c.Max.Y)
				mark(c, style.Color, cross{}, at)
				break
			}
		}
	}
}

// points returns where each epoch lies on c, with a gap for a value that the axis cannot place.
func (cs curves) points(c draw.Canvas, p *plot.Plot, s *stage, part func(hybridnet.Epoch) hybridnet.Score) []vg.Point {
	points := make([]vg.Point, len(s.History))
	for i, end := range s.ends() {
		points[i] = locate(c, p, end, part(s.History[i]).Of(cs.metric))
	}
	return points
}

// locate returns where (x, y) lies on c, or a gap if an axis cannot place it.
func locate(c draw.Canvas, p *plot.Plot, x, y float64) vg.Point {
	if !placeable(&p.X, x) || !placeable(&p.Y, y) {
		return vg.Point{Y: vg.Length(math.NaN())}
	}
	// Far outside the plot is as good as infinitely far, and clips without overflow.
	near := func(share float64) float64 { return min(max(share, -100), 100) }
	return vg.Point{X: c.X(near(p.X.Norm(x))), Y: c.Y(near(p.Y.Norm(y)))}
}

func placeable(a *plot.Axis, v float64) bool {
	_, log := a.Scale.(plot.LogScale)
	return finite(v) && (!log || v > 0)
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func isGap(at vg.Point) bool { return math.IsNaN(float64(at.Y)) }

// stroke joins the points between gaps, and shows one that has no neighbour as a dot.
func stroke(c draw.Canvas, style draw.LineStyle, points []vg.Point) {
	for start, i := 0, 0; i <= len(points) && style.Width > 0; i++ {
		if i < len(points) && !isGap(points[i]) {
			continue
		}
		if i-start == 1 {
			c.DrawGlyph(draw.GlyphStyle{Color: style.Color, Radius: 1.4 * style.Width, Shape: draw.CircleGlyph{}},
				points[start])
		} else if i > start {
			c.StrokeLines(style, c.ClipLinesXY(points[start:i])...)
		}
		start = i + 1
	}
}

func mark(c draw.Canvas, with color.Color, shape draw.GlyphDrawer, at vg.Point) {
	if slack := draw.Crop(c, -0.1, 0.1, -0.1, 0.1); !isGap(at) {
		slack.DrawGlyph(draw.GlyphStyle{Color: with, Radius: markRadius, Shape: shape}, at)
	}
}

// ring is a circle with a white middle, which stands out on a line of its colour.
type ring struct{}

func (ring) DrawGlyph(c *draw.Canvas, sty draw.GlyphStyle, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: sty.Color, Radius: sty.Radius * 1.45, Shape: draw.CircleGlyph{}}, at)
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: color.White, Radius: sty.Radius * 0.8, Shape: draw.CircleGlyph{}}, at)
}

// cross is draw.CrossGlyph with a line as heavy as a curve's.
type cross struct{}

func (cross) DrawGlyph(c *draw.Canvas, sty draw.GlyphStyle, at vg.Point) {
	line, r := draw.LineStyle{Color: sty.Color, Width: 1.4}, sty.Radius*1.4
	c.StrokeLine2(line, at.X-r, at.Y-r, at.X+r, at.Y+r)
	c.StrokeLine2(line, at.X-r, at.Y+r, at.X+r, at.Y-r)
}

// stageLines rules off the stages, as far as all the runs agree on where they begin.
type stageLines []*stage

func (stages stageLines) starts() []int {
	var starts []int
	for number := 1; ; number++ {
		start := -1
		for _, s := range stages {
			depth := 0
			for m := s.Model; m != nil; m = m.Parent {
				depth++
			}
			if depth != number {
				continue
			}
			if start >= 0 && start != s.offset() {
				return starts
			}
			start = s.offset()
		}
		if start < 0 {
			return starts
		}
		starts = append(starts, start)
	}
}

func (stages stageLines) Plot(c draw.Canvas, p *plot.Plot) {
	starts := stages.starts()
	if len(starts) < 2 {
		return
	}
	sty := p.X.Tick.Label
	sty.Color, sty.XAlign = slate, text.XCenter
	right := c.Max.X
	for i, start := range slices.Backward(starts) {
		left := max(c.Min.X, c.X(p.X.Norm(float64(start)+0.5)))
		if i > 0 && left > c.Min.X && c.ContainsX(left) {
			c.StrokeLine2(draw.LineStyle{Color: slate, Width: 0.5, Dashes: []vg.Length{1, 2}}, left, c.Min.Y, left,
				c.Max.Y+sty.Font.Size)
		}
		if label := fmt.Sprintf("stage %d", i+1); sty.Width(label) < right-left {
			write(c, sty, vg.Point{X: (left + right) / 2, Y: c.Max.Y + 0.6*sty.Font.Size}, label)
		}
		right = min(right, left)
	}
}

// GlyphBoxes keeps room above the data for the stages' names.
func (stages stageLines) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	if len(stages.starts()) < 2 {
		return nil
	}
	return []plot.GlyphBox{{Y: 1, Rectangle: vg.Rectangle{Max: vg.Point{Y: 1.2 * p.X.Tick.Label.Font.Size}}}}
}

// notice is text in the middle of a plot that has nothing to show.
type notice string

func (n notice) Plot(c draw.Canvas, _ *plot.Plot) {
	write(c, centred(labelSize), c.Center(), string(n))
}
