package study

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/catalog"
)

// clouds is two overlapping classes, a third of the rows in the second.
var clouds = func() datasets.Matrix {
	s, m := random.New(1, "clouds"), datasets.Matrix{}
	x := mat.NewDense(300, 3, nil)
	for i := range 300 {
		class := i % 3 / 2
		x.SetRow(i, []float64{s.Normal() + 2*float64(class), s.Normal() - float64(class), s.Normal()})
		m.Labels = append(m.Labels, class)
	}
	m.X = x
	return m
}()

func runAt(rate float64) hn.Run {
	return hn.Run{Data: clouds, Net: hn.Net{hn.RFF{Features: 8}}, Trainer: hn.Adam{Rate: rate}, Epochs: 9}
}

func rateGrid(rates ...float64) Grid {
	return Grid{Run: func(t *Trial) hn.Run { return runAt(Choice(t, "rate", rates...)) }}
}

func fitted(t *testing.T, f Fitter, s Study) *Results {
	t.Helper()
	r, err := f.Fit(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// asked returns a study's first rows, with nothing trained.
func asked(t *testing.T, s Study) *Results {
	t.Helper()
	r, err := Fitter{Store: t.TempDir()}.Look(s)
	if !errors.Is(err, hn.ErrUnfinished) {
		t.Fatal(err)
	}
	return r
}

// fitCount counts the times that a stage begins or goes on training, since each opens its data.
type fitCount struct{ opensBefore int64 }

func countFits() *fitCount { return &fitCount{catalog.Opens()} }

// wantFits checks the count, and starts it again.
func wantFits(t *testing.T, fits *fitCount, want int64) {
	t.Helper()
	if got := catalog.Opens() - fits.opensBefore; got != want {
		t.Errorf("%d stages were fitted, want %d", got, want)
	}
	fits.opensBefore = catalog.Opens()
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func want[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func each[E, T any](list []E, of func(E) T) (values []T) {
	for _, e := range list {
		values = append(values, of(e))
	}
	return values
}

func labels(r *Results) []string { return each(r.By(), func(g *Results) string { return g.Label() }) }
func states(r *Results) []State  { return each(r.Rows, func(row Row) State { return row.State }) }

func TestGridCountsThroughConditionalSettings(t *testing.T) {
	r := asked(t, Grid{Points: 3, Run: func(t *Trial) hn.Run {
		run := runAt(0.1)
		run.Trainer = Choice[hn.Trainer](t, "trainer", hn.SGD{}, hn.Adam{}, hn.RMSprop{})
		switch run.Trainer.(type) {
		case hn.SGD:
			run.Trainer = hn.SGD{Rate: t.Log("rate", 1e-4, 1), Momentum: Choice(t, "momentum", 0, 0.9)}
		case hn.RMSprop:
			run.Epochs, run.Batch = t.Int("epochs", 1, 2), 10*t.Int("epochs", 1, 2)
		}
		return run
	}})
	want(t, labels(r),
		"SGD, rate 0.0001, momentum 0", "SGD, rate 0.0001, momentum 0.9", "SGD, rate 0.01, momentum 0",
		"SGD, rate 0.01, momentum 0.9",
		"SGD, rate 1, momentum 0", "SGD, rate 1, momentum 0.9", "Adam", "RMSprop, epochs 1", "RMSprop, epochs 2")
	if run := r.Rows[8].Run; run.Batch != 20 || r.Rows[3].Run.Trainer != (hn.SGD{Rate: 0.01, Momentum: 0.9}) {
		t.Errorf("the runs have the batch %d and %v", run.Batch, r.Rows[3].Run.Trainer)
	}
}

func TestRepeatsReseedEveryStageAndItsSplit(t *testing.T) {
	chain := func(src datasets.Source, seed uint64) hn.Run {
		first := runAt(0.1)
		first.Data, first.Seed = src, seed
		second := first.Then(hn.Dense{Units: 2})
		second.Data = clouds // bare, so it has the first's split
		return second.Retrain(hn.Output)
	}
	f := Fitter{Store: t.TempDir()}
	for _, resplit := range []bool{false, true} {
		r := fitted(t, f, Grid{
			Repeats: 2, Resplit: resplit, Run: func(*Trial) hn.Run { return chain(datasets.Split{Source: clouds, Seed: 5}, 7) },
		})
		for i, row := range r.Rows {
			split := datasets.Split{Source: clouds, Seed: 5}
			if resplit {
				split.Seed += uint64(i)
			}
			m, err := single(f).Look(chain(split, 7+uint64(i)))
			if err != nil || m.Key != row.Model.Key {
				t.Errorf("with Resplit %v, repeat %d is not the run written out: %v", resplit, i, err)
			}
		}
	}
}

func TestFoldsTestEachRowOnceButASearchKeepsItsTestRows(t *testing.T) {
	tested := func(s Study) map[int]int {
		times := map[int]int{}
		for _, row := range asked(t, s).Rows {
			rows, err := datasets.Load(t.Context(), row.Run.Data)
			if err != nil {
				t.Fatal(err)
			}
			for _, i := range rows.Test.Rows {
				times[i]++
			}
		}
		return times
	}
	run := func(*Trial) hn.Run { return runAt(0.1).Then() }
	if grid, search := tested(Grid{Folds: 3, Run: run}), tested(Search{Trials: 1, Folds: 3, Run: run}); len(grid) != 300 ||
		grid[0] != 1 || len(search) != 30 {
		t.Errorf("a grid tests on %d rows and a search on %d, want 300 and 30", len(grid), len(search))
	}
}

func TestWiderGridTrainsOnlyWhatIsNew(t *testing.T) {
	f, fits := Fitter{Store: t.TempDir()}, countFits()
	fitted(t, f, rateGrid(0.01, 0.1))
	wantFits(t, fits, 2)
	wider := rateGrid(0.001, 0.01, 0.1)
	wider.Repeats = 2
	_, err := f.Look(wider)
	wantError(t, err, "the store has 2 of its 6 runs")
	r := fitted(t, f, wider)
	wantFits(t, fits, 4)
	want(t, each(r.Models(), func(m *hn.Model) bool { return m.FromStore }), false, false, true, false, true, false)
}

func deepGrid() Grid {
	return Grid{Run: func(t *Trial) hn.Run {
		return runAt(0.1).Then(hn.Dense{Units: t.Int("second", 1, 2)}).Then(hn.Dense{Units: t.Int("third", 1, 3)})
	}}
}

func TestSharedStagesAreTrainedOnce(t *testing.T) {
	fits := countFits()
	r := fitted(t, Fitter{Store: t.TempDir(), Workers: 4}, deepGrid())
	wantFits(t, fits, 1+2+6)
	want(t, each([]int{1, 2, 3}, func(stage int) int { return r.Stage(stage).Mean(Epochs).N }), 1, 2, 6)
	want(t, []float64{r.Mean(Epochs).Mean, r.Mean(Total(Epochs)).Mean}, 9, 27)
}

func TestStudyOutlastsAStoreThatCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	g := deepGrid()
	g.Prune = Halving{}
	r, stored := fitted(t, Fitter{Store: file}, g), fitted(t, Fitter{Store: t.TempDir()}, g)
	want(t, account(r), account(stored)...)
	if notes := fmt.Sprint(r.Best().Models()[0].Notes); !strings.Contains(notes, "could not be written") {
		t.Errorf("the notes are %s", notes)
	}
}

func TestFailuresAreRows(t *testing.T) {
	f := Fitter{Store: t.TempDir()}
	r := fitted(t, f, Grid{Run: func(t *Trial) hn.Run {
		wild, heavy := runAt(0.1), runAt(0.1)
		wild.Trainer, wild.L2, heavy.ClassWeights = hn.SGD{Rate: 1e20}, 1, map[string]float64{"none such": 2}
		return Choice(t, "run", runAt(-1), wild.Then(), heavy, runAt(0.1))
	}})
	want(t, states(r), Failed, Diverged, Failed, Done)
	wantError(t, r.Rows[2].Err, "none such")
	if s := r.Mean(Test(hn.Accuracy)); s.N != 1 || s.Failed != 3 || s.Mean != r.Rows[3].Model.Test.Accuracy ||
		r.Best().Rows[0].Trial != 4 {
		t.Errorf("the mean is %v", s)
	}
	_, err := f.Fit(t.Context(), rateGrid(-1, -2))
	wantError(t, err, "every run failed")
}

func TestRefusals(t *testing.T) {
	ask := func(f func(t *Trial)) func(*Trial) hn.Run {
		return func(t *Trial) hn.Run { f(t); return runAt(0.1) }
	}
	sound := ask(func(t *Trial) { t.Int("n", 1, 2) })
	for words, s := range map[string]Study{
		"study is nil":       (*Grid)(nil),
		"Search.Run is nil":  Search{},
		"Grid.Points is 1":   Grid{Run: sound, Points: 1},
		"-1 Repeats":         Grid{Run: sound, Repeats: -1},
		"1 Folds":            Search{Run: sound, Folds: 1},
		"Trials is -1":       Search{Run: sound, Trials: -1},
		"over 100000 runs":   Grid{Run: sound, Repeats: 1 << 30},
		`Objective is "F1"`:  Search{Run: sound, Objective: "F1"},
		"does not have":      Search{Run: sound, Objective: hn.RMSE},
		"Factor is 1":        Search{Run: sound, Prune: Halving{Factor: 1}},
		"After -1":           Grid{Run: sound, Prune: Hopeless{After: -1}},
		"the lower first":    Search{Run: ask(func(t *Trial) { t.Uniform("x", 2, 1) })},
		"start above 0":      Grid{Run: ask(func(t *Trial) { t.Log("x", 0, 1) })},
		"has no options":     Grid{Run: ask(func(t *Trial) { Choice[int](t, "x") })},
		"has no name":        Grid{Run: ask(func(t *Trial) { t.Int("", 0, 1) })},
		"two settings named": Grid{Run: ask(func(t *Trial) { t.Int("x", 0, 1); t.Int("x", 0, 2) })},
		`Widen names "m"`:    Search{Run: sound, Trials: 2}.Widen("m", 1, 3, 1),
		"is a whole number":  Search{Run: sound, Trials: 2}.Widen("n", 1, 3.5, 1),
		"leaves no trials":   Search{Run: sound}.Widen("n", 1, 3, 0),
	} {
		_, err := Fitter{Store: t.TempDir()}.Fit(t.Context(), s)
		wantError(t, err, words)
	}
}

func TestRunsUnderWayAreNamedByTheirTrials(t *testing.T) {
	g, names := rateGrid(0.1), []string{}
	g.Repeats = 2
	fitted(t, Fitter{Store: t.TempDir(), Workers: 1, Progress: func(p Progress) {
		names = slices.Compact(append(names, p.Running[0].Run.Name))
	}}, g)
	want(t, names, "rate 0.1, repeat 0", "rate 0.1, repeat 1")
}

// single is the fitter of one run in f's store.
func single(f Fitter) hn.Fitter { return hn.Fitter{Store: f.Store} }
