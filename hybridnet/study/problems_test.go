package study

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// line is a regression on some of the clouds' inputs, whose target is the first of all of them, times a scale.
func line(scale float64, from, to int) datasets.Matrix {
	x := mat.DenseCopyOf(clouds.X)
	var y mat.Dense
	y.Scale(scale, x.Slice(0, 300, 0, 1))
	return datasets.Matrix{X: x.Slice(0, 300, from, to), Y: &y}
}

func onScales(t *Trial) hn.Run {
	r := runAt(Choice(t, "rate", 1e-6, 0.1))
	r.Net, r.Data = hn.Net{}, line(Choice(t, "scale", 1., 1000), 0, 3)
	return r
}

func TestScoresOnDifferentDataAreNotCompared(t *testing.T) {
	f := Fitter{Store: t.TempDir()}
	r := fitted(t, f, Grid{Run: onScales})
	wantError(t, r.Best().Err, `cannot be compared; choose within each of By("scale")`)
	want(t, each(r.By("scale"), func(r *Results) string { return r.Best().Label("rate") }), "rate 0.1", "rate 0.1")

	fast := r.Where("rate", 0.1).By("scale")
	_, err := Difference(fast[0], fast[1], Test(hn.RMSE))
	wantError(t, err, "cannot be compared")
	epochs, err := Difference(fast[0], fast[1], Epochs)
	if err != nil || epochs.Mean != 0 {
		t.Errorf("the epochs differ by %v: %v", epochs, err)
	}

	// The large targets' best trial is worse than either of the small ones'.
	pruned := fitted(t, f, Grid{Run: onScales, Prune: Halving{Factor: 2, Rungs: 1}})
	for _, group := range pruned.By("scale") {
		want(t, states(group), Pruned, Done)
	}

	_, err = f.Fit(t.Context(), Search{Run: onScales, Trials: 10})
	wantError(t, err, "make a Search for each")
	wantError(t, fitted(t, f, Search{Run: onScales, Trials: 10, Random: true}).Best().Err, "cannot be compared")
}

func TestInputsAndScalingsForOneTargetAreCompared(t *testing.T) {
	r := fitted(t, Fitter{Store: t.TempDir()}, Grid{Run: func(t *Trial) hn.Run {
		rows := line(1, Choice(t, "first input", 1, 0), 3)
		return hn.Run{
			Data: datasets.Split{Source: rows, Scaling: Choice(t, "scaling", datasets.MinMax, datasets.Standard)}, Net: hn.Net{},
			Trainer: hn.Ridge{},
		}
	}})
	best := r.Best()
	if best.Err != nil || best.Label("first input") != "first input 0" || math.IsNaN(best.Rows[0].Score) {
		t.Errorf("the best is %q: %v", best.Label(), best.Err)
	}
}
