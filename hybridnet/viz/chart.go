package viz

import (
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Chart collects your own numbers as lines, points, bands or a heat map, for [Lines] to draw.
// A line, points and a band that have one label have one colour, and one entry in the legend.
type Chart struct {
	Title      string
	X, Y       string // the axes' labels
	LogX, LogY bool

	lines  []line
	cells  []cell           // of the heat map
	names  []string         // of the places 0, 1, 2 and so on across, if those are no numbers
	metric hybridnet.Metric // that the lines are curves of, if they are

	ceiling ceiling // the axis need not reach a point beyond it
}

// Add appends a point to the line with that label, and starts the line if it is new.
func (c *Chart) Add(label string, x, y float64) { c.line(label, joined).add(x, y, math.NaN()) }

// Point adds a point that is joined to no other.
func (c *Chart) Point(label string, x, y float64) { c.line(label, scattered).add(x, y, math.NaN()) }

// Band extends the shaded band with that label to x, where it reaches from low to high.
func (c *Chart) Band(label string, x, low, high float64) {
	c.line(label, shaded).addBetween(x, low, high)
}

// Heat gives a value to the heat map's cell at (x, y). The map has a column for each x and a row for each y
// that it is given, and a scale of colours beside it. A cell without a finite value is blank.
func (c *Chart) Heat(x, y, value float64) { c.cells = append(c.cells, cell{x, y, value}) }

// line returns the line of a label and a manner, and starts it if it is new.
func (c *Chart) line(label string, how manner) *line {
	i := slices.IndexFunc(c.lines, func(l line) bool { return l.label == label && l.manner == how })
	if i < 0 {
		i = len(c.lines)
		c.lines = append(c.lines, line{label: label, manner: how})
	}
	return &c.lines[i]
}

// plot returns the chart's axes with its heat map but no lines, or nil if they can place nothing.
func (c Chart) plot() *plot.Plot {
	p := NewPlot()
	if c.cells != nil {
		p = gridless()
	}
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.Title, c.X, c.Y
	if c.LogX {
		p.X.Scale = plot.LogScale{}
	}
	if c.LogY {
		p.Y.Scale = plot.LogScale{}
	}
	if cells := newHeatMap(c.cells, p); cells != nil {
		p.Add(cells)
		p.X.Padding, p.Y.Padding = 0, 0
		return p
	}
	xs, ys := c.reached(p)
	if len(xs) == 0 {
		return nil
	}
	span(&p.X, slices.Min(xs), slices.Max(xs), c.LogX)
	span(&p.Y, slices.Min(ys), slices.Max(ys), c.LogY)
	p.X.Tick.Marker = ticks{axis: &p.X, whole: allWhole(xs)}
	if c.metric != "" {
		scaleTo(&p.Y, ys, c.metric)
	}
	if c.names != nil {
		nameAcross(&p.X, c.names)
	}
	return p
}

func allWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) })
}

// reached returns the points that p's axes must cover: the lines' own, and the ends of their spreads.
func (c Chart) reached(p *plot.Plot) (xs, ys []float64) {
	neverNegative := c.metric != "" && !slices.ContainsFunc(c.lines, func(l line) bool {
		return slices.ContainsFunc(l.y, func(y float64) bool { return y < 0 })
	})
	for _, l := range c.lines {
		for i, x := range l.x {
			if !placeable(&p.X, x) || c.ceiling.passedBy(l.y[i]) {
				continue
			}
			for _, y := range []float64{l.y[i], l.y[i] - l.spread[i], l.y[i] + l.spread[i]} {
				// A deviation may exceed a score that is never negative.
				impossible := y < 0 && neverNegative
				if placeable(&p.Y, y) && !impossible {
					xs, ys = append(xs, x), append(ys, y)
				}
			}
		}
	}
	return xs, ys
}

// inWords says where each line starts and stops, and what the heat map's values range over.
func (c Chart) inWords() string {
	t := Table{Title: c.Y + " against " + c.X}
	for _, l := range c.lines {
		if l.x != nil && l.label != overLabel && l.label != underLabel {
			t.Header = []string{c.Title, "first", "last"}
			t.Rows = append(t.Rows, []string{l.label, l.pointInWords(0), l.pointInWords(len(l.x) - 1)})
		}
	}
	if cells := newHeatMap(c.cells, c.plot()); cells != nil {
		t.Notes = []string{cells.String()}
	}
	return t.String() + "\n"
}

func (l line) pointInWords(i int) string {
	height := describe.Number(l.y[i], 3)
	if l.manner == shaded {
		height = describe.Number(l.y[i]-l.spread[i], 3) + " to " + describe.Number(l.y[i]+l.spread[i], 3)
	}
	return height + " at " + describe.Number(l.x[i], 3)
}
