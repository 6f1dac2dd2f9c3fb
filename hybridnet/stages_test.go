package hybridnet_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// still trains at a rate too low to move a weight, so that a model shows how it began.
func still(r hn.Run) hn.Run {
	r.Trainer, r.Epochs = hn.SGD{Rate: 1e-30}, 1
	return r
}

func TestStagesChangeOnlyWhatTheyTrain(t *testing.T) {
	first := small(hn.Dense{Units: 5, Activation: hn.Tanh}, hn.RFF{Features: 9})
	second := first.Then(hn.Dense{Units: 4, Activation: hn.Tanh}, hn.Nystrom{Landmarks: 3})
	for name, c := range map[string]struct {
		run     hn.Run
		changed []string // of the parent's tensors
		frozen  []bool
	}{
		"Then":          {second, []string{"2.bias", "2.weights"}, []bool{true, true, false, false, false}},
		"a third stage": {second.Then(), []string{"4.bias", "4.weights"}, []bool{true, true, true, true, false}},
		"Retrain all": {
			second.Retrain(), []string{
				"0.bias", "0.weights", "2.bias", "2.weights", "3.weights", "4.bias", "4.weights",
			}, make([]bool, 5),
		},
		"Retrain some": {
			second.Retrain(3, 0), []string{"0.bias", "0.weights", "3.weights"}, []bool{false, true, true, false, true},
		},
		"Retrain Output": {second.Retrain(hn.Output), []string{"4.bias", "4.weights"}, []bool{true, true, true, true, false}},
		"Continue": {
			second.Continue(1), []string{"2.bias", "2.weights", "3.weights", "4.bias", "4.weights"},
			[]bool{true, true, false, false, false},
		},
		"Continue Retrain": {second.Retrain(0).Continue(1), []string{"0.bias", "0.weights"}, []bool{false, true, true, true, true}},
	} {
		t.Run(name, func(t *testing.T) {
			m := fit(t, c.run)
			before, after := tensors(t, m.Parent), tensors(t, m)
			changed := slices.DeleteFunc(slices.Sorted(maps.Keys(before)),
				func(name string) bool { return mat.Equal(before[name], after[name]) })
			var frozen []bool
			for _, l := range m.Layers {
				frozen = append(frozen, l.Frozen)
			}
			if !slices.Equal(changed, c.changed) || !slices.Equal(frozen, c.frozen) {
				t.Errorf("%q changed and Frozen is %v; want %q and %v", changed, frozen, c.changed, c.frozen)
			}
		})
	}
}

func TestRetrainingStartsFromTheKeptEpoch(t *testing.T) {
	eachTableRun(t, func(t *testing.T, r hn.Run) {
		m := fit(t, still(r.Retrain()))
		wantNear(t, "the validation loss", m.History[0].Validation.Loss, m.Parent.Validation.Loss, 1e-6)
	})
}

func TestDerivedRunsShareNothing(t *testing.T) {
	for name, derive := range map[string]func(hn.Run) hn.Run{
		"Then":     func(r hn.Run) hn.Run { return r.Then(r.Net...) },
		"Retrain":  func(r hn.Run) hn.Run { return r.Retrain() },
		"Continue": func(r hn.Run) hn.Run { return r.Continue(1) },
		"Reseed":   func(r hn.Run) hn.Run { return r.Reseed(1) },
	} {
		dense, kernel, trainer, parent := &hn.Dense{Units: 3}, &kernels.RBF{}, &hn.SGD{}, hybrid()
		split := &datasets.Split{Source: datasets.Titanic}
		r := hn.Run{Data: split, From: &parent, Net: hn.Net{dense, hn.RFF{Kernel: kernel}}, Trainer: trainer}
		derived := derive(r)
		for _, c := range []struct {
			what   string
			change func()
		}{
			{"a layer", func() { dense.Units++ }},
			{"a kernel", func() { kernel.Gamma++ }},
			{"the trainer", func() { trainer.Rate++ }},
			{"the net", func() { r.Net[1] = hn.Dropout{} }},
			{"the parent", func() { parent.Net[0] = hn.Dropout{} }},
			{"the split", func() { split.Source = datasets.Spambase }},
		} {
			before := must(derived.Resolve())(t)
			c.change()
			if !reflect.DeepEqual(must(derived.Resolve())(t), before) {
				t.Errorf("%s shares %s", name, c.what)
			}
		}
	}
}

func TestThenKeepsTheSettingsButNotTheName(t *testing.T) {
	want := with(runs["dropout"], func(r *hn.Run) { r.Name, r.L2, r.Watch, r.Patience, r.Seed = "first", 0.1, hn.AUC, 2, 3 })
	for _, got := range []hn.Run{want.Then(hn.Dense{}), want.Retrain(), want.Continue(want.Epochs)} {
		if stages := got.Stages(); got.Name != "" || len(stages) != 2 || !reflect.DeepEqual(stages[0], want) {
			t.Errorf("the stages are %+v", stages)
		}
		got.Name, got.From, got.Net = want.Name, nil, want.Net
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestReseedRedrawsEveryStageButNotTheSplit(t *testing.T) {
	r := runs["Then"].Retrain(hn.Output)
	a, b := fit(t, r), fit(t, r.Reseed(5))
	wantSame(t, b, fit(t, with(hybrid(), func(r *hn.Run) { r.Seed = 5 }).Then(runs["Then"].Net...).Retrain(hn.Output)))
	other := tensors(t, b)
	for name, x := range tensors(t, a) {
		if mat.Equal(x, other[name]) {
			t.Errorf("%s is the same under both seeds", name)
		}
	}
	if !slices.Equal(testRows(t, a), testRows(t, b)) {
		t.Error("the seed changed the split")
	}
}

func testRows(t *testing.T, m *hn.Model) []int {
	_, test, err := m.Predictions()
	check(t, err)
	return test.Rows
}

func TestLayersNeverShareFrequencies(t *testing.T) {
	rff := hn.RFF{Kernel: kernels.RBF{Gamma: 1}, Features: 8} // as wide as its input
	all, seen := tensors(t, fit(t, small(rff, rff).Then(rff).Then(rff))), map[float64]string{}
	for name, x := range all {
		if other, ok := seen[x.At(0, 0)]; ok {
			t.Errorf("%s starts as %s does", name, other)
		}
		seen[x.At(0, 0)] = name
	}
}

func TestDropoutRedrawsNothing(t *testing.T) {
	// A linear layer would fold with RFF only where no dropout parts them, and round otherwise.
	dense, rff, nystrom, dropout := hn.Dense{Units: 5, Activation: hn.Tanh}, hn.RFF{Features: 9}, hn.Nystrom{Landmarks: 3},
		hn.Dropout{Rate: 0.5}
	a, b := fit(t, still(small(dense, rff, nystrom))), fit(t, still(small(dropout, dense, dropout, rff, dropout, nystrom, dropout)))
	for i, l := range a.Layers {
		for _, name := range l.Tensors {
			if !mat.Equal(must(a.Tensor(i, name))(t), must(b.Tensor(2*i+1, name))(t)) {
				t.Errorf("layer %d's %s changed", i, name)
			}
		}
	}
	trained := fit(t, small(dropout, dense, dropout, rff, dropout, nystrom, dropout))
	a, b = fit(t, still(trained.Retrain(hn.Output))), fit(t, still(trained.Retrain()))
	if x, y := a.History[0], b.History[0]; !same(x.Validation, y.Validation) || x.Train.Loss == y.Train.Loss {
		t.Errorf("dropout must act in training alone: %+v without it, %+v with it", x, y)
	}
}

func TestFrozenDropoutDoesNothing(t *testing.T) {
	m := fit(t, still(small(hn.Dense{Units: 5}, hn.Dropout{Rate: 0.5}).Retrain(0)))
	wantNear(t, "the training loss", m.History[0].Train.Loss, lossOn(t, m, rowsOf(t, m.Run.Data).Train), 1e-6)
}

func TestStageOnALoadedModel(t *testing.T) {
	eachTableRun(t, func(t *testing.T, r hn.Run) {
		next := r.Then(hn.Dense{Units: 3})
		want := fit(t, next)
		next.From, next.Data = reloaded(t, want.Parent), nil
		wantSame(t, fit(t, next), want)
	})
}

func TestStagesKeepTheirParentsSplit(t *testing.T) {
	first := with(hybrid(), func(r *hn.Run) { r.Data = datasets.Split{Source: datasets.Titanic, Seed: 4, Test: 0.3} })
	parent := fit(t, first)
	for _, from := range []hn.Start{first, first.Then(), reloaded(t, parent)} {
		for _, src := range []datasets.Source{nil, datasets.Titanic, first.Data} {
			if m := fit(t, hn.Run{Data: src, From: from, Epochs: 1}); !slices.Equal(testRows(t, m),
				rowsOf(t, first.Data).Test.Rows) {
				t.Errorf("a stage on %v has other test rows than its parent", src)
			}
		}
		_, err := hn.Fit(t.Context(), hn.Run{Data: datasets.Split{Source: datasets.Titanic, Seed: 5}, From: from})
		wantError(t, err, "split 4", "split 5", "learned from")
	}
	_, err := parent.Evaluate(t.Context(), datasets.Split{Source: datasets.Titanic, Seed: 5})
	wantError(t, err, "learned from")
}

func TestModelsStageCanChangeTask(t *testing.T) {
	classes := curves(40)
	classes.Y, classes.Targets, classes.Labels = nil, nil, slices.Repeat([]int{0, 1}, 20)
	next := fit(t, hn.Run{Data: classes, Net: hn.Net{hn.Dense{Units: 3}}, Trainer: hn.Adam{}, Epochs: 1}).Keep(1)
	next.Data = curves(50)
	if m := fit(t, next); m.Run.Watch != hn.Loss { // it has two targets
		t.Errorf("the regression watches %q", m.Run.Watch)
	}
}
