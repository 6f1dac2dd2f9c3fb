package viz

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// markThresholds adds to the two plots of a model's ValidationROC where some thresholds lie, and lists them in its text.
func (f *Figure) markThresholds(m *hybridnet.Model) {
	p, _ := validationRows.answers(m) // they have been drawn
	thresholds := []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, m.Threshold}
	slices.Sort(thresholds)
	t := Table{Header: []string{"threshold", "true positive rate", "false positive rate", "precision"}}
	var roc, recall thresholdMarks
	for _, threshold := range slices.Compact(thresholds) {
		var count, above [2]float64 // of the negative rows, and of the positive
		for i, label := range p.Labels {
			kind := 0
			if label == positiveOf(m) {
				kind = 1
			}
			count[kind]++
			if p.Values.At(i, positiveOf(m)) > threshold {
				above[kind]++
			}
		}
		found, wrong, precision := above[1]/count[1], above[0]/count[0], above[1]/(above[0]+above[1])
		label, own := describe.Number(threshold, 3), threshold == m.Threshold
		t.Rows = append(t.Rows, []string{label, describe.Score(found), describe.Score(wrong), describe.Score(precision)})
		roc = append(roc, thresholdMark{wrong, found, label, own})
		recall = append(recall, thresholdMark{found, precision, label, own})
	}
	f.Plots[0].Add(roc)
	f.Plots[1].Add(recall)
	f.Legend = append(f.Legend, &Series{Label: "numbers: thresholds; the ring is the model's"})
	f.text += t.String()
}

type thresholdMark struct {
	x, y  float64
	label string
	own   bool
}

type thresholdMarks []thresholdMark

// Plot begins with the model's own, and leaves out those that would crowd another.
func (marks thresholdMarks) Plot(c draw.Canvas, p *plot.Plot) {
	const apart = 24 // points
	toX, toY := p.Transforms(&c)
	own := slices.IndexFunc(marks, func(m thresholdMark) bool { return m.own })
	var drawn []vg.Point
	for _, m := range slices.Concat(marks[own:own+1], marks) {
		at := vg.Point{X: toX(m.x), Y: toY(m.y)}
		crowds := func(other vg.Point) bool { return math.Hypot(float64(at.X-other.X), float64(at.Y-other.Y)) < apart }
		if math.IsNaN(m.y) || slices.ContainsFunc(drawn, crowds) {
			continue
		}
		drawn = append(drawn, at)
		glyph := draw.GlyphStyle{Color: slate, Radius: 1.8, Shape: draw.CircleGlyph{}}
		if m.own {
			glyph = draw.GlyphStyle{Color: Color(4), Radius: 3.5, Shape: ring{}}
		}
		c.DrawGlyph(glyph, at)
		style, offset := p.X.Tick.Label, vg.Point{X: 4, Y: -5.5}
		style.XAlign, style.YAlign = text.XLeft, text.YTop
		if p.Y.Label.Text == "Precision" || m.x > 0.85 { // below the curve there is to the left
			style.XAlign, offset.X = text.XRight, -4
		}
		write(c, style, at.Add(offset), m.label)
	}
}
