package viz

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Map draws the validation objective over two settings. A grid has a cell for each pair of
// values, with its mean; no other setting may vary. A search has a dot for each trial, and each
// colour has a fifth of their scores, so that a few bad ones do not hide the differences among the good.
func Map(r *study.Results, x, y string) *Figure {
	if err := checkResults("Map", r, x, y); err != nil {
		return failedFigure(err)
	}
	if err := checkOneProblem("Map", r); err != nil {
		return failedFigure(err)
	}
	if others := varying(r, x, y); !r.Search && others != nil {
		return failedFigure(fmt.Errorf("viz.Map: %q varies too; pick one of its values with Where", others[0]))
	}
	both := *r
	both.Rows = slices.DeleteFunc(slices.Clone(r.Rows),
		func(row study.Row) bool { return row.Values[x].Label == "" || row.Values[y].Label == "" })
	var scores []float64
	for _, t := range trialsOf(&both) {
		if score := t.Mean(objectiveOf(r)).Mean; !math.IsNaN(score) {
			scores = append(scores, score)
		}
	}
	if scores == nil {
		return failedFigure(fmt.Errorf("viz.Map: no finished run has both %q and %q", x, y))
	}
	draw := cellMap
	if r.Search {
		draw = dotMap
	}
	slices.SortFunc(scores, func(a, b float64) int { return describe.Compare(r.Objective, a, b) })
	f := draw(&both, x, y, scores)
	f.Title = studyTitle(r)
	f.Plots[0].Title.Text = capital(objectiveOf(r).Name)
	if best := both.Best(); best.Err == nil {
		f.text = fmt.Sprintf("the best %s is %s, with %s", objectiveOf(r).Name, best.Mean(objectiveOf(r)),
			best.Label(x, y))
	}
	return f
}

// A grade is a range of scores and its colour.
type grade struct {
	high float64 // the merit of its best score
	*Series
}

// grades run from the worst scores to the best.
type grades []grade

// gradesOf divides scores that are sorted by merit into fifths, as far as ties allow.
func gradesOf(scores []float64, objective hybridnet.Metric) (g grades) {
	for i, first := 0, 0; first < len(scores); i++ {
		end := ((i+1)*len(scores) + len(viridis) - 1) / len(viridis)
		for end < len(scores) && scores[end] == scores[end-1] {
			end++
		}
		if end <= first {
			continue
		}
		label, high := describe.Score(slices.Min(scores[first:end])), describe.Score(slices.Max(scores[first:end]))
		if high != label {
			label += " to " + high
		}
		g = append(g, grade{describe.Merit(objective, scores[end-1]), &Series{Label: label, Shape: disc{}}})
		first = end
	}
	for i := range g {
		g[i].Color = colorScale{0, float64(len(g) - 1)}.of(float64(i))
	}
	return g
}

// of returns the number of the grade that a score of this merit has.
func (g grades) of(merit float64) int {
	return slices.IndexFunc(g, func(g grade) bool { return merit <= g.high })
}

// disc is a dot large enough to judge its colour.
type disc struct{}

func (disc) DrawGlyph(c *draw.Canvas, sty draw.GlyphStyle, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: sty.Color, Radius: sty.Radius * 1.5, Shape: draw.CircleGlyph{}}, at)
}

func dotMap(r *study.Results, x, y string, scores []float64) *Figure {
	g := gradesOf(scores, r.Objective)
	across, up := axisOf(r, x), axisOf(r, y)
	chart := Chart{X: x, Y: y, LogX: across.log, LogY: up.log, names: across.names}
	for _, grade := range g {
		chart.lines = append(chart.lines, line{label: grade.Label, style: grade.Series, manner: dotted})
	}
	pruned, best, failed := trialMarks()
	for _, t := range trialsOf(r) {
		l := &failed
		switch score := t.Mean(objectiveOf(r)).Mean; {
		case t.state == study.Done && !math.IsNaN(score):
			l = &chart.lines[g.of(describe.Merit(r.Objective, score))]
		case t.state == study.Pruned:
			l = &pruned
		case t.state == study.Unfinished:
			continue
		}
		l.add(across.scatter(t.Rows[0]), up.scatter(t.Rows[0]), math.NaN())
	}
	if top := r.Best(); top.Err == nil {
		best.add(across.scatter(top.Rows[0]), up.scatter(top.Rows[0]), math.NaN())
	}
	chart.lines = drawn(append(chart.lines, pruned, failed, best))
	f := Lines(chart)
	if up.names != nil {
		nameAxis(&f.Plots[0].Y, up.names)
	}
	return f
}

func cellMap(r *study.Results, x, y string, scores []float64) *Figure {
	worst, best := scores[0], scores[len(scores)-1]
	scale := colorScale{describe.Merit(r.Objective, worst), describe.Merit(r.Objective, best)}
	p := gridless()
	axes := [2]axis{{setting: x}, {setting: y}}
	for i, a := range []*plot.Axis{&p.X, &p.Y} {
		axes[i].names = labelsIn(r, settingOf(r, axes[i].setting))
		a.Label.Text, a.Padding, a.Width, a.Tick.Length = axes[i].setting, 0, 0, 0
	}
	nameAcross(&p.X, axes[0].names)
	nameAxis(&p.Y, axes[1].names)
	var m mosaic
	var stats []study.Stat
	for _, group := range r.By() {
		s := group.Mean(objectiveOf(r))
		c := tile{
			x: axes[0].place(group.Rows[0]), y: axes[1].place(group.Rows[0]), color: mist,
			text: string(group.Rows[0].State),
		}
		if s.N > 0 {
			c.color, c.text = scale.of(describe.Merit(r.Objective, s.Mean)), describe.Score(s.Mean)
			if s.Failed+s.Missing > 0 {
				c.text += fmt.Sprintf(" (n = %d)", s.N)
			}
		}
		m, stats = append(m, c), append(stats, s)
	}
	p.Add(m)
	f := &Figure{Plots: []*plot.Plot{p}}
	for _, score := range slices.Compact([]float64{worst, (worst + best) / 2, best}) {
		with := scale.of(describe.Merit(r.Objective, score))
		f.Legend = append(f.Legend,
			&Series{Label: describe.Score(score), LineStyle: draw.LineStyle{Color: with}, Shape: disc{}})
	}
	f.explain(&Series{Label: counted("means", stats)})
	return f
}

// A tile is the cell of a grid's map that one pair of values has.
type tile struct {
	x, y  float64
	color color.Color
	text  string
}

// A mosaic draws tiles, each with its text if that fits.
type mosaic []tile

func (m mosaic) Plot(c draw.Canvas, p *plot.Plot) {
	for _, t := range m {
		box := vg.Rectangle{Min: locate(c, p, t.x-0.49, t.y-0.49), Max: locate(c, p, t.x+0.49, t.y+0.49)}
		fill(c, t.color, box)
		sty := centred(tickSize)
		if color.GrayModel.Convert(t.color).(color.Gray).Y < 0x80 {
			sty.Color = color.White
		}
		if size := box.Size(); sty.Width(t.text) < size.X && sty.Font.Size < size.Y {
			write(c, sty, locate(c, p, t.x, t.y), t.text)
		}
	}
}
