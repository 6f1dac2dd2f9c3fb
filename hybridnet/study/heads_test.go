package study

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// noisy is y = x with normal noise.
var noisy = func() datasets.Matrix {
	s, x, y := random.New(1, "noisy"), mat.NewDense(300, 1, nil), mat.NewDense(300, 1, nil)
	for i := range 300 {
		x.Set(i, 0, s.Normal())
		y.Set(i, 0, x.At(i, 0)+0.1*s.Normal())
	}
	return datasets.Matrix{X: x, Y: y}
}()

func headed(head hn.Head, rate float64) hn.Run {
	return hn.Run{Data: noisy, Net: hn.Net{}, Head: head, Trainer: hn.Adam{Rate: rate}, Epochs: 9, Batch: 16}
}

func amongHeads(heads ...hn.Head) func(*Trial) hn.Run {
	return func(t *Trial) hn.Run { return headed(Choice(t, "head", heads...), 0.05) }
}

func TestLossesOfDifferentHeadsAreNeverCompared(t *testing.T) {
	mixed := amongHeads(hn.MeanVariance{}, hn.Huber{})
	weighted := func(t *Trial) hn.Run {
		r, src := headed(hn.Huber{}, 0.05), noisy
		src.Weights = slices.Repeat([]float64{1, Choice(t, "weight", 2.0, 3)}, 150)
		r.Data = src
		return r
	}
	alike := func(t *Trial) hn.Run { return headed(hn.Huber{}, Choice(t, "rate", 0.01, 0.1)) }
	objectives := each([]func(*Trial) hn.Run{mixed, weighted, alike},
		func(run func(*Trial) hn.Run) hn.Metric { return asked(t, Grid{Run: run}).Objective })
	want(t, objectives, hn.RMSE, hn.RMSE, hn.Loss)
	_, err := Fitter{Store: t.TempDir()}.Look(Grid{Run: mixed, Objective: hn.Loss})
	wantError(t, err, "different losses")
}

func TestTheBestOfEachRegressionMetric(t *testing.T) {
	f := Fitter{Store: t.TempDir()}
	rates := func(t *Trial) hn.Run { return headed(hn.MeanVariance{}, Choice(t, "rate", 1e-6, 0.05)) }
	for _, objective := range []hn.Metric{hn.MAE, hn.R2, hn.LogLikelihood} {
		best := fitted(t, f, Grid{Run: rates, Objective: objective}).Best()
		want(t, []string{best.Label()}, "rate 0.05")
		if got := best.Mean(Test(objective)).Mean; got != best.Rows[0].Model.Test.Of(objective) {
			t.Errorf("the test %s is %v", objective, got)
		}
	}
}

func TestTheBestCoverageIsTheNearestToItsLevel(t *testing.T) {
	rates := func(t *Trial) hn.Run { return headed(hn.MeanVariance{}, Choice(t, "rate", 1e-6, 0.002, 0.01, 0.05)) }
	r := fitted(t, Fitter{Store: t.TempDir()}, Grid{Run: rates, Objective: hn.Coverage, Prune: Hopeless{Score: 0.949}})
	for _, row := range r.Rows {
		var sofar []float64
		for _, e := range row.Model.History[:3] {
			sofar = append(sofar, e.Validation.Coverage)
		}
		// No share of 54 rows is within 0.001 of the level, so all are pruned, at their nearest.
		nearest := slices.MinFunc(sofar, func(a, b float64) int { return cmp.Compare(math.Abs(a-0.95), math.Abs(b-0.95)) })
		if row.State != Pruned || row.Score != nearest {
			t.Errorf("a run with %v is %s, with %v", sofar, row.State, row.Score)
		}
	}
	for i, coverage := range []float64{1, 0.94, 0.8, 0.97} {
		r.Rows[i].State, r.Rows[i].Score = Done, coverage
	}
	want(t, []int{r.Best().Rows[0].Trial}, 2)
}

func TestAnObjectiveThatTheRunsLackIsRefused(t *testing.T) {
	unvalidated := func(t *Trial) hn.Run {
		r := headed(nil, t.Log("rate", 0.01, 0.1))
		r.Data = datasets.Split{Source: noisy, Validation: datasets.None}
		return r
	}
	for words, s := range map[string]Study{
		"coverage, which Huber has not":           Grid{Run: amongHeads(hn.Huber{}), Objective: hn.Coverage},
		"log-likelihood, which Quantiles has not": Grid{Run: amongHeads(hn.Quantiles{}), Objective: hn.LogLikelihood},
		"does not have":                           Grid{Run: rateGrid(0.1).Run, Objective: hn.MAE},
		"would prune every trial":                 Grid{Run: amongHeads(nil), Objective: hn.Coverage, Prune: Hopeless{}},
		"has no validation rows":                  Search{Run: unvalidated},
	} {
		_, err := Fitter{Store: t.TempDir()}.Look(s)
		wantError(t, err, words)
	}
}
