package viz

import (
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
)

// ramp is 2x + 1 and −x, for x from 0 to 1, with a zigzag of 0.1 on the first.
func ramp(rows int) datasets.Matrix {
	x, y := mat.NewDense(rows, 1, floats.Span(make([]float64, rows), 0, 1)), mat.NewDense(rows, 2, nil)
	for i := range rows {
		y.SetRow(i, []float64{2*x.At(i, 0) + 1 + 0.1*math.Cos(math.Pi*float64(i)), -x.At(i, 0)})
	}
	return datasets.Matrix{X: x, Y: y, Columns: []string{"dose"}, Targets: []string{"up", "down"}}
}

// linesOf returns what Fitted draws of a model's target between two inputs, by the legend's labels.
func linesOf(t *testing.T, m *hybridnet.Model, target int, low, high float64) map[string]line {
	t.Helper()
	d, err := dataOf(m)
	if err != nil {
		t.Fatal(err)
	}
	one := fit{model: m, data: d, target: target}
	c, err := newFitCurve(one, stylesFor([]fit{one}))
	if err != nil {
		t.Fatal(err)
	}
	lines, err := c.between(low, high)
	if err != nil {
		t.Fatal(err)
	}
	byLabel := map[string]line{}
	for _, l := range lines {
		byLabel[l.series.Label] = l.line
	}
	for _, s := range c.rows {
		l := byLabel[s.series.Label]
		l.add(s.x, s.y, math.NaN())
		byLabel[s.series.Label] = l
	}
	return byLabel
}

func TestFittedDrawsEachTargetsOwnCurveAndRows(t *testing.T) {
	m := solved(t, ramp(200))
	for target, truth := range []func(float64) float64{
		func(x float64) float64 { return 2*x + 1 }, func(x float64) float64 { return -x },
	} {
		lines := linesOf(t, m, target, -0.5, 1.5)
		for label, tolerance := range map[string]float64{"prediction": 0.1, "training row": 0.101, "test row": 0.101} {
			l := lines[label]
			if len(l.x) == 0 {
				t.Fatalf("there is no %s", label)
			}
			for i, x := range l.x {
				near(t, label, l.y[i], truth(x), tolerance)
			}
		}
		if n := len(lines["training row"].x) + len(lines["validation row"].x) + len(lines["test row"].x); n != 200 {
			t.Errorf("%d of 200 rows are drawn", n)
		}
	}
	for _, want := range []string{"dose", "up", "down", "prediction", "validation row"} {
		checkSays(t, Fitted(m), want)
	}
}

func TestFittedSizesRowsByTheirWeights(t *testing.T) {
	src := ramp(4)
	src.Weights = []float64{1, 4, 1, 2}
	d, err := datasets.Load(t.Context(), datasets.Split{Source: src, Test: datasets.None, Validation: datasets.None})
	if err != nil {
		t.Fatal(err)
	}
	var scales []float64
	for _, s := range specks(d.Train, nil, true, func(int) float64 { return 0 }) {
		scales = append(scales, s.scale)
	}
	if want := []float64{math.Sqrt(0.5), math.Sqrt2, math.Sqrt(0.5), 1}; !floats.EqualApprox(scales, want, 1e-12) {
		t.Errorf("the radii are %v, want %v", scales, want)
	}
	// (Σw)²/Σw² is 64/22.
	contains(t, sourceTable("rows", d).String(), "weights from 1 to 4", "as much as 3 rows")
}

func TestASurfaceHasThePredictionAtEachPlace(t *testing.T) {
	m := solved(t, slope())
	d, err := dataOf(m)
	if err != nil {
		t.Fatal(err)
	}
	s, err := surfaceOf(fit{model: m, data: d})
	if err != nil {
		t.Fatal(err)
	}
	for i, mean := range s.means {
		near(t, "the mean", mean, 2*s.grid.At(i, 1), 0.05)
	}
	for _, want := range []string{"east", "north", "Predicted y0"} {
		checkSays(t, Fitted(m), want)
	}
}

func TestFittedRefuses(t *testing.T) {
	wide := datasets.Matrix{X: mat.NewDense(50, 3, floats.Span(make([]float64, 150), 0, 1)), Y: ramp(50).Y}
	one := solved(t, ramp(50))
	for want, models := range map[string][]*hybridnet.Model{
		"nil":                {nil},
		"no epoch":           awkward()["no epoch"],
		"viz.Boundaries":     {solved(t, halves())},
		"one or two numbers": {solved(t, wide)},
		"draw them apart":    {one, solved(t, slope())},
		"Matrix":             {reloaded(t, one)},
	} {
		err := Fitted(models...).Err
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestOutliersLeaveThePlotButAPeakThatIsFittedStays(t *testing.T) {
	outlying, peaked := scatter(200), scatter(200)
	outlying.Y.(*mat.Dense).Set(7, 0, 300)
	f := Fitted(solved(t, outlying))
	checkSays(t, f, "row beyond the axis")
	if top := f.Plots[0].Y.Max; top > 20 {
		t.Errorf("the axis reaches %v", top)
	}
	peaked.X.(*mat.Dense).Set(7, 0, 300)
	peaked.Y.(*mat.Dense).Set(7, 0, 300)
	f = Fitted(solved(t, datasets.Split{Source: peaked, Test: datasets.None, Validation: datasets.None}))
	lacks(t, strings.Join(textsOf(f), "\n"), "row beyond the axis")
}

func TestDatesAreMarkedAtRoundOnes(t *testing.T) {
	from := time.Date(2019, 11, 17, 9, 41, 7, 0, time.UTC)
	for length, want := range map[time.Duration]string{
		12 * 365 * 24 * time.Hour: "2020, 2025, 2030",
		200 * 24 * time.Hour:      "2020-01, 2020-03, 2020-05",
		3 * 24 * time.Hour:        "2019-11-18, 2019-11-19, 2019-11-20",
		time.Hour:                 "Nov 17 09:45, Nov 17 10:00, Nov 17 10:15, Nov 17 10:30",
		10 * time.Second:          "09:41:10, 09:41:15",
	} {
		var labels []string
		for _, mark := range (dateTicks{}).Ticks(float64(from.Unix()), float64(from.Add(length).Unix())) {
			labels = append(labels, mark.Label)
		}
		if got := strings.Join(labels, ", "); got != want {
			t.Errorf("over %v got %s, want %s", length, got, want)
		}
	}
}

func TestFittedDrawsAProcessWithItsSamples(t *testing.T) {
	m := trained(t, hybridnet.Run{Data: ramp(60), Head: hybridnet.GP{}})
	lines := linesOf(t, m, 0, 0, 1)
	sample, mean := lines["sample of the function"], lines["prediction"]
	if len(sample.x) != curvePoints || floats.Equal(sample.y, mean.y) {
		t.Fatalf("a sample has %d points, or is the mean", len(sample.x))
	}
	for i, x := range sample.x {
		near(t, "a sample", sample.y[i], 2*x+1, 0.15)
	}
	summary := Summary(m).String()
	contains(t, summary, "GP{}, the output", "solved whole", "log evidence")
	if strings.Contains(summary, "Epochs") {
		t.Errorf("a process has no epochs:\n%s", summary)
	}
}
