package viz

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// surfaceSide is the number of predictions along each input. A Gaussian process's deviations are costly.
const surfaceSide = 64

// A surface is a fit of two inputs at the points of a grid.
type surface struct {
	fit
	grid       *mat.Dense
	means      []float64
	deviations []float64 // nil if the model has none
}

func surfaceOf(f fit) (surface, error) {
	var places [2][]float64
	for input := range places {
		low, high, err := f.inputRange(input)
		if err != nil {
			return surface{}, err
		}
		places[input] = floats.Span(make([]float64, surfaceSide), low, high)
	}
	s := surface{fit: f, grid: mat.NewDense(surfaceSide*surfaceSide, 2, nil)}
	for i := range surfaceSide * surfaceSide {
		s.grid.SetRow(i, []float64{places[0][i%surfaceSide], places[1][i/surfaceSide]})
	}
	means, err := f.model.Predict(s.grid)
	if err != nil {
		return surface{}, err
	}
	s.means = mat.Col(nil, f.target, means)
	deviations, err := f.model.Deviation(s.grid)
	if err == nil {
		s.deviations = mat.Col(nil, f.target, deviations)
	}
	return s, nil
}

// varies reports whether the deviation is worth a map.
func (s surface) varies() bool {
	return s.deviations != nil && floats.Max(s.deviations) > (1+1e-6)*floats.Min(s.deviations)
}

// addSurfaces adds a heat map for each fit of two inputs. If any has a deviation that
// varies, each has a row of the figure, with its deviation beside it.
func (f *Figure) addSurfaces(fits []fit) error {
	surfaces := make([]surface, len(fits))
	paired := false
	for i, fit := range fits {
		var err error
		surfaces[i], err = surfaceOf(fit)
		if err != nil {
			return err
		}
		paired = paired || surfaces[i].varies()
	}
	rows := &Series{Label: trainingRow(fits), LineStyle: draw.LineStyle{Color: ink}, Shape: bead{}}
	for _, s := range surfaces {
		f.Plots = append(f.Plots, s.plot("predicted "+s.targetName(), s.means, rows))
		if paired {
			f.Plots = append(f.Plots, s.plot("standard deviation", s.deviations, rows))
			f.columns = 2
		}
	}
	for _, p := range f.Plots {
		p.Title.Text = shorten(p.Title.Text, p.Title.TextStyle, f.panelWidth())
	}
	f.Legend = []*Series{rows}
	f.proportion(0.9)
	return nil
}

// plot draws values at the grid's points, with the training rows on top.
func (s surface) plot(title string, values []float64, rows *Series) *plot.Plot {
	if s.label != "" {
		title = s.label + ": " + title
	} else {
		title = capital(title)
	}
	var c Chart
	for i, value := range values {
		c.Heat(s.grid.At(i, 0), s.grid.At(i, 1), value)
	}
	p := c.plot()
	if p == nil {
		p = gridless()
		p.Title.Text = title
		p.HideAxes()
		p.Add(notice("the model has none"))
		return p
	}
	p.Title.Text = title
	s.nameAxis(&p.X, 0)
	s.nameAxis(&p.Y, 1)
	p.Add(specks(s.data.Train, rows, true, func(row int) float64 { return s.data.Train.X.At(row, 1) }))
	return p
}

// bead is a small ring, which shows on any colour and hides little of it.
type bead struct{}

func (bead) DrawGlyph(c *draw.Canvas, sty draw.GlyphStyle, at vg.Point) {
	sty.Radius *= 0.55
	ring{}.DrawGlyph(c, sty, at)
}
