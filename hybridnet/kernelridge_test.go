package hybridnet_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func init() {
	settings = append(settings, hn.KernelRidge{})
	changes["KernelRidge.Kernel"] = struct{ in, to any }{to: kernels.RBF{}}
	changes["KernelRidge.Learn"] = struct{ in, to any }{to: kernels.FullMatrix}
}

func TestKernelRidgeAgreesWithScikitLearn(t *testing.T) {
	var fixture struct {
		X, Y, Weights, New []float64
		Predictions        map[string][]float64
	}
	readJSON(t, "testdata/kernelridge.json", &fixture)
	rows := datasets.Matrix{X: mat.NewDense(40, 3, fixture.X), Y: mat.NewDense(40, 2, fixture.Y), Weights: fixture.Weights}
	data := datasets.Split{Source: whole(rows), Scaling: datasets.Unscaled}
	for name, head := range map[string]hn.KernelRidge{
		"rbf":           {Kernel: kernels.RBF{Gamma: 0.3}, Alpha: 0.5},
		"interpolating": {Kernel: kernels.RBF{Gamma: 0.3}, Alpha: 1e-8},
		"laplacian":     {Kernel: kernels.Laplacian{Gamma: 0.2}, Alpha: 0.05},
		"linear":        {Kernel: kernels.Linear{}, Alpha: 0.001},
		"polynomial":    {Kernel: kernels.Polynomial{Gamma: 0.5, Degree: 2, Offset: 1}, Alpha: 1},
	} {
		m := reloaded(t, fit(t, hn.Run{Data: data, Head: head}))
		got := must(m.Predict(mat.NewDense(5, 3, fixture.New)))(t).RawMatrix().Data
		for i, value := range got {
			wantNear(t, name, value, fixture.Predictions[name][i], 2e-4)
		}
	}
}

// ridged is a function of x₀ + x₁ alone, among six inputs, with noise of 0.05.
func ridged(rows int) datasets.Matrix {
	return drawnRegression(rows, func(r *rand.Rand) []float64 {
		row := make([]float64, 7)
		for j := range 6 {
			row[j] = 4*r.Float64() - 2
		}
		row[6] = math.Sin(1.5*(row[0]+row[1])) + 0.05*r.NormFloat64()
		return row
	})
}

func TestKernelRidgeLearnsWhichDirectionsMatter(t *testing.T) {
	learning := func(how kernels.Learning) (*hn.Model, *mat.Dense) {
		m := reloaded(t, fit(t, hn.Run{Data: ridged(300), Head: hn.KernelRidge{Learn: how}}))
		metric, _ := m.Tensor(hn.Output, "metric")
		return m, metric
	}
	plain, none := learning("")
	perInput, diagonal := learning(kernels.PerInput)
	full, metric := learning(kernels.FullMatrix)
	if !(full.Test.RMSE < 0.08 && perInput.Test.RMSE < 0.15 && plain.Test.RMSE > 0.3) || none != nil {
		t.Errorf("the RMSEs are %.3f, %.3f and %.3f", full.Test.RMSE, perInput.Test.RMSE, plain.Test.RMSE)
	}
	weights := diagonal.RawRowView(0)
	if !(min(weights[0], weights[1]) > 100*slices.Max(weights[2:])) {
		t.Errorf("the inputs' weights are %.3g", weights)
	}
	if !(metric.At(0, 1) > 0.3*metric.At(0, 0) && metric.At(0, 0) > 30*metric.At(2, 2)) {
		t.Errorf("the metric is\n%.3g", mat.Formatted(metric))
	}
	wantNote(t, full, "holds training rows")
}

func TestKernelRidgeKeepsPredictionsFromBeforeItsRefit(t *testing.T) {
	head := hn.KernelRidge{Kernel: kernels.Laplacian{Gamma: 0.1}, Alpha: 0.02}
	data := datasets.Split{Source: ridged(120), Scaling: datasets.Unscaled}
	m, parts := reloaded(t, fit(t, hn.Run{Data: data, Head: head})), rowsOf(t, data)
	on := func(x, y mat.Matrix) *hn.Model {
		data.Source = whole(datasets.Matrix{X: x, Y: y})
		return fit(t, hn.Run{Data: data, Head: head})
	}
	var x, y mat.Dense
	x.Stack(parts.Train.X, parts.Validation.X)
	y.Stack(parts.Train.Y, parts.Validation.Y)
	validation, test, err := m.Predictions()
	check(t, err)
	if !mat.EqualApprox(validation.Values, must(on(parts.Train.X, parts.Train.Y).Predict(parts.Validation.X))(t), 1e-4) {
		t.Error("the validation predictions are not those of the training rows alone")
	}
	if !mat.EqualApprox(test.Values, must(on(&x, &y).Predict(parts.Test.X))(t), 1e-4) {
		t.Error("the test predictions are not those of the training and validation rows together")
	}
	if !mat.Equal(test.Values, must(m.Predict(parts.Test.X))(t)) {
		t.Error("the file predicts otherwise than the fit did")
	}
}

func TestKernelRidgeCalibratesItsProbabilities(t *testing.T) {
	// Among three unit normals whose means are at 1.5 times each axis, the posterior is the softmax of 1.5·x.
	rng, labels := rand.New(rand.NewPCG(1, 2)), make([]int, 900)
	x := mat.NewDense(len(labels), 3, nil)
	for i := range labels {
		labels[i] = i % 3
		x.SetRow(i, []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()})
		x.RawRowView(i)[i%3] += 1.5
	}
	m := fit(t, hn.Run{Data: datasets.Matrix{X: x, Labels: labels}, Head: hn.KernelRidge{}})
	p := must(m.Predict(x))(t)
	var off float64
	for i := range labels {
		odds := func(c int) float64 { return math.Exp(1.5 * x.At(i, c)) }
		off += math.Abs(p.At(i, 0)-odds(0)/(odds(0)+odds(1)+odds(2))) / float64(len(labels))
	}
	wantNear(t, "the mean error of a probability", off, 0, 0.04)
}

func TestKernelRidgeHeedsClassWeights(t *testing.T) {
	share := func(weights map[string]float64) float64 {
		m := fit(t, hn.Run{Data: datasets.Titanic, Head: hn.KernelRidge{}, ClassWeights: weights})
		p := must(m.Predict(rowsOf(t, datasets.Titanic).Train.X))(t)
		return mat.Sum(p.ColView(slices.Index(m.Classes, "yes"))) / float64(p.RawMatrix().Rows)
	}
	wantNear(t, "the survivors' share", share(nil), 711.0/2201, 0.03)
	if weighted := share(map[string]float64{"yes": 5}); !(weighted > 0.55) {
		t.Errorf("with five times the weight it is %.2f", weighted)
	}
}

func TestKernelRidgeTakesAwkwardData(t *testing.T) {
	same, classes := mat.NewDense(30, 2, nil), blobs(240, 4, 2)
	for i := range classes.Labels {
		classes.Labels[i] = i % 60
	}
	for name, data := range map[string]datasets.Source{
		"five rows":          ridged(5),
		"five rows, no part": whole(ridged(5)),
		"two rows":           whole(ridged(2)),
		"constant columns":   datasets.Matrix{X: same, Y: normals(30, 1)},
		"constant, no part":  whole(datasets.Matrix{X: same, Y: normals(30, 1)}),
		"5,000 columns":      blobs(24, 5000, 2),
		"many classes":       classes,
		"images":             stripes(40, 2),
	} {
		for _, learn := range []kernels.Learning{"", kernels.PerInput, kernels.FullMatrix} {
			m, err := hn.Fit(t.Context(), hn.Run{Data: data, Head: hn.KernelRidge{Learn: learn}})
			if err != nil {
				t.Errorf("%s, learning %q: %v", name, learn, err)
				continue
			}
			train := rowsOf(t, data).Train
			if sum := mat.Sum(must(m.Predict(train.X))(t)); math.IsNaN(sum) || m.Stop != hn.Completed {
				t.Errorf("%s, learning %q: it is %s, and its predictions sum to %v", name, learn, m.Stop, sum)
			}
		}
	}
}

func TestKernelRidgeTakesEverySortOfKernel(t *testing.T) {
	month := kernels.Columns{Kernel: kernels.Periodic{Period: 12}, Names: []string{"month"}}
	m := reloaded(t, fit(t, hn.Run{Data: months(), Head: hn.KernelRidge{Kernel: month}}))
	wantNear(t, "a season's RMSE", lossRoot(t, m), 0.1, 0.03)

	formula := kernels.Formula{Expr: "exp(-g*r)", Weights: map[string]float64{"g": 0.2}}
	for _, k := range []kernels.Kernel{cauchy{Width: 4}, formula, kernels.Sum{kernels.RBF{}, kernels.Linear{}}} {
		m := reloaded(t, fit(t, hn.Run{Data: ridged(150), Head: hn.KernelRidge{Kernel: k, Learn: kernels.FullMatrix}}))
		if rmse := must(m.Evaluate(t.Context(), ridged(150)))(t).Score.RMSE; !(rmse < 0.35) {
			t.Errorf("with %T the RMSE is %.3f", k, rmse)
		}
	}
}

func TestKernelRidgeOnLayersTrainsThemFirst(t *testing.T) {
	layers := tiny(hn.Dense{Units: 5, Activation: hn.Tanh})
	first := fit(t, layers)
	m := fit(t, with(layers, func(r *hn.Run) { r.Head = hn.KernelRidge{} }))
	wantSame(t, m.Parent, first)
	wantSame(t, m, fit(t, with(layers.Then(), func(r *hn.Run) { r.Head = hn.KernelRidge{} })))
	wantSame(t, m, fit(t, m.Run))
	if _, width := must(m.Tensor(hn.Output, "centres"))(t).Dims(); width != 5 {
		t.Errorf("the centres have %d features", width)
	}
	if changed(t, fit(t, m.Retrain(hn.Output)), m, 0) != "" || changed(t, fit(t, m.Retrain()), m, 0) == "" {
		t.Error("the hidden layer is to learn again only if it is retrained")
	}
	if fixed := fit(t, hn.Run{Data: layers.Data, Net: hn.Net{hn.RFF{Features: 9}}, Head: hn.KernelRidge{}}); fixed.Parent != nil {
		t.Error("a layer with no weights has had a stage of its own")
	}
}

func TestKernelRidgeGoesOnFromAnyInterruption(t *testing.T) {
	r := hn.Run{Data: blobs(40, 4, 2), Head: hn.KernelRidge{Learn: kernels.PerInput}}
	want := fit(t, r)
	counted := &fuse{Context: t.Context(), left: math.MaxInt}
	must(hn.Fitter{Threads: 1}.Fit(counted, r))(t)
	looks := math.MaxInt - counted.left
	for _, after := range []int{looks / 10, looks / 2, looks - 20, looks - 10, looks - 5, looks - 2, looks - 1} {
		f := hn.Fitter{Store: t.TempDir(), Threads: 1}
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := f.Fit(&fuse{ctx, cancel, after}, r); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled after %d of %d looks, it ends with %v", after, looks, err)
		}
		f.Threads = 3
		wantSame(t, fitWith(t, f, r), want)
	}
}

func TestGPUKernelRidgeAgreesWithCPU(t *testing.T) {
	f := gpu(t)
	for _, r := range []hn.Run{
		{Data: ridged(60), Head: hn.KernelRidge{Learn: kernels.FullMatrix}},
		{Data: stripes(40, 2), Head: hn.KernelRidge{Learn: kernels.PerInput}},
	} {
		wantAlike(t, fitWith(t, f, r), fit(t, r), rowsOf(t, r.Data).Test.X)
	}
}

func TestKernelRidgeRefusesWhatItCannotDo(t *testing.T) {
	for words, head := range map[string]hn.KernelRidge{
		`"both"|FullMatrix`:             {Learn: "both"},
		"Shared|no γ open":              {Kernel: kernels.RBF{Gamma: 1}, Learn: kernels.Shared},
		"KernelRidge.Learn":             {Kernel: kernels.RBF{Learn: kernels.PerInput}},
		"KernelRidge{Learn":             {Kernel: kernels.RBF{Learn: kernels.FullMatrix}},
		"no Grad":                       {Kernel: intersection{}, Learn: kernels.PerInput},
		"columns and units|Periodic":    {Kernel: kernels.Periodic{}, Learn: kernels.PerInput},
		"χ²|PerInput":                   {Kernel: kernels.ChiSquared{}, Learn: kernels.FullMatrix},
		"χ²|must not be negative":       {Kernel: kernels.ChiSquared{}},
		"not positive definite|α 0.001": {Kernel: kernels.Formula{Expr: "1 - r2"}, Alpha: 0.001},
		"not all finite":                {Kernel: kernels.Polynomial{Gamma: 1e30}},
	} {
		_, err := hn.Fit(t.Context(), hn.Run{Data: ridged(30), Head: head})
		wantError(t, err, strings.Split(words, "|")...)
	}
}
