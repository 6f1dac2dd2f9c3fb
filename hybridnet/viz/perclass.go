package viz

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// PerClass draws each class's precision, recall and F1 on the test rows, the best F1 on top.
// Of over 30 classes it draws the worst 30; printing the figure lists all. A class that
// is never predicted has no precision, and one without rows no recall. It reads no data.
func PerClass(m *hybridnet.Model) *Figure {
	tests, err := testRows.classified("PerClass", m)
	if err != nil {
		return failedFigure(err)
	}
	all := tally(m, tests[0]).perClass()
	t := Table{Header: []string{"class", "test rows", "precision", "recall", "F1"}}
	for _, c := range all {
		t.Rows = append(t.Rows, []string{
			c.name, describe.Count(c.rows), describe.Score(c.scores[0]), describe.Score(c.scores[1]),
			describe.Score(c.scores[2]),
		})
	}
	all = slices.DeleteFunc(all, func(c classScores) bool { return math.IsNaN(c.scores[2]) })
	slices.SortStableFunc(all, func(a, b classScores) int { return cmp.Compare(a.scores[2], b.scores[2]) })
	chart := Chart{X: "Score on the test rows", Y: "Class (test rows)", lines: []line{
		dots("precision", Color(0), draw.PyramidGlyph{}), dots("recall", Color(1), draw.BoxGlyph{}), dots("F1", ink,
			draw.CircleGlyph{}),
	}}
	var names []string
	for i, c := range all[:min(len(all), 30)] {
		names = append(names, fmt.Sprintf("%s (%s)", c.name, describe.Count(c.rows)))
		for k, score := range c.scores {
			chart.lines[k].add(score, float64(i), math.NaN())
		}
	}
	if len(names) < len(all) {
		chart.Title = fmt.Sprintf("The worst %d of %d classes", len(names), len(all))
	}
	f := Lines(chart)
	f.Title, f.text = describe.Title(m.Run), t.String()
	f.Plots[0].X.Tick.Marker = ticks{axis: &f.Plots[0].X}
	f.listDown(names)
	return f
}

type classScores struct {
	name   string
	rows   int
	scores [3]float64 // precision, recall and F1
}

func (cf confusion) perClass() (all []classScores) {
	for i, name := range cf.classes {
		var said float64
		for _, row := range cf.counts {
			said += float64(row[i])
		}
		right, rows := float64(cf.counts[i][i]), float64(cf.totals[i])
		all = append(all,
			classScores{name, cf.totals[i], [3]float64{right / said, right / rows, 2 * right / (said + rows)}})
	}
	return all
}

// listDown names the places 0, 1, 2 and so on up a figure's one plot, and makes it as tall as they need.
func (f *Figure) listDown(names []string) {
	p := f.Plots[0]
	for i, name := range names {
		names[i] = shorten(describe.Line(name), p.Y.Tick.Label, 130)
	}
	nameAxis(&p.Y, names)
	p.Y.Width, p.Y.Tick.Length = 0, 0
	width, _ := f.Size()
	f.Height = vg.Length(max(len(names), 6))*13 + 50 + f.frameHeight(width)
}
