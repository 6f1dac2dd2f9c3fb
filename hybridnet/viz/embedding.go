package viz

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Embedding draws up to 2,000 test rows as a layer of m represents them: by its two outputs if
// it has two, and otherwise by their first two principal components. A row has the colour of its
// true class, or of its first target. Layers are numbered as in [Summary]. It reads the data,
// and takes training rows if there are no test rows.
func Embedding(m *hybridnet.Model, layer int) *Figure {
	r, err := represent("Embedding", m, layer, mostInCloud)
	if err != nil {
		return failedFigure(err)
	}
	p, plane := gridless(), r.outputs
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = r.name, "Output 1", "Output 2"
	switch rows, width := plane.Dims(); {
	case width < 2 || rows < 2:
		return failedFigure(fmt.Errorf("viz.Embedding: a plane needs two outputs and two rows, "+
			"and there are %d and %d; choose a wider layer", width, rows))
	case width > 2:
		var shares [2]float64
		plane, shares, err = principal(plane)
		if err != nil {
			return failedFigure(fmt.Errorf("viz.Embedding: %w", err))
		}
		for j, a := range []*plot.Axis{&p.X, &p.Y} {
			a.Label.Text = fmt.Sprintf("Principal component %d (%.1f%% of the variance)", j+1, 100*shares[j])
		}
	}
	f := &Figure{Title: describe.Title(m.Run), Plots: []*plot.Plot{p}}
	f.text = fmt.Sprintf("%s, for %s: %s across and %s up", r.name, r.rowsInWords(),
		p.X.Label.Text, p.Y.Label.Text)
	legend, entryOf := colorsFor(m, r.truth)
	var points cloud
	for i, truth := range r.truth {
		points = append(points, speck{x: plane.At(i, 0), y: plane.At(i, 1), series: legend[entryOf(truth)]})
	}
	p.Add(points)
	if len(legend) <= 20 {
		f.Legend = legend
		p.Add(tags{points, legend, m.Classes})
	}
	for j, a := range []*plot.Axis{&p.X, &p.Y} {
		values := mat.Col(nil, j, plane)
		span(a, floats.Min(values), floats.Max(values), false)
	}
	f.proportion(0.85)
	return f
}

// A representation is a layer's outputs for some rows.
type representation struct {
	name    string
	part    string // that the rows are of
	outputs *mat.Dense
	truth   []float64 // each row's class, or first target
}

func (r representation) rowsInWords() string { return describe.Plural(len(r.truth), r.part+" row") }

func represent(caller string, m *hybridnet.Model, layer, most int) (r representation, err error) {
	if err := checkModels(caller, m); err != nil {
		return r, err
	}
	var d *datasets.Data
	d, err = dataOf(m)
	if err == nil {
		if layer == hybridnet.Output {
			layer = len(m.Layers) - 1
		}
		if layer >= 0 && layer < len(m.Layers) {
			const mostNumbers = 20_000_000 // a convolution may have 50,000 outputs
			info := m.Layers[layer]
			most = min(most, max(200, mostNumbers/info.Outputs))
			r.name = fmt.Sprintf("Layer %d: %s, %s", layer, layerName(m, layer), describe.Plural(info.Outputs, "output"))
		}
		part := partOrTraining(d, d.Test, "test")
		r.part = part.name
		rows := evenly(len(part.Rows), most)
		for _, row := range rows {
			r.truth = append(r.truth, truthOf(part.Part, row))
		}
		r.outputs, err = m.Features(layer, rowsOf(part.X, rows))
	}
	if err != nil {
		return r, fmt.Errorf("viz.%s: %w", caller, err)
	}
	return r, nil
}

func layerName(m *hybridnet.Model, layer int) string {
	if len(m.Members) > 0 {
		return "the blend"
	}
	return describe.Options([]any{m.Layers[layer].Layer})[0]
}

// principal centres x, and returns its rows' first two principal components with their shares
// of the variance. It finds only the leading few: a full decomposition of a wide layer's outputs would take minutes.
func principal(x *mat.Dense) (plane *mat.Dense, shares [2]float64, err error) {
	rows, width := x.Dims()
	mean := make([]float64, width)
	for i := range rows {
		floats.AddScaled(mean, 1/float64(rows), x.RawRowView(i))
	}
	for i := range rows {
		floats.Sub(x.RawRowView(i), mean)
	}
	const rounds = 13
	size := min(rows, width, 16)
	var directions mat.Dense
	_, basis, err := linalg.LeadingEigen(rows, size, rounds, func(dst, q *mat.Dense) {
		directions.Mul(q, x)
		dst.Mul(&directions, x.T())
	})
	if err != nil {
		return nil, shares, errors.New("the principal components did not converge")
	}
	plane = mat.NewDense(rows, 2, nil)
	for j := range 2 {
		var direction, component mat.VecDense
		direction.MulVec(x.T(), basis.ColView(size-1-j))
		component.MulVec(x, &direction)
		values := component.RawVector().Data
		floats.Scale(1/cmp.Or(direction.Norm(2), 1), values)
		if floats.Max(values) < -floats.Min(values) { // the sign is otherwise arbitrary
			floats.Scale(-1, values)
		}
		plane.SetCol(j, values)
		share := component.Norm(2) / cmp.Or(x.Norm(2), 1)
		shares[j] = share * share
	}
	return plane, shares, nil
}

// classColors has three of Paul Tol's after the palette, since ten classes are so common.
var classColors = append(slices.Clone(palette), color.RGBA{0x88, 0x22, 0x55, 0xff}, color.RGBA{0x99, 0x99, 0x33, 0xff},
	color.RGBA{0xaa, 0xaa, 0xaa, 0xff})

// colorsFor returns an entry for each class, or for each fifth of a regression's targets.
func colorsFor(m *hybridnet.Model, truth []float64) (legend []*Series, entryOf func(truth float64) int) {
	for i, class := range m.Classes {
		shape := cmp.Or[draw.GlyphDrawer](shapes[i/len(classColors)%len(shapes)], draw.CircleGlyph{})
		legend = append(legend, &Series{
			Label: className(class), LineStyle: draw.LineStyle{Color: classColors[i%len(classColors)]}, Shape: shape,
		})
	}
	if legend != nil {
		return legend, func(class float64) int { return int(class) }
	}
	fifths := gradesOf(slices.Sorted(slices.Values(truth)), hybridnet.Accuracy)
	for _, g := range fifths {
		g.Label, g.Shape = "to "+describe.Number(g.high, 4), draw.CircleGlyph{}
		legend = append(legend, g.Series)
	}
	legend[0].Label = m.Targets[0] + " up " + legend[0].Label
	return legend, fifths.of
}

// tags name each class at the median of its points, where there are too many to go by colour alone.
type tags struct {
	points  cloud
	legend  []*Series
	classes []string
}

func (t tags) Plot(c draw.Canvas, p *plot.Plot) {
	var taken []vg.Rectangle
	for i := 0; len(t.classes) > 4 && i < len(t.classes); i++ {
		var xs, ys []float64
		for _, s := range t.points {
			if s.series == t.legend[i] {
				xs, ys = append(xs, s.x), append(ys, s.y)
			}
		}
		if xs == nil {
			continue
		}
		slices.Sort(xs)
		slices.Sort(ys)
		sty, at := centred(tickSize), locate(c, p, stat.Quantile(0.5, stat.Empirical, xs, nil),
			stat.Quantile(0.5, stat.Empirical, ys, nil))
		name := shorten(describe.Line(t.classes[i]), sty, 70)
		half := vg.Point{X: sty.Width(name)/2 + 2, Y: 0.65 * tickSize}
		box := vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}
		covers := func(o vg.Rectangle) bool {
			return box.Min.X < o.Max.X && o.Min.X < box.Max.X && box.Min.Y < o.Max.Y && o.Min.Y < box.Max.Y
		}
		if c.Contains(box.Min) && c.Contains(box.Max) && !slices.ContainsFunc(taken, covers) {
			taken = append(taken, box)
			fill(c, color.White, box)
			c.SetLineStyle(draw.LineStyle{Color: t.legend[i].Color, Width: 0.8})
			c.Stroke(box.Path())
			write(c, sty, at, name)
		}
	}
}
