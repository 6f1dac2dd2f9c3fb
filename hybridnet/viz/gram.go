package viz

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Gram draws the inner products of a layer's outputs for up to 200 test rows, in the order of
// their class or first target. For a kernel layer that is the kernel as it approximates it.
// The colours span the 1st to the 99th percentile. It reads the data, as [Embedding] does.
func Gram(m *hybridnet.Model, layer int) *Figure {
	r, err := represent("Gram", m, layer, 200)
	if err != nil {
		return failedFigure(err)
	}
	gram := r.gram()
	values := slices.Sorted(slices.Values(gram.RawMatrix().Data))
	low, high := stat.Quantile(0.01, stat.Empirical, values, nil), stat.Quantile(0.99, stat.Empirical, values, nil)
	p := heat{gram, colorScale{low, high}}.plot()
	p.Title.Text, p.X.Label.Text = r.name, "Inner products of "+r.rowsInWords()+", by "
	if len(m.Targets) > 0 {
		p.X.Label.Text += "rising " + shorten(describe.Line(m.Targets[0]), p.X.Label.TextStyle, 100)
	} else {
		p.X.Label.Text += "class"
		nameBlocks(p, m.Classes, r.truth)
	}
	f := &Figure{Title: describe.Title(m.Run), Plots: []*plot.Plot{p}}
	f.text = fmt.Sprintf("%s. %s: from %s to %s", r.name, p.X.Label.Text, describe.Number(values[0], 3),
		describe.Number(values[len(values)-1], 3))
	f.proportion(1)
	return f
}

// gram sorts the truth, and has its rows and columns in that order.
func (r representation) gram() *mat.Dense {
	order := make([]int, len(r.truth))
	floats.ArgsortStable(r.truth, order)
	var gram mat.Dense
	sorted := rowsOf(r.outputs, order)
	gram.Mul(sorted, sorted.T())
	return &gram
}

// nameBlocks names each class at the middle of its rows, as far as there is room.
func nameBlocks(p *plot.Plot, classes []string, sorted []float64) {
	var across, down plot.ConstantTicks
	n, last := float64(len(sorted)), math.Inf(-1)
	for class, name := range classes {
		first, _ := slices.BinarySearch(sorted, float64(class))
		end, _ := slices.BinarySearch(sorted, float64(class+1))
		if middle := float64(first+end) / 2; end > first && middle-last > n/25 {
			name, last = shorten(describe.Line(name), p.X.Tick.Label, 60), middle
			across, down = append(across, plot.Tick{Value: middle, Label: name}), append(down,
				plot.Tick{Value: n - middle, Label: name})
			if float64(p.X.Tick.Label.Width(name)) > max(10, 250*float64(end-first)/n) {
				p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4,
					text.XRight, text.YCenter
				p.X.Padding = 6
			}
		}
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, down
}
