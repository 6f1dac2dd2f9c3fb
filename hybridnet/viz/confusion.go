package viz

import (
	"fmt"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Confusion draws how m classifies the test rows: a row for each true class and
// a column for each predicted one. A cell is shaded by its share of its row, so
// that a rare class shows as clearly as a common one, and holds its count if
// there is room. It reads the predictions kept in the model, and no data.
func Confusion(m *hybridnet.Model) *Figure {
	tests, err := testRows.classified("Confusion", m)
	if err != nil {
		return failedFigure(err)
	}
	return tally(m, tests[0]).figure(describe.Title(m.Run))
}

// confusion is counts by true class, then by predicted class.
type confusion struct {
	classes []string
	counts  [][]int
	totals  []int // of each row
}

func tally(m *hybridnet.Model, p *hybridnet.Predictions) confusion {
	classes := m.Classes
	c := confusion{classes: classes, totals: make([]int, len(classes))}
	for range classes {
		c.counts = append(c.counts, make([]int, len(classes)))
	}
	for i, label := range p.Labels {
		c.counts[label][describe.Answer(m, p.Values.RawRowView(i))]++
		c.totals[label]++
	}
	return c
}

func (cf confusion) figure(title string) *Figure {
	n := len(cf.classes)
	side := min(max(vg.Length(n)*26, 160), 300+vg.Length(n)*2.4, 540)
	cell := side / vg.Length(n)

	p := gridless()
	var rows, right int
	for i, total := range cf.totals {
		rows, right = rows+total, right+cf.counts[i][i]
	}
	p.X.Label.Text, p.Y.Label.Text = "Predicted class", "True class"
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Min, a.Max = -0.5, float64(n)-0.5
		a.Width, a.Tick.Length, a.Padding = 0, 0, 2
		a.Tick.Label.Font.Size = min(tickSize, max(cell*0.9, 4.5))
	}
	sty := p.X.Tick.Label
	var across, down plot.ConstantTicks
	var widest vg.Length
	for i := 0; i < n; i += int(math.Ceil(float64(sty.Font.Size / cell))) {
		name := shorten(describe.Line(cf.classes[i]), sty, 90)
		widest = max(widest, sty.Width(name))
		across = append(across, plot.Tick{Value: float64(i), Label: name})
		down = append(down, plot.Tick{Value: float64(n - 1 - i), Label: name})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, down
	if widest > cell-3 && widest > 1.2*sty.Font.Size {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, text.XRight, text.YCenter
		if cell < 14 {
			p.X.Tick.Label.Rotation = math.Pi / 2
		}
		p.X.Padding = 6
	}
	p.Add(cf)

	f := &Figure{Title: title, Plots: []*plot.Plot{p}}
	for _, share := range []float64{0.01, 0.1, 1} {
		f.Legend = append(f.Legend,
			&Series{Label: fmt.Sprintf("%.0f%%", 100*share), LineStyle: draw.LineStyle{Color: shade(share), Width: 8}})
	}
	f.Legend[2].Label += " of the row"
	p.X.Label.Text += fmt.Sprintf(" (%s of %s right)", describe.Count(right), describe.Plural(rows, "test row"))
	f.text = cf.String()

	// The axes take what room they need, whatever the size; the rest is made square.
	const trial = 1000
	data := p.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: vg.Point{X: trial, Y: trial}}}).Size()
	const narrowest = 245 // that holds the legend in one row, and most titles
	beside := trial - data.X + 2*margin
	side = max(side, narrowest-beside)
	f.Width = side + beside
	f.Height = side + trial - data.Y + f.frameHeight(f.Width)
	return f
}

// shade darkens with the square root of the share, or errors of a few per cent would not show.
func shade(share float64) color.Color {
	light, deep := color.RGBA{0xf7, 0xfb, 0xff, 0xff}, color.RGBA{0x08, 0x45, 0x8a, 0xff}
	middle := color.RGBA{0x7c, 0xb6, 0xdb, 0xff}
	if t := 2 * math.Sqrt(share); t < 1 {
		return mix(light, middle, t)
	}
	return mix(middle, deep, 2*math.Sqrt(share)-1)
}

func (cf confusion) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	n := len(cf.classes)
	cell := vg.Point{X: x(1) - x(0), Y: y(1) - y(0)}
	seam := vg.Point{X: min(0.5, cell.Y/20), Y: min(0.5, cell.Y/20)}
	most := 0
	for _, total := range cf.totals {
		most = max(most, total)
	}
	sty := p.Legend.TextStyle
	sty.XAlign = text.XCenter
	sty.Font.Size = min(sty.Font.Size, sty.Font.Size*0.8*cell.X/sty.Width(strconv.Itoa(most)), 0.6*cell.Y)

	fill(c, shade(0), c.Rectangle)
	for i, row := range cf.counts {
		for j, count := range row {
			at := vg.Point{X: x(float64(j)), Y: y(float64(n - 1 - i))}
			share := float64(count) / float64(max(cf.totals[i], 1))
			if half := cell.Scale(0.5).Sub(seam); count > 0 {
				fill(c, shade(share), vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)})
			}
			switch {
			case sty.Font.Size < 5.5:
				continue
			case count == 0:
				sty.Color = paler(slate)
			case share > 0.45:
				sty.Color = color.White
			default:
				sty.Color = ink
			}
			if cell.Y > 4*sty.Font.Size && cf.totals[i] > 0 {
				step := vg.Point{Y: 0.65 * sty.Font.Size}
				write(c, sty, at.Sub(step), fmt.Sprintf("%.1f%%", 100*share))
				at = at.Add(step)
			}
			write(c, sty, at, strconv.Itoa(count))
		}
	}
}

// String gives the counts, or for many classes only how many of each were right.
func (cf confusion) String() string {
	t := Table{Header: append([]string{`true \ predicted`}, cf.classes...)}
	many := len(cf.classes) > 12
	if many {
		t = Table{Header: []string{"class", "right", "test rows"}, Limit: 20}
	}
	for i, counts := range cf.counts {
		if many {
			counts = []int{counts[i], cf.totals[i]}
		}
		row := []string{cf.classes[i]}
		for _, count := range counts {
			row = append(row, strconv.Itoa(count))
		}
		t.Rows = append(t.Rows, row)
	}
	return t.String()
}
