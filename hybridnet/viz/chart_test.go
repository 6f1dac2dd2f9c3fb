package viz

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// filled counts the shapes that a figure fills in a colour.
func filled(f *Figure, with color.Color) (n int) {
	var current color.Color
	for _, action := range record(f) {
		switch a := action.(type) {
		case *recorder.SetColor:
			current = a.Color
		case *recorder.Fill:
			if current == with {
				n++
			}
		}
	}
	return n
}

func bandColor(i int) color.Color { return translucent(draw.Canvas{}, Color(i)) }

func TestALabelsLinePointsAndBandAreOneEntry(t *testing.T) {
	var c Chart
	for x := range 30 {
		c.Band("a", float64(x), -7, 9)
		c.Add("a", float64(x), 1)
	}
	c.Point("a", 3, 2)
	c.Point("b", 40, 2)
	f := Lines(c)
	checkInside(t, f)
	if len(f.Legend) != 2 {
		t.Fatalf("the legend has %d entries", len(f.Legend))
	}
	if a, b := f.Legend[0], f.Legend[1]; !a.shaded || a.Width == 0 || a.Shape == nil || b.shaded || b.Width != 0 {
		t.Errorf("the entries are %+v and %+v", a, b)
	}
	if p := f.Plots[0]; !(p.Y.Min <= -7 && p.Y.Max >= 9 && p.X.Max >= 40) {
		t.Errorf("the axes reach %v across, and from %v to %v up", p.X.Max, p.Y.Min, p.Y.Max)
	}
	f.Legend = nil
	if dots := filled(f, Color(0)); dots != 1 {
		t.Errorf("one point is drawn as %d dots", dots)
	}
}

func TestABandHasAGapWhereItIsNotFinite(t *testing.T) {
	var c Chart
	for x, high := range []float64{1, 2, math.NaN(), 2, 1, math.Inf(1), 3, 3} {
		c.Band("", float64(x), 0, high)
	}
	if pieces := filled(Lines(c), bandColor(0)); pieces != 3 {
		t.Errorf("the band is in %d pieces, want 3", pieces)
	}
}

// pictureIn returns the first picture that a figure draws.
func pictureIn(t *testing.T, f *Figure) image.Image {
	t.Helper()
	for _, action := range record(f) {
		if a, ok := action.(*recorder.DrawImage); ok {
			return a.Image
		}
	}
	t.Fatal("the figure has no picture:", f.Err)
	return nil
}

func TestHeatCellsLieWhereTheAxesPutThem(t *testing.T) {
	c := Chart{X: "γ", Y: "y", LogX: true}
	c.Heat(100, 0, 30)
	c.Heat(1, 0, 10)
	c.Heat(10, 0, math.NaN())
	c.Heat(10, 2, 20)
	c.Heat(0, 2, 99) // which a logarithmic axis cannot place
	f := Lines(c)
	checkInside(t, f)
	p := f.Plots[0]
	got, want := []float64{p.X.Min, p.X.Max, p.Y.Min, p.Y.Max}, []float64{math.Sqrt(0.1), math.Sqrt(1e5), -1, 3}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-9 }) {
		t.Errorf("the axes end at %v, want %v", got, want)
	}
	white := color.RGBA{0xff, 0xff, 0xff, 0xff}
	img := pictureIn(t, f)
	side := img.Bounds().Dx()
	for row, wants := range [][]color.RGBA{{white, viridis[2], white}, {viridis[0], white, viridis[4]}} {
		for column, want := range wants {
			if got := img.At((2*column+1)*side/6, (2*row+1)*side/4); got != want {
				t.Errorf("row %d from the top and column %d is %v, want %v", row, column, got, want)
			}
		}
	}
	if text := f.String(); !strings.Contains(text, "3 × 2 cells, with values from 10 to 30") {
		t.Errorf("the figure says %q", text)
	}
}

func TestHeatMapsOfOneValueOrNone(t *testing.T) {
	var one, none Chart
	one.Heat(1, 1, 5)
	none.Heat(1, 1, math.NaN())
	checkInside(t, Lines(one))
	if texts := textsOf(Lines(one)); !slices.Contains(texts, "5") {
		t.Errorf("the scale's one value is not among %q", texts)
	}
	if Lines(none).Err == nil {
		t.Error("a map without a value is no error")
	}
}
