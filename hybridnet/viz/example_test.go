package viz_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func fit(rate float64) *hybridnet.Model {
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data:    datasets.Titanic,
		Net:     hybridnet.Net{hybridnet.Dense{Units: 8}, hybridnet.RFF{Features: 32}},
		Trainer: hybridnet.RMSprop{Rate: rate},
		Epochs:  5,
	})
	if err != nil {
		log.Fatal(err)
	}
	return m
}

// stripes are 200 images of 4×4 pixels, whose stripes lie across or down. One label in three is wrong.
func stripes() datasets.Matrix {
	images := datasets.Matrix{Classes: []string{"across", "down"}, Image: datasets.Shape{Height: 4, Width: 4, Channels: 1}}
	for i := range 200 {
		pixels, label := make([]float64, 16), i%2
		for j := range pixels {
			pixels[j] = float64([]int{j / 4, j}[label] % 2 * (55 + i))
		}
		if i%3 == 0 {
			label = 1 - label
		}
		images.Rows, images.Labels = append(images.Rows, pixels), append(images.Labels, label)
	}
	return images
}

func save(f *viz.Figure, name string) error {
	dir, err := os.MkdirTemp("", "figures")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return f.Save(filepath.Join(dir, name))
}

func ExampleCurves() {
	f := viz.Curves(fit(0.01), fit(0.03))
	fmt.Println(f.Legend[0].Label, "and", f.Legend[1].Label)

	// For one column of a paper.
	f.Title, f.Plots, f.Width = "", f.Plots[1:], 3.4*vg.Inch
	f.Legend[0].Color = viz.Color(4)
	fmt.Println(save(f, "accuracy.pdf"))
	// Output:
	// rate 0.01 and rate 0.03
	// <nil>
}

func ExampleCurvesByTime() {
	f := viz.CurvesByTime(fit(0.01), fit(0.03))
	fmt.Println(f.Plots[0].X.Label.Text, save(f, "seconds.png"))
	// Output: Seconds <nil>
}

func ExampleBoundaries() {
	x, labels := mat.NewDense(400, 2, nil), make([]int, 400)
	for i := range labels {
		a, b := float64(i%20)-9.5, float64(i/20)-9.5
		x.SetRow(i, []float64{a, b})
		if math.Hypot(a, b) > 7 {
			labels[i] = 1
		}
	}
	m, err := hybridnet.Fit(context.Background(), hybridnet.Run{
		Data:    datasets.Matrix{Name: "a disc", X: x, Labels: labels, Classes: []string{"inside", "outside"}},
		Net:     hybridnet.Net{hybridnet.RFF{Features: 64}},
		Trainer: hybridnet.Ridge{},
	})
	if err != nil {
		log.Fatal(err)
	}
	f := viz.Boundaries(m)
	fmt.Println(f.Title, save(f, "disc.pdf"))
	// Output: RFF on a disc <nil>
}

func ExampleLines() {
	c := viz.Chart{X: "Features", Y: "Error", LogX: true, LogY: true}
	for _, n := range []float64{16, 64, 256} {
		c.Add("1/√D", n, 1/math.Sqrt(n))
		c.Add("1/D", n, 1/n)
	}
	fmt.Println(viz.Lines(c))
	// Output:
	// [figure]
	// Error against Features
	//              first            last
	// 1/√D    0.25 at 16   0.0625 at 256
	//  1/D  0.0625 at 16  0.00391 at 256
}

func ExampleConfusion() {
	f := viz.Confusion(fit(0.01))
	fmt.Println(f.Title, save(f, "confusion.svg"))
	// Output: Dense → RFF on Titanic <nil>
}

func ExampleImages() {
	fmt.Println(save(viz.Images(stripes()), "samples.png"))
	// Output: <nil>
}

func ExampleNewPlot() {
	p := viz.NewPlot()
	p.X.Label.Text, p.Y.Label.Text = "γ", "Validation accuracy"
	p.X.Scale = plot.LogScale{}
	points := plotter.XYs{{X: 0.01, Y: 0.91}, {X: 0.1, Y: 0.94}, {X: 1, Y: 0.88}}
	line := &viz.Series{Label: "RFF", LineStyle: draw.LineStyle{Color: viz.Color(0), Width: 1.4}}
	p.Add(&plotter.Line{XYs: points, LineStyle: line.LineStyle})

	f := &viz.Figure{Plots: []*plot.Plot{p}, Legend: []*viz.Series{line}}
	fmt.Println(save(f, "bandwidth.png"))
	// Output: <nil>
}

func ExampleResults() {
	for _, row := range viz.Results(fit(0.01), fit(0.03)).Rows {
		fmt.Println(row[0])
	}
	// Output:
	// rate 0.01
	// rate 0.03
	// majority baseline
}

func ExampleSummary() {
	layers := viz.Summary(fit(0.01)).More[0]
	fmt.Println(layers.Rows[0][:2])
	// Output: [0 Dense{Units: 8}]
}

func ExampleDescribe() {
	t := viz.Describe(datasets.Titanic)
	t.Notes = nil
	fmt.Println(t)
	// Output:
	// Titanic: 2,201 rows of 3 columns
	// survived  training  validation  test   share
	// no           1,073         268   149   67.7%
	// yes            512         128    71   32.3%
	// all          1,585         396   220  100.0%
	//
	// column  levels (training rows)
	// class   1st (241), 2nd (201), 3rd (490), crew (653)
	// age     adult (1,518), child (67)
	// sex     female (340), male (1,245)
}

func ExampleTable_LaTeX() {
	t := &viz.Table{Header: []string{"γ", "errors"}, Rows: [][]string{{"0.5", "6%"}}}
	fmt.Println(t.LaTeX())
	// Output:
	// \begingroup\footnotesize\setlength{\tabcolsep}{4pt}
	// \par\noindent\begin{tabular}{rr}
	// \toprule
	// $\gamma$ & errors \\
	// \midrule
	// 0.5 & 6\% \\
	// \bottomrule
	// \end{tabular}\par\medskip
	// \endgroup
}

func ExampleTable_Markdown() {
	t := &viz.Table{Header: []string{"map", "errors"}, Rows: [][]string{{"RFF", "6%"}}}
	fmt.Println(t.Markdown())
	// Output:
	// | map | errors |
	// |---|---:|
	// | RFF | 6% |
}

func ExampleTable_HTML() {
	t := &viz.Table{Header: []string{"class"}, Rows: [][]string{{"<5 years"}}}
	fmt.Println("names stay text:", strings.Contains(t.HTML(), "&lt;5 years"))
	// Output: names stay text: true
}

// Two figures on one canvas.
func ExampleFigure_Draw() {
	m, page := fit(0.01), vgsvg.New(24*vg.Centimeter, 8*vg.Centimeter)
	for i, f := range []*viz.Figure{viz.Confusion(m), viz.ROC(m)} {
		f.Draw(draw.Tiles{Rows: 1, Cols: 2}.At(draw.New(page), i, 0))
	}
	_, err := page.WriteTo(io.Discard)
	fmt.Println(err)
	// Output: <nil>
}

func ExampleColor() {
	fmt.Println(viz.Color(0) == viz.Color(1), viz.Color(0) == viz.Color(7))
	// Output: false true
}

func ExampleChart_Band() {
	c := viz.Chart{X: "x", Y: "y"}
	for x := 0.0; x <= 3; x += 0.125 {
		c.Add("fit", x, x*x)
		c.Band("fit", x, x*x-1, x*x+1)
	}
	c.Point("measured", 1, 1.2)
	c.Point("measured", 2, 3.5)
	fmt.Println(viz.Lines(c))
	// Output:
	// [figure]
	// y against x
	//                  first          last
	// fit             0 at 0        9 at 3
	// fit       -1 to 1 at 0  8 to 10 at 3
	// measured      1.2 at 1      3.5 at 2
}

func ExampleChart_Heat() {
	c := viz.Chart{Title: "exp(−γ r²)", X: "γ", Y: "r", LogX: true}
	for _, gamma := range []float64{0.01, 0.1, 1} {
		for _, r := range []float64{0, 1, 2} {
			c.Heat(gamma, r, math.Exp(-gamma*r*r))
		}
	}
	fmt.Println(viz.Lines(c))
	// Output:
	// [figure: exp(−γ r²)]
	// r against γ
	// 3 × 3 cells, with values from 0.0183 to 1.
}
