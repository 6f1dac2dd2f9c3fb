package viz

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// fitStyles are the legend's entries for what fitCurves draw.
type fitStyles struct {
	mean, interval, quantile, sample   *Series
	training, validation, test, beyond *Series
}

func stylesFor(fits []fit) fitStyles {
	stroke := func(label string, with color.Color, width vg.Length) *Series {
		return &Series{Label: label, LineStyle: draw.LineStyle{Color: with, Width: width}, shaded: width == 0}
	}
	dot := func(label string, with color.Color, shape draw.GlyphDrawer) *Series {
		return &Series{Label: label, LineStyle: draw.LineStyle{Color: with}, Shape: shape}
	}
	return fitStyles{
		mean:       stroke("prediction", Color(0), 1.4),
		interval:   stroke("95% interval", Color(0), 0),
		quantile:   stroke("quantile", Color(0), 0.5),
		sample:     stroke("sample of the function", Color(2), 0.5),
		training:   dot(trainingRow(fits), slate, draw.CircleGlyph{}),
		validation: dot("validation row", Color(1), draw.CircleGlyph{}),
		test:       dot(describe.TestRow, Color(3), draw.CircleGlyph{}),
		beyond:     dot("row beyond the axis", slate, draw.TriangleGlyph{}),
	}
}

// addCurves adds a plot for each fit of one input.
func (f *Figure) addCurves(fits []fit) error {
	styles := stylesFor(fits)
	curves := make([]*fitCurve, len(fits))
	f.Plots = make([]*plot.Plot, len(fits))
	for i, fit := range fits {
		c, err := newFitCurve(fit, styles)
		if err != nil {
			return err
		}
		p := gridless()
		p.Title.Text = shorten(fit.label, p.Title.TextStyle, f.panelWidth())
		p.Y.Label.Text = shorten(fit.targetName(), p.Y.Label.TextStyle, longestName)
		fit.nameAxis(&p.X, 0)
		p.X.Min, p.X.Max = c.low, c.high
		low, high := c.heights()
		span(&p.Y, low, high, false)
		p.Add(c)
		curves[i], f.Plots[i] = c, p
	}
	shareHeights(f.Plots, fits)

	shown := map[*Series]bool{}
	for i, c := range curves {
		for _, l := range c.lines {
			shown[l.series] = true
		}
		for _, s := range c.within(&f.Plots[i].Y) {
			shown[s.series] = true
		}
	}
	f.Legend = slices.DeleteFunc([]*Series{
		styles.mean, styles.interval, styles.quantile, styles.sample,
		styles.training, styles.validation, styles.test, styles.beyond,
	}, func(s *Series) bool { return !shown[s] })
	return nil
}

// shareHeights gives one vertical axis to the plots of one target of one problem, so that their bands compare.
func shareHeights(plots []*plot.Plot, fits []fit) {
	for i, p := range plots {
		for j, other := range plots[:i] {
			if fits[i].target == fits[j].target && describe.SameProblem(fits[i].model.Run, fits[j].model.Run) {
				p.Y.Min, p.Y.Max = min(p.Y.Min, other.Y.Min), max(p.Y.Max, other.Y.Max)
				other.Y.Min, other.Y.Max = p.Y.Min, p.Y.Max
			}
		}
	}
}

// A fitCurve plots a fit against its one input.
type fitCurve struct {
	fit
	styles    fitStyles
	rows      cloud
	low, high float64     // of the input
	lines     styledLines // between those, the prediction last
}

func newFitCurve(f fit, styles fitStyles) (c *fitCurve, err error) {
	c = &fitCurve{fit: f, styles: styles}
	add := func(part datasets.Part, series *Series) {
		height := func(row int) float64 { return part.Y.At(row, f.target) }
		c.rows = append(c.rows, specks(part, series, series == styles.training, height)...)
	}
	add(f.data.Train, styles.training)
	add(f.data.Validation, styles.validation)
	add(f.data.Test, styles.test)
	c.low, c.high, err = f.inputRange(0)
	if err != nil {
		return nil, err
	}
	c.lines, err = c.between(c.low, c.high)
	return c, err
}

const (
	curvePoints   = 600
	mostQuantiles = 9
	samples       = 3
)

// between returns all that the model can say from one value of its input to another.
func (c *fitCurve) between(low, high float64) (lines styledLines, err error) {
	xs := floats.Span(make([]float64, curvePoints), low, high)
	grid := mat.NewDense(len(xs), 1, xs)
	add := func(series *Series, all ...*mat.Dense) {
		for _, values := range all {
			var l line
			for i, x := range xs {
				l.add(x, values.At(i, c.target), math.NaN())
			}
			lines = append(lines, styledLine{l, series})
		}
	}
	// A model with no validation rows may have no intervals. The legend then lacks them.
	bottom, top, err := c.model.Interval(grid, score.Level)
	if err == nil {
		band := line{manner: shaded}
		for i, x := range xs {
			band.addBetween(x, bottom.At(i, c.target), top.At(i, c.target))
		}
		lines = append(lines, styledLine{band, c.styles.interval})
	}
	quantiles, err := c.quantiles(grid)
	if err != nil {
		return nil, err
	}
	add(c.styles.quantile, quantiles...)
	if _, process := c.model.Run.Head.(hybridnet.GP); process {
		functions, err := c.model.Samples(grid, samples, 0)
		if err != nil {
			return nil, err
		}
		add(c.styles.sample, functions...)
	}
	mean, err := c.model.Predict(grid)
	if err != nil {
		return nil, err
	}
	add(c.styles.mean, mean)
	return lines, nil
}

// quantiles returns those that the model's head predicts, or a few of them from end to end.
func (c *fitCurve) quantiles(x mat.Matrix) (all []*mat.Dense, err error) {
	levels := describe.Levels(c.model.Run)
	n := min(len(levels), mostQuantiles)
	for i := range n {
		values, err := c.model.Quantile(x, levels[i*(len(levels)-1)/(n-1)])
		if err != nil {
			return nil, err
		}
		all = append(all, values)
	}
	return all, nil
}

// heights returns what the vertical axis must cover: the rows, and the curves as far as they
// stay within the rows' own range of them. One that explodes beyond the rows would flatten all else.
func (c *fitCurve) heights() (low, high float64) {
	low, high = c.rowHeights()
	floor, ceiling := low-(high-low), high+(high-low)
	for _, l := range c.lines {
		for i, y := range l.y {
			for _, y := range []float64{y, y - l.spread[i], y + l.spread[i]} {
				if finite(y) {
					low, high = min(low, y), max(high, y)
				}
			}
		}
	}
	return max(low, floor), min(high, ceiling)
}

// rowHeights leaves out outliers, which would flatten all else too. Those are the rows that lie far
// beyond the middle four fifths of the targets, and are not half explained by the prediction.
func (c *fitCurve) rowHeights() (low, high float64) {
	const far = 3 // times the range of those four fifths
	var ys []float64
	for _, s := range c.rows {
		ys = append(ys, s.y)
	}
	slices.Sort(ys)
	bottom, top := stat.Quantile(0.1, stat.Empirical, ys, nil), stat.Quantile(0.9, stat.Empirical, ys, nil)
	low, high = bottom, top
	prediction := c.lines[len(c.lines)-1]
	for _, s := range c.rows {
		excess := max(bottom-s.y, s.y-top)
		explained := finite(s.x) && math.Abs(s.y-prediction.at(s.x)) < excess/2
		if excess <= far*(top-bottom) || top == bottom || explained {
			low, high = min(low, s.y), max(high, s.y)
		}
	}
	return low, high
}

// within returns the rows, with a mark at an axis's end for each that lies beyond it.
func (c *fitCurve) within(a *plot.Axis) cloud {
	rows := slices.Clone(c.rows)
	for i, s := range rows {
		if s.series.Shape != nil && (s.y < a.Min || s.y > a.Max) {
			inset := (a.Max - a.Min) / 100
			rows[i] = speck{x: s.x, y: min(max(s.y, a.Min+inset), a.Max-inset), series: c.styles.beyond, scale: 1.5}
		}
	}
	return rows
}

// Plot asks the model again if the user has moved the axis's ends.
func (c *fitCurve) Plot(canvas draw.Canvas, p *plot.Plot) {
	lines := c.lines
	if p.X.Min != c.low || p.X.Max != c.high {
		var err error
		lines, err = c.between(p.X.Min, p.X.Max)
		if err != nil {
			notice(shorten(describe.Line(err.Error()), centred(labelSize), canvas.Size().X)).Plot(canvas, p)
		}
	}
	c.within(&p.Y).Plot(canvas, p)
	lines.Plot(canvas, p)
}
