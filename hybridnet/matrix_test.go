package hybridnet_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func TestMatrixIsKeyedByItsContent(t *testing.T) {
	f, seen := hn.Fitter{Store: t.TempDir()}, map[string]string{}
	classes, targets := blobs(50, 4, 2), curves(50)
	fresh := func(name string, src datasets.Source) {
		r := with(tiny(positive), func(r *hn.Run) { r.Data = src })
		m := must(f.Fit(t.Context(), r))(t)
		if m.FromStore || !must(f.Fit(t.Context(), r))(t).FromStore {
			t.Errorf("%s must train once, and not be taken for %s", name, seen[m.Key])
		}
		seen[m.Key] = name
	}
	fresh("classes", classes)
	fresh("targets", &targets)
	classes.X.(*mat.Dense).Set(49, 3, math.NaN())
	fresh("another value", classes)
	classes.Labels[0] = 1
	fresh("another label", classes)
	targets.Y.(*mat.Dense).Set(7, 1, 0)
	fresh("another target", targets)
	for _, scaling := range []datasets.Scaling{datasets.MinMax, datasets.Log, datasets.Unscaled} {
		fresh(string(scaling), datasets.Split{Source: classes, Scaling: scaling})
	}
}

func TestLoadedModelGoesOnWhenItsMatrixIsGivenAgain(t *testing.T) {
	for _, src := range []datasets.Matrix{blobs(50, 4, 2), curves(50)} {
		r := with(tiny(positive), func(r *hn.Run) { r.Data = datasets.Split{Source: src, Seed: 3, Scaling: datasets.Log} })
		want := fit(t, r.Then(positive))
		loaded := reloaded(t, want.Parent)
		if !mat.Equal(must(loaded.Predict(src.X))(t), must(want.Parent.Predict(src.X))(t)) {
			t.Error("the predictions differ")
		}
		next := with(tiny(positive), func(r *hn.Run) { r.From, r.Data = loaded, nil })
		_, err := hn.Fit(t.Context(), next)
		wantError(t, err, "datasets.Matrix again")
		for _, next.Data = range []datasets.Source{src, r.Data} {
			wantSame(t, fit(t, next), want)
		}
		next.From, next.Data = want.Parent, nil
		wantSame(t, fit(t, next), want)
	}
}

// copies is the layer y = x, which shows what preprocessing has done.
type copies struct{ stairs }

func (copies) Forward(y, x, _ []float64) { copy(y, x) }

func TestScalingsAreLearnedOnTheTrainingRows(t *testing.T) {
	src := blobs(50, 3, 2)
	src.X.(*mat.Dense).SetCol(2, make([]float64, 50))
	train := rowsOf(t, src).Train.X
	signedLog := func(x float64) float64 { return math.Copysign(math.Log1p(math.Abs(x)), x) }
	for scaling, formula := range map[datasets.Scaling]func(x float64, column []float64) float64{
		datasets.Standard: standardised,
		datasets.Unscaled: func(x float64, _ []float64) float64 { return x },
		datasets.MinMax: func(x float64, column []float64) float64 {
			return (x - slices.Min(column)) / cmp.Or(slices.Max(column)-slices.Min(column), 1)
		},
		datasets.Log: func(x float64, column []float64) float64 {
			logs := slices.Clone(column)
			for i := range logs {
				logs[i] = signedLog(logs[i])
			}
			return standardised(signedLog(x), logs)
		},
	} {
		check(t, hn.Register("copies", copies{}))
		m := reloaded(t,
			fit(t, with(tiny(hn.Custom{Function: copies{}}),
				func(r *hn.Run) { r.Data = datasets.Split{Source: src, Scaling: scaling} })))
		x, want := mat.NewDense(3, 3, []float64{0.5, -40, 3, 90, 0, 0, math.NaN(), math.NaN(), math.NaN()}), &mat.Dense{}
		want.Apply(func(_, j int, v float64) (mean float64) {
			column := mat.Col(nil, j, train)
			if !math.IsNaN(v) && j != 2 { // the last column is constant
				return formula(v, column)
			}
			for _, v := range column {
				mean += formula(v, column) / float64(len(column))
			}
			return mean
		}, x)
		wantValues(t, string(scaling), must(m.Features(0, x))(t), want.RawMatrix().Data, 1e-6)
	}
}

func standardised(x float64, column []float64) float64 {
	mean, deviation := stat.PopMeanStdDev(column, nil)
	return (x - mean) / cmp.Or(deviation, 1)
}
