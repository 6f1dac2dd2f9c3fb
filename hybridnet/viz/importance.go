package viz

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Importance draws how much m's validation loss, or a regression's RMSE, rises when one input
// is shuffled among the rows (Breiman, 2001): the mean of five shuffles, and their standard
// deviation. A table has bars for its 20 most important columns, and printing the figure lists
// all. Images have a map, in squares of pixels that are shuffled together, up to 14 a side.
//
// Inputs that say the same thing cover for each other, so each may seem to matter little.
// It reads the data, and predicts about 250,000 rows. With no validation rows it takes training rows.
func Importance(m *hybridnet.Model) *Figure {
	if err := checkModels("Importance", m); err != nil {
		return failedFigure(err)
	}
	d, err := dataOf(m)
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Importance: %w", err))
	}
	groups, across := inputGroups(d)
	part := partOrTraining(d, d.Validation, "validation")
	rows := evenly(len(part.Rows), min(max(250_000/(shuffles*len(groups)), 100), 5000))
	rises, err := shuffled(groups, rowsOf(part.X, rows),
		func(x *mat.Dense) (float64, error) { return errorOn(m, x, part.Part, rows) })
	if err != nil {
		return failedFigure(fmt.Errorf("viz.Importance: %w", err))
	}
	what := "Rise in " + part.name + " loss"
	if len(m.Targets) > 0 {
		what = "Rise in " + part.name + " RMSE"
	}
	var f *Figure
	if across > 0 {
		f = pixelMaps(rises, across, what)
		f.explain(&Series{Label: describe.Plural(len(groups[0])/d.Image.Channels, "pixel") + " to a square"})
	} else {
		f = columnBars(rises, d.Columns, what)
	}
	f.Title = describe.Title(m.Run)
	f.Legend = append(f.Legend,
		&Series{Label: fmt.Sprintf("%d shuffles of %s", shuffles, describe.Plural(len(rows), "row"))})
	if across > 0 {
		f.proportion(vg.Length(len(groups)/across) / vg.Length(across))
	}
	return f
}

const shuffles = 5

// inputGroups returns the inputs that are shuffled together, and for images how many groups make a row.
func inputGroups(d *datasets.Data) (groups [][]int, across int) {
	for j := range d.Columns {
		groups = append(groups, []int{j})
	}
	s := d.Image
	if s == (datasets.Shape{}) {
		return groups, 0
	}
	side := (max(s.Width, s.Height) + 13) / 14
	across = (s.Width + side - 1) / side
	groups = make([][]int, across*((s.Height+side-1)/side))
	for j := range s.Height * s.Width * s.Channels {
		pixel := j / s.Channels
		g := pixel/s.Width/side*across + pixel%s.Width/side
		groups[g] = append(groups[g], j)
	}
	return groups, across
}

// A rise is what shuffling a group of inputs adds to the error.
type rise struct {
	group           int
	mean, deviation float64
}

func shuffled(groups [][]int, x *mat.Dense, errorOf func(*mat.Dense) (float64, error)) (rises []rise, err error) {
	base, err := errorOf(x)
	if err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	changed, random := mat.DenseCopyOf(x), rand.New(rand.NewPCG(1, 1))
	for g, inputs := range groups {
		var errs [shuffles]float64
		for k := range errs {
			for to, from := range random.Perm(rows) {
				for _, j := range inputs {
					changed.Set(to, j, x.At(from, j))
				}
			}
			errs[k], err = errorOf(changed)
			if err != nil {
				return nil, err
			}
		}
		for _, j := range inputs {
			changed.SetCol(j, mat.Col(nil, j, x))
		}
		mean, deviation := meanOf(errs[:])
		rises = append(rises, rise{g, mean - base, deviation})
	}
	return rises, nil
}

// errorOn is the cross-entropy, or the RMSE, of m's answers for x against the truth of those rows of a part.
func errorOn(m *hybridnet.Model, x *mat.Dense, part datasets.Part, rows []int) (float64, error) {
	values, err := m.Predict(x)
	if err != nil {
		return 0, err
	}
	if part.Y != nil {
		values.Sub(values, rowsOf(part.Y, rows))
		return values.Norm(2) / math.Sqrt(float64(len(rows)*len(m.Targets))), nil
	}
	var loss float64
	for i, row := range rows {
		loss -= math.Log(max(values.At(i, part.Labels[row]), 1e-300))
	}
	return loss / float64(len(rows)), nil
}

func pixelMaps(rises []rise, across int, what string) *Figure {
	means, deviations := mat.NewDense(len(rises)/across, across, nil), mat.NewDense(len(rises)/across, across, nil)
	for i, r := range rises {
		means.Set(i/across, i%across, r.mean)
		deviations.Set(i/across, i%across, r.deviation)
	}
	scale := colorScale{min(0, mat.Min(means)), max(mat.Max(means), mat.Max(deviations))}
	f := &Figure{Plots: []*plot.Plot{heat{means, scale}.plot(), heat{deviations, scale}.plot()}}
	f.Plots[0].Title.Text, f.Plots[1].Title.Text = what, "Its standard deviation"
	top := slices.MaxFunc(rises, func(a, b rise) int { return cmp.Compare(a.mean, b.mean) })
	f.text = fmt.Sprintf("%s: at most %s, in square %d down and %d across", what, describe.Number(top.mean, 3),
		top.group/across+1, top.group%across+1)
	return f
}

func columnBars(rises []rise, columns []datasets.Column, what string) *Figure {
	name := func(column int) string { return columns[column].Name }
	shown := largest(rises)
	t := Table{Header: []string{"column", what, "deviation"}}
	for _, r := range rises {
		t.Rows = append(t.Rows, []string{name(r.group), describe.Score(r.mean), describe.Score(r.deviation)})
	}
	f := &Figure{text: t.String()}
	f.addBars(shown, name, what+" when the column is shuffled", "mean ± standard deviation")
	f.Plots[0].Title.Text = firstOf(len(shown), len(rises), "column")
	return f
}

// largest sorts rises from the largest down, and returns those that a figure has room for.
func largest(rises []rise) []rise {
	const most = 20
	slices.SortStableFunc(rises, func(a, b rise) int { return cmp.Compare(b.mean, a.mean) })
	return rises[:min(len(rises), most)]
}

// firstOf is the title of a plot that shows only some things. It is empty if all are shown.
func firstOf(shown, all int, noun string) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf("The first %d of %s", shown, describe.Plural(all, noun))
}

// addBars gives f its one plot, with a named bar for each rise. An empty label leaves out the legend.
func (f *Figure) addBars(rises []rise, name func(group int) string, axis, label string) {
	var names []string
	var low, high float64
	for _, r := range slices.Backward(rises) {
		names = append(names, name(r.group))
		low, high = min(low, r.mean-r.deviation), max(high, r.mean+r.deviation)
	}
	series := &Series{Label: label, LineStyle: draw.LineStyle{Color: Color(5), Width: 8}}
	if label != "" {
		f.Legend = []*Series{series}
	}
	p := gridless()
	p.X.Label.Text = axis
	span(&p.X, low, high, false)
	p.Add(barChart{rises, series})
	f.Plots = []*plot.Plot{p}
	f.listDown(names)
}

// barChart has its first bar on top.
type barChart struct {
	rises  []rise
	series *Series
}

func (b barChart) Plot(c draw.Canvas, p *plot.Plot) {
	for i, r := range b.rises {
		y := float64(len(b.rises) - 1 - i)
		stroke(c, b.series.LineStyle, []vg.Point{locate(c, p, 0, y), locate(c, p, r.mean, y)})
		stroke(c, draw.LineStyle{Color: ink, Width: 0.8},
			[]vg.Point{locate(c, p, r.mean-r.deviation, y), locate(c, p, r.mean+r.deviation, y)})
	}
}
