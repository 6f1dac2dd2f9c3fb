package viz

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Boundaries draws a plot for each classifier of two numeric inputs. The plane has
// the colour of the predicted class, paler where the model is less sure, with a
// line where that class changes. On it lie up to 1,000 of the training rows, the
// first input across and the second up. Only a single plot has axes. It reads the data.
func Boundaries(models ...*hybridnet.Model) *Figure {
	if err := checkModels("Boundaries", models...); err != nil {
		return failedFigure(err)
	}
	f := &Figure{Title: titleOf(models), Plots: make([]*plot.Plot, len(models))}
	rows, _ := f.grid()
	side := f.panelWidth()
	var classes []string
	for i, label := range labelsOf(models) {
		m := models[i]
		r, err := regionsOf(m)
		if err != nil {
			return failedFigure(fmt.Errorf("viz.Boundaries: %s: %w", label, err))
		}
		for _, class := range m.Classes {
			if !slices.Contains(classes, class) {
				classes = append(classes, class)
			}
			r.colors = append(r.colors, Color(slices.Index(classes, class)))
		}
		p := gridless()
		kept, _ := describe.Kept(m)
		score := "validation accuracy " + describe.Score(kept.Validation.Accuracy)
		if !describe.Validated(m.Run) {
			score = "training accuracy " + describe.Score(kept.Train.Accuracy)
		}
		if len(models) == 1 {
			p.Title.Text, p.X.Label.Text, p.Y.Label.Text = score, m.Columns[0].Name, m.Columns[1].Name
		} else {
			p.HideAxes()
			p.Title.Text, p.X.Label.Text = shorten(label, p.Title.TextStyle, side), score
		}
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = r.lo[0], r.hi[0], r.lo[1], r.hi[1]
		p.X.Padding, p.Y.Padding = 0, 0
		p.Add(r)
		f.Plots[i] = p
		f.text += label + ": " + describe.Outcome(m) + "\n"
	}
	for i, class := range classes {
		f.Legend = append(f.Legend,
			&Series{Label: className(class), LineStyle: draw.LineStyle{Color: Color(i)}, Shape: draw.CircleGlyph{}})
	}
	f.Height = vg.Length(rows)*(min(side, 3.5*vg.Inch)+3*panelGap) - panelGap + f.frameHeight(f.width())
	return f
}

const (
	gridSide = 120 // predictions along each input
	mostDots = 1000
)

// regions is a model's predictions at the centres of a grid's cells.
type regions struct {
	model  *hybridnet.Model
	lo, hi [2]float64
	chance *mat.Dense // of each class; the first input changes fastest
	train  datasets.Part
	colors []color.Color // by class
}

func regionsOf(m *hybridnet.Model) (*regions, error) {
	_, kept := describe.Kept(m)
	switch {
	case !kept:
		return nil, errors.New(describe.Outcome(m))
	case len(m.Targets) > 0:
		return nil, errors.New("the model is a regression, which has no classes; viz.Fitted draws its values")
	case len(m.Columns) != 2 || m.Columns[0].Levels != nil || m.Columns[1].Levels != nil:
		return nil, errors.New("the model's inputs must be two numbers, as from a datasets.Matrix of two columns")
	}
	d, err := dataOf(m)
	if err != nil {
		return nil, err
	}
	r := &regions{model: m, train: d.Train}
	for j := range 2 {
		r.lo[j], r.hi[j], err = inputRange(m, j, 0.12, d.Train)
		if err != nil {
			return nil, err
		}
	}
	grid := mat.NewDense(gridSide*gridSide, 2, nil)
	for i := range gridSide * gridSide {
		grid.SetRow(i, []float64{r.input(0, i%gridSide), r.input(1, i/gridSide)})
	}
	r.chance, err = m.Predict(grid)
	return r, err
}

// input is the value of input j at the centre of its cell number i.
func (r *regions) input(j, i int) float64 {
	return r.lo[j] + (r.hi[j]-r.lo[j])*(float64(i)+0.5)/gridSide
}

func (r *regions) at(cell image.Point) (chance []float64, class int) {
	chance = r.chance.RawRowView(cell.Y*gridSide + cell.X)
	return chance, describe.Answer(r.model, chance)
}

func (r *regions) Plot(c draw.Canvas, p *plot.Plot) {
	r.shade(c, p)
	step := (len(r.train.Labels) + mostDots - 1) / mostDots
	for i := 0; i < len(r.train.Labels); i += step {
		if at := locate(c, p, r.train.X.At(i, 0), r.train.X.At(i, 1)); !isGap(at) {
			c.DrawGlyph(draw.GlyphStyle{Color: r.colors[r.train.Labels[i]], Radius: 1.3, Shape: draw.CircleGlyph{}}, at)
		}
	}
	for i := range (gridSide - 1) * (gridSide - 1) {
		for _, piece := range r.border(image.Pt(i%(gridSide-1), i/(gridSide-1))) {
			ends := []vg.Point{locate(c, p, piece[0][0], piece[0][1]), locate(c, p, piece[1][0], piece[1][1])}
			stroke(c, draw.LineStyle{Color: ink, Width: 0.7}, ends)
		}
	}
}

// shade goes by the axes, which the user may have narrowed.
func (r *regions) shade(c draw.Canvas, p *plot.Plot) {
	img := image.NewRGBA(image.Rect(0, 0, gridSide, gridSide))
	cellAt := func(j int, a *plot.Axis, pixel int) int {
		v := a.Min + (a.Max-a.Min)*(float64(pixel)+0.5)/gridSide
		return int(math.Floor((v - r.lo[j]) / (r.hi[j] - r.lo[j]) * gridSide))
	}
	even := 1 / float64(len(r.colors))
	for i := range gridSide * gridSide {
		x, y := i%gridSide, i/gridSide
		var tint color.Color = color.White
		if cell := image.Pt(cellAt(0, &p.X, x), cellAt(1, &p.Y, y)); cell.In(img.Rect) {
			if chance, class := r.at(cell); chance[class] > even {
				tint = mix(tint, r.colors[class], 0.3*(chance[class]-even)/(1-even))
			}
		}
		img.Set(x, gridSide-1-y, tint)
	}
	drawImage(c, c.Rectangle, img)
}

// border returns the pieces of boundary, in the inputs' units, within the square of
// four centres that starts at corner. It is marching squares for any number of classes.
func (r *regions) border(corner image.Point) (pieces [][2][2]float64) {
	square := [5]image.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}
	var crossings [][2]float64
	for k := range 4 {
		from, to := corner.Add(square[k]), corner.Add(square[k+1])
		here, a := r.at(from)
		there, b := r.at(to)
		if a != b {
			lead := here[a] - here[b]
			t := lead / (lead + there[b] - there[a])
			crossings = append(crossings, [2]float64{
				(1-t)*r.input(0, from.X) + t*r.input(0, to.X),
				(1-t)*r.input(1, from.Y) + t*r.input(1, to.Y),
			})
		}
	}
	for i := 0; i+1 < len(crossings); i += 2 {
		pieces = append(pieces, [2][2]float64(crossings[i:i+2]))
	}
	if len(crossings) == 3 { // three classes meet
		pieces = append(pieces, [2][2]float64(crossings[1:]))
	}
	return pieces
}
