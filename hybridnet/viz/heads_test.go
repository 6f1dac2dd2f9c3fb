package viz

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

// scatter is y = x with normal noise of deviation 0.5.
func scatter(rows int) datasets.Matrix {
	random, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, 1, nil), mat.NewDense(rows, 1, nil)
	for i := range rows {
		x.Set(i, 0, random.NormFloat64())
		y.Set(i, 0, x.At(i, 0)+0.5*random.NormFloat64())
	}
	return datasets.Matrix{X: x, Y: y}
}

func linearWith(src datasets.Source, head hybridnet.Head) hybridnet.Run {
	return hybridnet.Run{Data: src, Net: hybridnet.Net{}, Head: head, Trainer: hybridnet.Adam{Rate: 0.1}, Epochs: 10, Batch: 32}
}

func trained(t *testing.T, r hybridnet.Run) *hybridnet.Model {
	t.Helper()
	m, err := hybridnet.Fit(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in\n%s", word, text)
		}
	}
}

func TestCoverageAndWidthAreThoseOfTheNoise(t *testing.T) {
	m := solved(t, datasets.Split{Source: scatter(20_000), Test: 0.4, Validation: 0.5})
	all, err := coveragesOf(reloaded(t, m), testRows)
	if err != nil || len(all) != len(coverageLevels) {
		t.Fatal(all, err)
	}
	for _, c := range all {
		near(t, "the share", c.share, c.level, 0.03)
		near(t, "the width over the true one", c.width/distuv.UnitNormal.Quantile((1+c.level)/2), 1, 0.1)
	}
	checkSays(t, Calibration(m), "Level of the interval")
}

func TestTheBandIsTheIntervalAndTheQuantilesRise(t *testing.T) {
	m := trained(t, linearWith(scatter(1000), hybridnet.Quantiles{0.025, 0.5, 0.975}))
	lines := linesOf(t, m, 0, -1, 1)
	band, top := lines["95% interval"], lines["quantile"] // the last that is drawn
	if len(band.x) == 0 {
		t.Fatal("there is no band")
	}
	for i, x := range band.x {
		near(t, "the band's top", band.y[i]+band.spread[i], top.y[i], 1e-6)
		near(t, "the band's bottom", band.y[i]-band.spread[i], x-1.96*0.5, 0.3)
	}
}

func TestOnlyADeviationThatVariesHasAMap(t *testing.T) {
	varying, even := trained(t, linearWith(slope(), hybridnet.MeanVariance{})), solved(t, slope())
	if n := len(Fitted(even).Plots); n != 1 {
		t.Errorf("an even deviation makes %d plots", n)
	}
	checkSays(t, Fitted(varying), "Standard deviation")
}

func TestTablesOfHeads(t *testing.T) {
	src := scatter(200)
	plain, quantiles := trained(t, linearWith(src, nil)), trained(t, linearWith(src, hybridnet.Quantiles{0.1, 0.9}))
	contains(t, Summary(plain).String(), "MAE", "R²", "log-likelihood", "coverage")
	contains(t, Summary(quantiles).String(), "Quantiles on matrix", "Head: Quantiles{0.1, 0.9}", "coverage")
	lacks(t, Summary(quantiles).String(), "log-likelihood", "NaN")
	lacks(t, Results(plain, quantiles).String(), "loss")
	contains(t, Results(plain, plain).String(), "loss")
	checkSays(t, Curves(plain, quantiles), "Each head's own loss")
}

func TestEmptyPartsAreLeftOut(t *testing.T) {
	for _, src := range []datasets.Source{scatter(100), halves()} {
		whole := trained(t, linearWith(datasets.Split{Source: src, Test: datasets.None, Validation: datasets.None}, nil))
		whole.Run.Name = "whole"
		figures := []*Figure{Curves(whole), Importance(whole), Gram(whole, 0), Fitted(whole)}
		if whole.Classes != nil {
			figures[3] = Boundaries(whole)
		}
		var texts []string
		for _, f := range figures {
			checkSays(t, f, "training")
			texts = append(texts, textsOf(f)...)
		}
		summary := Summary(whole)
		texts = slices.Concat(texts, Results(whole).Header, slices.Concat(summary.Rows...))
		text := strings.ReplaceAll(strings.Join(texts, "\n"), "no test, no validation", "")
		lacks(t, text, "validation", "test", "NaN", "kept epoch")
		contains(t, summary.String(), "for want of validation rows")
		for _, f := range []*Figure{Calibration(whole), Predicted(whole), Confusion(whole), ROC(whole)} {
			if f.Err == nil {
				t.Errorf("with no test rows, got %s", f)
			}
		}
		contains(t, Calibration(whole).String(), "no test rows")
	}
}

func TestAGridWithoutValidationRowsShowsItsTestScores(t *testing.T) {
	src := datasets.Split{Source: scatter(100), Validation: datasets.None}
	r, err := study.Fitter{Store: t.TempDir()}.Fit(t.Context(), study.Grid{Run: func(t *study.Trial) hybridnet.Run {
		return linearWith(src, study.Choice[hybridnet.Head](t, "head", nil, hybridnet.MeanVariance{}))
	}})
	if err != nil {
		t.Fatal(err)
	}
	lacks(t, strings.Join(Means(r).Header, " "), "validation", "loss")
	contains(t, Means(r).String(), "RMSE", "MeanVariance")
	checkSays(t, Against(r, "head"), "Test RMSE")
	checkSays(t, Against(r, "head", study.Test(hybridnet.LogLikelihood)), "Test log-likelihood")
}

func TestAnExplodedScoreOfWhichMoreIsBetterLeavesThePlot(t *testing.T) {
	var c Chart
	for x, r2 := range []float64{0.9, 0.7, -1e6} {
		c.Add("", float64(x), r2)
	}
	c.limit(ceilings[hybridnet.R2](0))
	f := Lines(c)
	checkSays(t, f, underLabel)
	if y := f.Plots[0].Y; y.Min < 0.6 || y.Min > 0.7 || math.Abs(c.lines[1].y[0]-0.7) > 0 {
		t.Errorf("the axis starts at %v, and the mark is at %v", y.Min, c.lines[1].y)
	}
}
