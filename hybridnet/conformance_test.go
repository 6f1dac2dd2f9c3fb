package hybridnet_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// blobs has three classes, each around its own corner of the first three columns.
func blobs(rows, cols int, apart float64) datasets.Matrix {
	x, labels := normals(rows, cols), make([]int, rows)
	for i := range labels {
		labels[i] = i % 3
		x.Set(i, i%3, x.At(i, i%3)+apart)
	}
	return datasets.Matrix{X: x, Labels: labels}
}

// tiny is a run of six steps on 36 rows of four columns.
func tiny(layers ...hn.Layer) hn.Run {
	return hn.Run{Data: blobs(50, 4, 2), Net: layers, Trainer: hn.Adam{Rate: 0.02}, Epochs: 3, Batch: 20, Watch: hn.Loss}
}

// positive suits every layer of the suites as the one below.
var positive = hn.Dense{Units: 4, Activation: hn.Sigmoid}

// A conformer is a layer of four inputs, and those of its tensors that training changes while the inputs move.
type conformer struct {
	layer   hn.Layer
	changes string // in alphabetical order, parted by commas
}

// layers have every way to set up a layer. Package nn tests their gradients.
var layers = map[string]conformer{
	"Dense":           {hn.Dense{Units: 3}, "bias,weights"},
	"Custom":          {hn.Custom{Function: gate{}}, "weights"},
	"RFF":             {hn.RFF{Features: 9}, ""},
	"RFF, pairs":      {hn.RFF{Features: 10, Pairs: true}, ""},
	"RFF, orthogonal": {hn.RFF{Kernel: kernels.Matern{}, Features: 9, Orthogonal: true}, ""},
	"RFF, learned":    {hn.RFF{Features: 9, Learn: true}, "frequencies"},
	"RFF, learned pairs, γ": {
		hn.RFF{Kernel: kernels.Laplacian{Learn: kernels.PerInput}, Features: 10, Pairs: true, Learn: true}, "frequencies,log gamma",
	},
	"RFF, given":             {hn.RFF{Frequencies: normals(4, 7)}, ""},
	"RFF, given and learned": {hn.RFF{Frequencies: normals(4, 7), Pairs: true, Learn: true}, "frequencies"},
	"RFF, own":               {hn.RFF{Kernel: cauchy{1}, Features: 9}, ""},
	"Fastfood":               {hn.Fastfood{Features: 70}, ""},
	"Fastfood, adaptive":     {hn.Fastfood{Features: 9, Learn: true}, "B,G,S"},
	"Fastfood, γ":            {hn.Fastfood{Kernel: kernels.Matern{Learn: kernels.Shared}, Features: 9}, "log gamma"},

	"Nyström":              {hn.Nystrom{Landmarks: 5}, "weights"},
	"Nyström, rank":        {hn.Nystrom{Landmarks: 5, Rank: 3}, "weights"},
	"Nyström, exact":       {hn.Nystrom{Landmarks: 5, Exact: true, Refresh: 1}, "centres,weights"},
	"Nyström, exact rank":  {hn.Nystrom{Landmarks: 5, Exact: true, Rank: 3}, "centres,weights"},
	"Nyström, replacement": {hn.Nystrom{Landmarks: 5, Sampling: kernels.WithReplacement}, "weights"},
	"Nyström, by class":    {hn.Nystrom{Landmarks: 5, Sampling: kernels.ByClass}, "weights"},
	"Nyström, k-means++":   {hn.Nystrom{Landmarks: 5, Sampling: kernels.KMeans}, "weights"},
	"Nyström, weighted": {
		hn.Nystrom{Kernel: kernels.Polynomial{}, Landmarks: 5, Sampling: kernels.DrineasMahoney, Exact: true, Rank: 2},
		"centres,weights",
	},
	"Nyström, leverage": {hn.Nystrom{Landmarks: 5, Sampling: kernels.Leverage}, "weights"},
	"Nyström, learned":  {hn.Nystrom{Landmarks: 5, Learn: true}, "landmarks,weights"},
	"Nyström, all learned": {
		hn.Nystrom{Kernel: kernels.RBF{Learn: kernels.PerInput}, Landmarks: 5, Learn: true, Exact: true},
		"landmarks,log gamma,weights",
	},
	"Nyström, given":   {hn.Nystrom{Given: normals(5, 4)}, "weights"},
	"Nyström, redrawn": {hn.Nystrom{Landmarks: 5, Redraw: 1}, "landmarks,weights"},
	"Nyström, carried": {
		hn.Nystrom{Kernel: kernels.RBF{Learn: kernels.Shared}, Landmarks: 5, Redraw: 1, Carry: true}, "landmarks,log gamma,weights",
	},
	"Nyström, exact, redrawn": {
		hn.Nystrom{Kernel: kernels.Linear{}, Landmarks: 3, Sampling: kernels.DrineasMahoney, Exact: true, Redraw: 1},
		"centres,landmarks,scales,weights",
	},
	"Nyström, exact, carried": {hn.Nystrom{Landmarks: 5, Exact: true, Redraw: 1, Carry: true}, "centres,landmarks,weights"},

	"Parallel": {
		hn.Parallel{Branches: hn.Net{hn.RFF{Features: 5}, hn.Dense{Units: 2}, hn.Dropout{Rate: 0.2}}}, "1.bias,1.weights",
	},
	"Parallel, sum": {
		hn.Parallel{
			Branches: hn.Net{hn.RFF{Features: 5}, hn.Fastfood{Features: 5}, hn.Nystrom{Landmarks: 5}}, Sum: true,
		}, "2.weights,weights",
	},
	"Parallel, nested": {hn.Parallel{Branches: hn.Net{
		hn.Nystrom{Landmarks: 2, Exact: true}, hn.Nystrom{Landmarks: 2, Learn: true},
		hn.Parallel{Branches: hn.Net{hn.Custom{Function: gate{}}, hn.Nystrom{Landmarks: 4, Redraw: 1, Carry: true}}, Sum: true},
	}}, "0.centres,0.weights,1.landmarks,1.weights,2.0.weights,2.1.weights,2.weights,landmarks"},
}

func TestLayersConform(t *testing.T) {
	for name, c := range layers {
		t.Run(name, c.test)
	}
}

// changed lists a layer's tensors that differ between two models.
func changed(t *testing.T, a, b *hn.Model, layer int) string {
	names := slices.DeleteFunc(slices.Clone(a.Layers[layer].Tensors), func(name string) bool {
		return mat.Equal(must(a.Tensor(layer, name))(t), must(b.Tensor(layer, name))(t))
	})
	return strings.Join(slices.Sorted(slices.Values(names)), ",")
}

// test is what every layer and every kernel must pass.
func (c conformer) test(t *testing.T) {
	r := tiny(positive, c.layer)
	m, rows := fit(t, r), rowsOf(t, r.Data)

	// The last epoch is made the best, so that all that can change has.
	learner := with(r, func(r *hn.Run) { r.Epochs, r.Batch = 2, 3 })
	for try := uint64(0); ; try++ {
		if last := fit(t, learner.Reseed(try)); last.Best == 1 || try == 99 {
			if got := changed(t, last, fit(t, still(learner.Reseed(try))), 1); got != c.changes {
				t.Errorf("training changes %q, want %q", got, c.changes)
			}
			break
		}
	}

	loaded := reloaded(t, m)
	wantSame(t, loaded, m)
	wantNear(t, "the loaded model's validation loss", lossOn(t, loaded, rows.Validation), m.Validation.Loss, 1e-5)

	above := with(tiny(hn.Dense{Units: 2}), func(r *hn.Run) { r.From = loaded })
	if next := fit(t, above); changed(t, next, m, 1) != "" || !mat.Equal(must(next.Features(1, rows.Test.X))(t),
		must(m.Features(1, rows.Test.X))(t)) {
		t.Errorf("frozen, the layer's outputs change, and its tensors %q", changed(t, next, m, 1))
	}
	hn.IgnoreStarts(t) // or the first model is kept whenever its few validation rows favour it
	if through := fit(t, r.Retrain(0)); changed(t, through, m, 0) == "" || changed(t, through, m, 1) != "" && !c.exact() {
		t.Errorf("frozen above a learning layer, %q change, and %q below it", changed(t, through, m, 1), changed(t, through, m, 0))
	}

	f, device := hn.Fitter{Store: t.TempDir(), Threads: 3}, newSpy(t)
	for _, steps := range []int{2, 1} { // at an epoch's end, and within the next
		if _, err := interrupt(t, f, r, device, steps); err == nil {
			t.Fatal("the run was not interrupted")
		}
	}
	wantSame(t, must(f.Fit(t.Context(), r))(t), m)
	if device.steps != 6 {
		t.Errorf("interrupted, the run took %d steps", device.steps)
	}

	single := fit(t, with(r, func(r *hn.Run) { r.Batch, r.Epochs = 1, 1 }))
	x := mat.DenseCopyOf(rows.Test.X)
	one, all := must(single.Predict(x.RowView(2).T()))(t), must(single.Predict(x))(t)
	if !slices.Equal(one.RawRowView(0), all.RawRowView(2)) || math.IsNaN(single.Test.Loss) {
		t.Errorf("a row gives %v alone and %v among others", one.RawRowView(0), all.RawRowView(2))
	}
}

// exact reports whether the layer has a W that follows its landmarks even when it is frozen.
func (c conformer) exact() bool {
	if p, ok := c.layer.(hn.Parallel); ok {
		return slices.ContainsFunc(p.Branches, func(l hn.Layer) bool { return conformer{layer: l}.exact() })
	}
	n, _ := c.layer.(hn.Nystrom)
	return n.Exact
}

var trainers = map[string]hn.Trainer{
	"SGD": hn.SGD{}, "RMSprop": hn.RMSprop{}, "Adam": hn.Adam{},
	"SPSA": hn.SPSA{}, "SPSA per example": hn.SPSA{PerExample: true}, "Ridge": hn.Ridge{},
}

// Each must lower the training loss, and give a model that scores as it did in training.
func TestEveryLayerWithEveryTrainer(t *testing.T) {
	first := fit(t, tiny(hn.Dense{Units: 6}, hn.RFF{Features: 30}))
	rows := rowsOf(t, first.Run.Data)
	for _, name := range slices.Sorted(maps.Keys(layers)) {
		for by, trainer := range trainers {
			t.Run(name+"/"+by, func(t *testing.T) {
				for place, r := range map[string]hn.Run{
					"first":        tiny(layers[name].layer),
					"second stage": with(tiny(hn.Dense{Units: 4}, layers[name].layer), func(r *hn.Run) { r.From = first }),
				} {
					r.Trainer, r.Epochs, r.Batch = trainer, 2, 12
					if _, err := r.Resolve(); by == "Ridge" && err != nil && strings.Contains(err.Error(), "has Learn set") {
						continue
					}
					m := fit(t, r)
					wantNear(t, place+": the validation loss", lossOn(t, m, rows.Validation), m.Validation.Loss, 1e-5)
					r.Epochs, r.Batch = 1, 100 // one step, on all the rows
					if s, ok := trainer.(hn.SPSA); ok && !s.PerExample {
						r.Trainer = hn.SPSA{Rate: 0.001, Perturbations: 1} // only a short step along one Δ is sure to descend
					}
					if before, after := lossOn(t, fit(t, still(r)), rows.Train), lossOn(t, fit(t, r),
						rows.Train); !(after < before) {
						t.Errorf("%s: the training loss went from %v to %v", place, before, after)
					}
				}
			})
		}
	}
}
