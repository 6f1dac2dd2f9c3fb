package viz

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/hybridnet-go/lab/datasets"
)

func record(f *Figure) []recorder.Action {
	var r recorder.Canvas
	w, h := f.Size()
	f.Draw(draw.NewCanvas(&r, w, h))
	return r.Actions
}

func textsOf(f *Figure) (texts []string) {
	for _, action := range record(f) {
		if s, ok := action.(*recorder.FillString); ok {
			texts = append(texts, s.String)
		}
	}
	return texts
}

// checkInside fails if a line or a piece of level text is off the page or at no number.
func checkInside(t *testing.T, f *Figure) {
	t.Helper()
	w, h := f.Size()
	check := func(what string, p vg.Point) {
		if inside := p.X >= 0 && p.X <= w && p.Y >= 0 && p.Y <= h; !inside {
			t.Errorf("%s at %v is outside the figure of %v by %v", what, p, w, h)
		}
	}
	rotated := false
	for _, action := range record(f) {
		switch a := action.(type) {
		case *recorder.Rotate:
			rotated = true
		case *recorder.Pop:
			rotated = false
		case *recorder.Stroke:
			for _, part := range a.Path {
				check("a line", part.Pos)
			}
		case *recorder.FillString:
			if !rotated {
				width, _, _ := lettering.Box(a.String, a.Font)
				check(a.String, a.Point)
				check(a.String, a.Point.Add(vg.Point{X: width}))
			}
		}
	}
}

func saved(t *testing.T, f *Figure, name string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := f.Save(path); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSavePNG(t *testing.T) {
	f := Curves(awkward()["one"]...)
	f.Width, f.Height = 4*vg.Inch, 2*vg.Inch
	file := saved(t, f, "f.PNG")
	img, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if size := img.Bounds().Size(); size.X != 1200 || size.Y != 600 {
		t.Errorf("got %v, want 1200 by 600", size)
	}
	if !bytes.Contains(file, []byte("pHYs\x00\x00\x2e\x23")) { // 11,811 to the metre
		t.Error("the file does not say that it has 300 dots an inch")
	}
}

func TestSaveSVG(t *testing.T) {
	file := saved(t, Curves(awkward()["wordy"]...), "f.svg")
	contains(t, string(file), "Nyström, γ = 0.5", "Arial")
	for d := xml.NewDecoder(bytes.NewReader(file)); ; {
		if _, err := d.Token(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

// gonum writes a PDF's text in a Western code page, so any font in the file means a garbled γ.
func TestPDFTextIsOutlines(t *testing.T) {
	p := NewPlot()
	p.X.Label.Text = "γ"
	own, err := p.WriterTo(200, 200, "pdf")
	if err != nil {
		t.Fatal(err)
	}
	var byGonum bytes.Buffer
	if _, err := own.WriteTo(&byGonum); err != nil {
		t.Fatal(err)
	}
	for _, file := range [][]byte{byGonum.Bytes(), saved(t, Curves(awkward()["wordy"]...), "f.pdf")} {
		if !bytes.HasPrefix(file, []byte("%PDF")) || bytes.Contains(file, []byte("/BaseFont")) {
			t.Error("want a PDF with no font in it")
		}
	}
}

func TestFailedSaveSaysWhyAndWritesNothing(t *testing.T) {
	zeroOnLog := NewPlot()
	zeroOnLog.Y.Scale = plot.LogScale{}
	zeroOnLog.Add(&plotter.Line{XYs: plotter.XYs{{X: 0, Y: 0}, {X: 1, Y: 1}}})
	for _, c := range []struct {
		figure     *Figure
		name, want string
	}{
		{Curves(awkward()["one"]...), "f.gif", ".png, .svg or .pdf"},
		{Curves(), "f.png", "no models"},
		{Curves(awkward()["one"][0], nil), "f.png", "number 2 of 2: the model is nil"},
		{Confusion(nil), "f.svg", "viz.Confusion: the model is nil"},
		{Confusion(awkward()["zero"][0]), "f.svg", "viz.Confusion"},
		{Images(nil), "f.pdf", "no source"},
		{Images(datasets.Titanic), "f.pdf", "Titanic is a table"},
		{&Figure{Plots: []*plot.Plot{zeroOnLog}}, "f.pdf", "log scale"},
		{&Figure{Width: 800 * vg.Inch}, "f.png", "too large"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		contains(t, fmt.Sprint(c.figure.Save(path)), c.want)
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s: a file was written", c.want)
		}
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		lo, hi     float64
		whole, log bool
		want       []string
	}{
		{lo: 0, hi: 25, whole: true, want: []string{"0", "5", "10", "15", "20", "25"}},
		{lo: 0, hi: 2, whole: true, want: []string{"0", "1", "2"}},
		{lo: 0.87, hi: 0.96, want: []string{"0.88", "0.90", "0.92", "0.94", "0.96"}},
		{lo: -0.3, hi: 0.3, want: []string{"−0.3", "−0.2", "−0.1", "0.0", "0.1", "0.2", "0.3"}},
		{lo: 0, hi: 4e7, want: []string{"0", "1e7", "2e7", "3e7", "4e7"}},
		{lo: 0.04, hi: 1, log: true, want: []string{"0.05", "0.1", "0.2", "0.5", "1"}},
		{lo: 1e-5, hi: 1, log: true, want: []string{"1e−5", "0.0001", "0.001", "0.01", "0.1", "1"}},
		{lo: 1, hi: 1},
	} {
		var axis plot.Axis
		if c.log {
			axis.Scale = plot.LogScale{}
		}
		var got []string
		for _, tick := range (ticks{&axis, c.whole}).Ticks(c.lo, c.hi) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v to %v: got %q, want %q", c.lo, c.hi, got, c.want)
		}
	}
}
