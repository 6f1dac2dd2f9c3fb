package viz

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func TestChartsShareALegend(t *testing.T) {
	var left, right Chart
	left.Add("a", 1, 2)
	left.Add("b", 1, 3)
	right.Add("c", 1, 2)
	right.Add("a", 1, 2)
	right.Add("", 1, 2)
	f := Lines(left, right)
	var labels []string
	for _, s := range f.Legend {
		labels = append(labels, s.Label)
	}
	if len(f.Plots) != 2 || !slices.Equal(labels, []string{"a", "b", "c"}) {
		t.Errorf("%d plots have the legend %q", len(f.Plots), labels)
	}
	checkInside(t, f)
}

func TestLonePointsOfOneColourDiffer(t *testing.T) {
	var c Chart
	for i := range len(palette) + 1 {
		c.Add(string(rune('a'+i)), float64(i), 1)
	}
	if legend := Lines(c).Legend; legend[0].Shape == legend[len(palette)].Shape {
		t.Errorf("the first point and the one that repeats its colour are both a %T", legend[0].Shape)
	}
}

func TestLinesLeaveOutWhatCannotBePlaced(t *testing.T) {
	c := Chart{X: "x", Y: "y", LogX: true, LogY: true}
	for _, p := range [][2]float64{{0, 1}, {1, 1}, {2, math.NaN()}, {3, -1}, {10, 5}, {100, 10}, {math.Inf(1), 1}} {
		c.Add("a", p[0], p[1])
	}
	f := Lines(c)
	checkInside(t, f)
	if p := f.Plots[0]; p.X.Min > 1 || p.X.Min < 0.5 || p.X.Max < 100 || p.X.Max > 200 || p.Y.Min < 0.5 || p.Y.Max < 10 {
		t.Errorf("the axes run from %v to %v and from %v to %v", p.X.Min, p.X.Max, p.Y.Min, p.Y.Max)
	}

	none := Chart{LogY: true}
	none.Add("a", 1, 0)
	if err := Lines(c, none).Err; err == nil || !strings.Contains(err.Error(), "chart 2 has no point") {
		t.Errorf("a chart with nothing to draw gives %v", err)
	}
	if Lines().Err == nil {
		t.Error("no charts are no error")
	}
}

func TestALabelDoesNotShrinkALogarithmicPlot(t *testing.T) {
	height := func(label string) float64 {
		c := Chart{Y: label, LogY: true}
		c.Add("a", 0, 1e-6)
		c.Add("a", 1, 1)
		return withoutLabelPadding(*Lines(c).Plots[0]).DataCanvas(draw.NewCanvas(new(recorder.Canvas), 200, 200)).Size().Y.Points()
	}
	if short, long := height("y"), height("a label of some length"); long < short-1 {
		t.Errorf("the plot is %v high with a short label and %v with a long one", short, long)
	}
}
