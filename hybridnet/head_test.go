package hybridnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

func init() {
	settings = append(settings, hn.Huber{}, hn.Quantiles{}, hn.MeanVariance{}, hn.LossFormula{Expr: "abs(z - y)"})
	changes["Run.Head"] = struct{ in, to any }{to: hn.LossFormula{Expr: "-sum(y*p)"}}
	changes["LossFormula.Expr"] = struct{ in, to any }{to: "pow(z - y, 4)"}
}

// drawn is a regression of one input, which is uniform between −1 and 1.
func drawn(rows int, target func(x float64, rng *rand.Rand) float64) datasets.Matrix {
	rng := rand.New(rand.NewPCG(1, uint64(rows)))
	x, y := mat.NewDense(rows, 1, nil), mat.NewDense(rows, 1, nil)
	for i := range rows {
		x.Set(i, 0, 2*rng.Float64()-1)
		y.Set(i, 0, target(x.At(i, 0), rng))
	}
	return datasets.Matrix{X: x, Y: y}
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func whole(src datasets.Source) datasets.Source {
	return datasets.Split{Source: src, Test: datasets.None, Validation: datasets.None}
}

// constant returns a run on every row that can learn only its outputs' biases.
func constant(head hn.Head, y ...float64) hn.Run {
	data := datasets.Matrix{X: mat.NewDense(len(y), 1, nil), Y: column(y...)}
	return hn.Run{Data: whole(data), Net: hn.Net{}, Head: head, Trainer: hn.Adam{Rate: 0.02}, Epochs: 500}
}

func TestEachHeadFindsItsOwnCentre(t *testing.T) {
	y := []float64{1, 2, 3, 4, 5, 6, 28}
	for _, c := range []struct {
		head hn.Head
		want float64
	}{
		{nil, 7},
		{hn.MeanVariance{}, 7},
		{hn.Huber{Delta: 6}, 4.5}, // where Σ(y − m) over the first six rows is −δ
		{hn.Huber{Delta: 1000}, 7},
		{hn.Quantiles{0.5}, 4},
		{hn.Quantiles{0.8}, 6},
		{hn.Quantiles{0.2, 0.5, 0.8}, 4},
		{hn.LossFormula{Expr: "abs(z - y)"}, 4},
		{hn.LossFormula{Expr: "pow(log(Z) - log(Y), 2)"}, stat.GeometricMean(y, nil)},
		{hn.LossFormula{Expr: "pow(z - y, 2) - 100"}, 7},
	} {
		got := must(fit(t, constant(c.head, y...)).Predict(column(0)))(t).At(0, 0)
		wantNear(t, fmt.Sprintf("%#v", c.head), got, c.want, 0.01)
	}
	m := fit(t, constant(hn.MeanVariance{}, y...))
	wantNear(t, "the deviation", must(m.Deviation(column(0)))(t).At(0, 0), stat.PopStdDev(y, nil), 0.01)
}

func TestALossFormulaTrainsAsItsBuiltInTwinDoes(t *testing.T) {
	regression := with(tiny(hn.Dense{Units: 5}), func(r *hn.Run) { r.Data = curves(200) })
	classes := with(tiny(hn.Dense{Units: 5}), func(r *hn.Run) { r.Data = blobs(200, 4, 1) })
	weighted := with(classes, func(r *hn.Run) { r.ClassWeights, r.Smoothing = map[string]float64{"1": 3}, 0.1 })
	spsa := with(regression, func(r *hn.Run) { r.Trainer = hn.SPSA{Plain: true, Rate: 0.01} })
	for _, c := range []struct {
		run  hn.Run
		text string
	}{{regression, "pow(z - y, 2)"}, {spsa, "(z - y)*(z - y)"}, {classes, "-sum(y*logp)"}, {weighted, "-sum(y*log(p))"}} {
		want := fit(t, c.run)
		c.run.Head = hn.LossFormula{Expr: c.text}
		got := reloaded(t, fit(t, c.run))
		for name, m := range tensors(t, want) {
			if !mat.EqualApprox(tensors(t, got)[name], m, 1e-3) {
				t.Errorf("under %s, %s differs", c.text, name)
			}
		}
		wantNear(t, c.text+": the test loss", got.Test.Loss, want.Test.Loss, 1e-4)
		wantNear(t, c.text+": the training loss", got.History[1].Train.Loss, want.History[1].Train.Loss, 1e-4)
		wantNear(t, c.text+": the baseline", got.Baseline.Loss, want.Baseline.Loss, 1e-6)
	}
}

// In fan the noise's deviation grows from 0.1 to 2.1, about a line far from the origin.
func fan(x float64, rng *rand.Rand) float64 { return 1000 + 3*x + (1.1+x)*rng.NormFloat64() }

func TestDistributionsFollowNoiseThatVaries(t *testing.T) {
	at := column(-0.7, 0, 0.7)
	for _, head := range []hn.Head{hn.MeanVariance{}, hn.Quantiles{}} {
		r := hn.Run{Data: drawn(4000, fan), Net: hn.Net{hn.Dense{Units: 16, Activation: hn.Tanh}}, Head: head}
		r.Trainer, r.Epochs = hn.Adam{Rate: 0.02}, 40
		m := reloaded(t, fit(t, r))
		m.Run.Data = r.Data // which a file does not hold
		means, deviations := must(m.Predict(at))(t), must(m.Deviation(at))(t)
		low, high, err := m.Interval(at, 0.8)
		check(t, err)
		for i, x := range at.RawMatrix().Data {
			what, deviation := fmt.Sprintf("%T at %v: the ", head, x), 1.1+x
			wantNear(t, what+"mean", means.At(i, 0), 1000+3*x, 0.15*deviation)
			wantNear(t, what+"deviation", deviations.At(i, 0), deviation, 0.15*deviation)
			wantNear(t, what+"low end", low.At(i, 0), 1000+3*x-1.2816*deviation, 0.25*deviation)
			wantNear(t, what+"high end", high.At(i, 0), 1000+3*x+1.2816*deviation, 0.25*deviation)
		}
		wantNear(t, "the coverage", m.Test.Coverage, 0.95, 0.03)
		wantScoresOfItsRows(t, m)
	}
}

// wantScoresOfItsRows works out the test rows' scores from what the model's methods give for them.
func wantScoresOfItsRows(t *testing.T, m *hn.Model) {
	t.Helper()
	test := rowsOf(t, m.Run.Data).Test
	means, deviations := must(m.Predict(test.X))(t), must(m.Deviation(test.X))(t)
	low, high, err := m.Interval(test.X, 0.95)
	check(t, err)
	rows, targets := test.Y.Dims()
	var want hn.Score
	for i := range rows {
		for j := range targets {
			y, e, s := test.Y.At(i, j), test.Y.At(i, j)-means.At(i, j), deviations.At(i, j)
			want.MAE += math.Abs(e) / float64(rows*targets)
			want.LogLikelihood += math.Log(math.Exp(-e*e/(2*s*s))/(s*math.Sqrt(2*math.Pi))) / float64(rows)
			if low.At(i, j) <= y && y <= high.At(i, j) {
				want.Coverage += 1 / float64(rows*targets)
			}
		}
	}
	for j := range targets {
		want.R2 += stat.RSquaredFrom(mat.Col(nil, j, means), mat.Col(nil, j, test.Y), nil) / float64(targets)
	}
	evaluated := must(m.Evaluate(t.Context(), m.Run.Data))(t)
	for _, metric := range []hn.Metric{hn.MAE, hn.R2, hn.LogLikelihood, hn.Coverage} {
		if _, quantiles := m.Run.Head.(hn.Quantiles); quantiles && metric == hn.LogLikelihood {
			continue
		}
		wantNear(t, string(metric), m.Test.Of(metric), want.Of(metric), 1e-5)
		wantNear(t, "the evaluated "+string(metric), evaluated.Score.Of(metric), want.Of(metric), 1e-5)
	}
	_, stored, err := m.Predictions()
	check(t, err)
	if !mat.EqualApprox(must(stored.Quantile(0.975))(t), high, 1e-5) {
		t.Error("the stored predictions have other intervals")
	}
}

// A tenth of the rows lie far from the others, which have little noise.
// A net learns the noise of so few rows, and its own intervals would be far too narrow for new ones.
func TestLearnedIntervalsHoldOnNewRows(t *testing.T) {
	const rows, inputs = 4000, 10
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.NewDense(rows, inputs, nil), mat.NewDense(rows, 1, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	y.Apply(func(i, _ int, _ float64) float64 {
		return math.Sin(2*x.At(i, 0)) + x.At(i, 1)*x.At(i, 2) + 0.2*rng.NormFloat64()
	}, y)
	for _, head := range []hn.Head{hn.MeanVariance{}, hn.Quantiles{}} {
		m := reloaded(t, fit(t, hn.Run{
			Data: datasets.Split{Source: datasets.Matrix{X: x, Y: y}, Test: 0.7, Validation: 0.6}, Head: head,
			Net: hn.Net{hn.Dense{Units: 64, Activation: hn.ReLU}}, Trainer: hn.Adam{Rate: 0.02}, Epochs: 200,
		}))
		if learned := m.History[m.Best].Validation.Coverage; learned > 0.92 {
			t.Errorf("%T has learned intervals that cover %.3f, and so tests nothing", head, learned)
		}
		// These are three standard errors, of the 720 rows that set the intervals and the 2,800 that test them.
		wantNear(t, fmt.Sprintf("the test coverage of %T", head), m.Test.Coverage, 0.95, 0.027)
		wantNear(t, fmt.Sprintf("the validation coverage of %T", head), m.Validation.Coverage, 0.95, 0.015)
	}
}

func TestMeanVarianceDoesNotGiveUpOnHardRows(t *testing.T) {
	data := drawn(2000, func(x float64, rng *rand.Rand) float64 {
		return math.Sin(3*x) + 10*math.Exp(-200*x*x) + 0.01*rng.NormFloat64()
	})
	r := hn.Run{
		Data: data, Net: hn.Net{hn.Dense{Units: 32, Activation: hn.Tanh}, hn.Dense{Units: 32, Activation: hn.Tanh}},
		Head: hn.MeanVariance{}, Trainer: hn.Adam{Rate: 0.02}, Epochs: 100,
	}
	wantNear(t, "the peak", must(fit(t, r).Predict(column(0)))(t).At(0, 0), 10, 1)
}

func TestHuberIsNotMovedByLargeOutliers(t *testing.T) {
	data := drawn(400, func(x float64, rng *rand.Rand) float64 {
		if rng.IntN(12) == 0 {
			return 100 + 200*rng.Float64()
		}
		return math.Sin(6*x) + 0.1*rng.NormFloat64()
	})
	m := fit(t, hn.Run{Data: data, Net: hn.Net{hn.RFF{Features: 64}}, Head: hn.Huber{}, Batch: 64})
	for _, x := range []float64{-0.8, -0.3, 0, 0.25, 0.7} {
		wantNear(t, fmt.Sprint("the prediction at ", x), must(m.Predict(column(x)))(t).At(0, 0), math.Sin(6*x), 0.15)
	}
}

func TestQuantilesNeverCross(t *testing.T) {
	r := hn.Run{Data: curves(80), Net: hn.Net{hn.Dense{Units: 8}}, Head: hn.Quantiles{0.51, 0.49, 0.5, 0.9}, Epochs: 5}
	r.Trainer = hn.Adam{Rate: 0.3}
	m := fit(t, r)
	var far mat.Dense
	far.Scale(5, normals(200, 4))
	var below *mat.Dense
	for _, p := range []float64{0.001, 0.3, 0.49, 0.495, 0.5, 0.51, 0.7, 0.9, 0.99} {
		q := must(m.Quantile(&far, p))(t)
		if below != nil {
			below.Sub(q, below)
			if !(mat.Min(below) >= 0) {
				t.Errorf("the quantile at %v is %v under the one before", p, -mat.Min(below))
			}
		}
		below = q
	}
}

func TestConformalIntervals(t *testing.T) {
	skewed := func(x float64, rng *rand.Rand) float64 { return x + rng.ExpFloat64() }
	m := fit(t, hn.Run{Data: datasets.Split{Source: drawn(6000, skewed), Test: 0.5, Validation: 0.5}, Net: hn.Net{}})
	wantNear(t, "the coverage", m.Test.Coverage, 0.95, 0.02)
	wantScoresOfItsRows(t, m)
	wantScoresOfItsRows(t, fit(t, hn.Run{Data: curves(300), Net: hn.Net{}}))
	if !math.IsNaN(m.Validation.Coverage) {
		t.Errorf("the rows that set the intervals' width have the coverage %v", m.Validation.Coverage)
	}

	_, _, err := m.Interval(column(0), 95)
	wantError(t, err, "level is 95")
	_, _, err = fit(t, constant(nil, 1, 2, 3)).Interval(column(0), 0.9)
	wantError(t, err, "no validation")
	classifier := fit(t, tiny())
	_, err = classifier.Deviation(normals(1, 4))
	wantError(t, err, "classifier")
	if s := classifier.Test; s.RMSE != 0 || !math.IsNaN(s.MAE) || !math.IsNaN(s.R2) || !math.IsNaN(s.Coverage) {
		t.Errorf("a classifier's scores are %+v", s)
	}
}

func TestAStageWithAnotherHeadGetsANewOutputLayer(t *testing.T) {
	first := with(tiny(hn.Dense{Units: 5}), func(r *hn.Run) { r.Data = curves(100) })
	for _, c := range []struct {
		head         hn.Head
		stage, width int
	}{{hn.Huber{}, 1, 2}, {hn.MeanVariance{}, 2, 4}, {hn.Quantiles{0.1, 0.9}, 2, 4}} {
		r := first.Retrain(hn.Output)
		r.Head = c.head
		m := reloaded(t, fit(t, r))
		if output := m.Layers[1]; output.Stage != c.stage || output.Outputs != c.width || !m.Layers[0].Frozen {
			t.Errorf("under %T the layers are %+v", c.head, m.Layers)
		}
		if output := fit(t, r.Continue(1)).Layers[1]; output.Stage != c.stage {
			t.Errorf("under %T, Continue has the output layer of stage %d", c.head, output.Stage)
		}
	}
}

func TestHeadsThatAreRefused(t *testing.T) {
	regression := hn.Run{Data: curves(50), Net: hn.Net{}, Epochs: 1}
	for words, edit := range map[string]func(*hn.Run){
		"has classes":        func(r *hn.Run) { r.Data, r.Head = blobs(50, 4, 1), hn.Huber{} },
		"level is 95":        func(r *hn.Run) { r.Head = hn.Quantiles{5.0 / 100, 95} },
		"character 8":        func(r *hn.Run) { r.Head = hn.LossFormula{Expr: "(z - y)^2"} },
		"logp is not known":  func(r *hn.Run) { r.Head = hn.LossFormula{Expr: "-y*logp"} },
		"where training":     func(r *hn.Run) { r.Head = hn.LossFormula{Expr: "sqrt(z - y)"} },
		"least squares":      func(r *hn.Run) { r.Head, r.Trainer = hn.Huber{}, hn.Ridge{} },
		"always cover":       func(r *hn.Run) { r.Watch = hn.Coverage },
		"Quantiles has not":  func(r *hn.Run) { r.Head, r.Watch = hn.Quantiles{}, hn.LogLikelihood },
		"erase the weights ": func(r *hn.Run) { r.Trainer = hn.Adam{Rate: 0.1, WeightDecay: 10} },
	} {
		_, err := hn.Fit(t.Context(), with(regression, edit))
		wantError(t, err, words)
	}
}

func TestAWeightCountsAsCopiesOfItsRow(t *testing.T) {
	const rows = 30
	for name, data := range map[string]datasets.Matrix{"values": curves(rows), "classes": blobs(rows, 4, 1)} {
		var copies []int
		data.Weights = make([]float64, rows)
		for i := range rows {
			data.Weights[i] = float64(i % 4)
			copies = append(copies, slices.Repeat([]int{i}, i%4)...)
		}
		copied := datasets.Matrix{X: pickRows(data.X, copies), Targets: data.Targets}
		for _, i := range copies {
			if data.Labels != nil {
				copied.Labels = append(copied.Labels, data.Labels[i])
			}
		}
		if data.Labels == nil {
			copied.Y = pickRows(data.Y, copies)
		}
		// A linear model at its least loss does not depend on the scaling, which counts every row once.
		trainers := []hn.Trainer{hn.Adam{Rate: 0.1}}
		if data.Labels == nil {
			trainers = append(trainers, hn.Ridge{Alpha: 1e-6}, hn.SPSA{Rate: 0.1})
		}
		for _, trainer := range trainers {
			predict := func(src datasets.Source) *mat.Dense {
				src = datasets.Split{Source: whole(src), Scaling: datasets.Standard}
				r := hn.Run{Data: src, Net: hn.Net{}, Trainer: trainer, Epochs: 1000}
				if data.Labels != nil {
					r.Smoothing = 0.2 // so that the least loss is at finite weights
				}
				return must(fit(t, r).Predict(data.X))(t)
			}
			got, want := predict(data), predict(copied)
			var gap mat.Dense
			gap.Sub(got, want)
			spread := stat.StdDev(mat.Col(nil, 0, want), nil)
			wantNear(t, fmt.Sprintf("%s under %T: the largest gap", name, trainer), mat.Norm(&gap, math.Inf(1)), 0, 0.02*spread)
		}
	}
}

func pickRows(m mat.Matrix, rows []int) *mat.Dense {
	_, cols := m.Dims()
	picked := mat.NewDense(len(rows), cols, nil)
	for i, row := range rows {
		picked.SetRow(i, mat.Row(nil, row, m))
	}
	return picked
}

func TestRowsOfNoWeightChooseNothing(t *testing.T) {
	data := drawn(600, func(x float64, _ *rand.Rand) float64 { return math.Sin(4 * x) })
	y := data.Y.(*mat.Dense)
	data.Weights = make([]float64, 600)
	for i := range data.Weights {
		data.Weights[i] = float64(i % 2)
		y.Set(i, 0, y.At(i, 0)*(2*data.Weights[i]-1)) // so that unweighted rows would favour the untrained net
	}
	m := fit(t, hn.Run{Data: data, Net: hn.Net{hn.RFF{Features: 64}}})
	wantNear(t, "the prediction", must(m.Predict(column(0.4)))(t).At(0, 0), math.Sin(1.6), 0.02)
}

func TestEmptyAndSmallValidationParts(t *testing.T) {
	wave := drawn(300, func(x float64, _ *rand.Rand) float64 { return math.Sin(9 * x) })
	for _, split := range []datasets.Split{
		{Source: wave, Test: datasets.None, Validation: datasets.None},
		{Source: wave, Validation: datasets.None},
		{Source: wave, Test: datasets.None, Validation: 0.02},
	} {
		m := reloaded(t, fit(t, hn.Run{Data: split, Net: hn.Net{hn.RFF{Features: 64}}, Patience: 1}))
		if m.Best != m.Run.Epochs-1 || m.Stop != hn.Completed {
			t.Errorf("%v: epoch %d of %d was kept (%s)", split, m.Best+1, m.Run.Epochs, m.Stop)
		}
		wantNear(t, "the prediction", must(m.Predict(column(0.2)))(t).At(0, 0), math.Sin(1.8), 0.05)
		validation, test, err := m.Predictions()
		check(t, err)
		for part, p := range map[float64]*hn.Predictions{split.Validation: validation, split.Test: test} {
			if none := part == datasets.None; p.Values.IsEmpty() != none || math.IsNaN(p.Score.RMSE) != none {
				t.Errorf("%v: a part has %d rows and the scores %+v", split, len(p.Rows), p.Score)
			}
		}
	}
	for _, r := range []hn.Run{{Trainer: hn.Ridge{}}, {}, {Head: hn.LossFormula{Expr: "-sum(y*logp)"}}} {
		r.Data, r.Net = whole(datasets.Matrix{X: column(-1, 1), Labels: []int{0, 1}}), hn.Net{}
		m := fit(t, r)
		if p := must(m.Predict(column(1)))(t).At(0, 1); !(p > 0.5) || !math.IsNaN(m.Test.Accuracy) {
			t.Errorf("on two rows, %+v gives the probability %v and the scores %+v", r.Trainer, p, m.Test)
		}
		_, err := m.Evaluate(t.Context(), r.Data)
		wantError(t, err, "no test rows")
	}
}

// With a gradient that keeps its sign and size, Adam moves a weight by its rate at each step.
func TestDecoupledWeightDecay(t *testing.T) {
	const rate, decay, steps = 0.001, 50.0, 30
	r := hn.Run{
		Data: whole(datasets.Matrix{X: column(-1, 1), Y: column(-1, 1)}), Net: hn.Net{},
		Head: hn.LossFormula{Expr: "-z*y - z"}, Trainer: hn.Adam{Rate: rate, WeightDecay: decay},
		Schedule: hn.Constant{}, Epochs: steps,
	}
	m := fit(t, r)
	wantNear(t, "the weight", must(m.Tensor(0, "weights"))(t).At(0, 0), (1-math.Pow(1-rate*decay, steps))/decay, 1e-6)
	wantNear(t, "the bias", must(m.Tensor(0, "bias"))(t).At(0, 0), rate*steps, 1e-6)
}
