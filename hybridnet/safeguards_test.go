package hybridnet_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// plane has two normal inputs a and b, the target 3a − b, and the label a > 0.6.
func plane(rows int, seed uint64) (x, y *mat.Dense, labels []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	x, y, labels = mat.NewDense(rows, 2, nil), mat.NewDense(rows, 1, nil), make([]int, rows)
	for i := range rows {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		x.SetRow(i, []float64{a, b})
		y.Set(i, 0, 3*a-b)
		if a > 0.6 {
			labels[i] = 1
		}
	}
	return x, y, labels
}

// unruly draws its weights from the global source.
type unruly struct{}

func (unruly) Size(inputs int) (outputs, weights int) { return inputs, 1 }
func (unruly) Init(w []float64, _ *rand.Rand)         { w[0] = 1 + rand.Float64() }
func (unruly) Forward(y, x, w []float64)              { y[0] = w[0] * x[0] }

// intersection is for histograms, and insists.
type intersection struct{}

func (intersection) Eval(x, y []float64) (sum float64) {
	for i := range x {
		if min(x[i], y[i]) < 0 {
			panic("negative")
		}
		sum += min(x[i], y[i])
	}
	return sum
}

func TestProbesNeverCostAModel(t *testing.T) {
	check(t, hn.Register("unruly", unruly{}))
	check(t, hn.Register("intersection", intersection{}))
	f := hn.Fitter{Store: t.TempDir()}
	wantError(t, hn.Check(unruly{}, 2), "other results each time")
	r := with(small(hn.Custom{Function: unruly{}}), func(r *hn.Run) { r.Trainer = hn.Ridge{} })
	wantNote(t, must(f.Fit(t.Context(), r))(t), "other results each time")

	check(t, hn.Check(intersection{}, 2))
	r = small(hn.Nystrom{Kernel: intersection{}, Landmarks: 4})
	must(f.Fit(t.Context(), r))(t)
	if !must(f.Fit(t.Context(), r))(t).FromStore {
		t.Error("a kernel that refuses some probes was not stored")
	}
}

func TestASmallTableGetsEnoughSteps(t *testing.T) {
	x, y, _ := plane(150, 1)
	m := fit(t, hn.Run{
		Data: datasets.Matrix{X: x, Y: y}, Net: hn.Net{hn.Dense{Units: 32}, hn.RFF{Features: 512}}, Trainer: hn.RMSprop{},
	})
	if len(m.History) != 260 || !(m.Test.RMSE < m.Baseline.RMSE/5) {
		t.Errorf("after %d epochs the RMSE is %v, and the baseline's %v", len(m.History), m.Test.RMSE, m.Baseline.RMSE)
	}
}

func TestEvaluateScoresAHeldOutMatrixWhole(t *testing.T) {
	x, y, labels := plane(100, 1)
	other, truth, _ := plane(30, 2)
	m := fit(t, hn.Run{Data: datasets.Matrix{X: x, Y: y}, Net: hn.Net{}, Epochs: 2})
	var miss mat.Dense
	miss.Sub(must(m.Predict(other))(t), truth)
	p := must(m.Evaluate(t.Context(), datasets.Matrix{X: other, Y: truth}))(t)
	wantNear(t, "the RMSE", p.Score.RMSE, mat.Norm(&miss, 2)/math.Sqrt(30), 1e-9)
	if own := must(m.Evaluate(t.Context(), datasets.Matrix{X: x, Y: y}))(t); len(p.Rows) != 30 || len(own.Rows) != 10 {
		t.Errorf("%d held-out rows were scored, and %d of the model's own", len(p.Rows), len(own.Rows))
	}

	relabelled := reloaded(t, m).Then()
	relabelled.Data = datasets.Matrix{X: x, Labels: labels}
	_, err := relabelled.Resolve()
	wantError(t, err, "other labels")
}

func TestEvaluateTakesAMatrixWithoutNames(t *testing.T) {
	pixels := mat.NewDense(30, 4, nil)
	pixels.Apply(func(i, j int, _ float64) float64 { return float64(i * (j + 3) % 256) }, pixels)
	images := datasets.Matrix{
		X: pixels, Labels: slices.Repeat([]int{0, 1}, 15), Classes: []string{"a", "b", "c"},
		Image: datasets.Shape{Height: 2, Width: 2, Channels: 1},
	}
	for _, src := range []datasets.Source{
		datasets.Titanic, datasets.Split{Source: images, Test: 0.3}, datasets.Split{Source: curves(40), Test: 0.3},
	} {
		m, d := fit(t, hn.Run{Data: src, Net: hn.Net{}, Epochs: 2}), must(datasets.Load(t.Context(), src))(t)
		held := datasets.Matrix{X: d.Test.X, Labels: d.Test.Labels, Y: d.Test.Y}
		wantNear(t, "the loss", must(m.Evaluate(t.Context(), held))(t).Score.Loss, m.Test.Loss, 1e-6)
		if src == datasets.Titanic {
			held.Columns = []string{"class", "sex", "age"}
			_, err := m.Evaluate(t.Context(), held)
			wantError(t, err, `"class" has the categories`)
			held.Columns[0] = "deck"
			_, err = m.Evaluate(t.Context(), held)
			wantError(t, err, `input 1 is named "deck", and the model's "class"`)
		}
	}
}

func TestNotesNameLikelyMistakes(t *testing.T) {
	x, _, labels := plane(200, 1)
	ridge := hn.Run{Data: datasets.Matrix{X: x, Labels: labels}, Net: hn.Net{hn.RFF{Features: 8}}, Trainer: hn.Ridge{}}
	wantNote(t, fit(t, ridge.Then(hn.Dense{Units: 4})), "layer 1 is not trained")
	if notes := fit(t, ridge.Then(hn.RFF{Features: 8})).Notes; len(notes) > 0 {
		t.Errorf("a stage with nothing else to learn has the notes %q", notes)
	}
	ridge.Net = hn.Net{hn.RFF{Kernel: kernels.RBF{Scale: 400}}}
	wantNote(t, fit(t, ridge), "against the baseline's")
	for i := range labels {
		labels[i]++
	}
	wantNote(t, fit(t, ridge), "count from 0")
}

func TestStagesOfAModelAreThoseOfItsRun(t *testing.T) {
	r := hybrid()
	m := reloaded(t, fit(t, r))
	for i, pair := range [][2]hn.Run{
		{m.Then(hn.Dense{Units: 2}), r.Then(hn.Dense{Units: 2})}, {m.Retrain(0), r.Retrain(0)}, {m.Continue(2), r.Continue(2)},
	} {
		if fit(t, pair[0]).Key != fit(t, pair[1]).Key {
			t.Errorf("the keys of pair %d differ", i)
		}
	}
	_, err := (*hn.Model)(nil).Then().Resolve()
	wantError(t, err, "nil model")

	r.Trainer = hn.Ridge{}
	next := fit(t, r).Retrain()
	next.Trainer = hn.Adam{}
	next = must(next.Resolve())(t)
	if next.Epochs == 1 || next.Schedule != (hn.Cosine{}) {
		t.Errorf("after Ridge, Adam gets %d epochs and %T", next.Epochs, next.Schedule)
	}
}

func TestRidgeWithClassWeightsIsStillConfident(t *testing.T) {
	x, _, labels := plane(600, 1)
	m := fit(t, hn.Run{
		Data: datasets.Matrix{X: x, Labels: labels}, Net: hn.Net{}, Trainer: hn.Ridge{}, ClassWeights: map[string]float64{"1": 200},
	})
	if p := must(m.Predict(mat.NewDense(1, 2, []float64{2, 0})))(t).At(0, 1); p < 0.9 {
		t.Errorf("a clear case of the heavy class has the probability %v", p)
	}
}
