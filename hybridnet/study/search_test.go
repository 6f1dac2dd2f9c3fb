package study

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

func rateSearch(trials int) Search {
	return Search{Trials: trials, Objective: hn.Loss, Prune: Halving{}, Run: func(t *Trial) hn.Run {
		r := runAt(t.Log("rate", 1e-5, 1e-2))
		if Choice(t, "penalised", false, true) {
			r.L2 = t.Log("L2", 1e-4, 1)
		}
		return r
	}}
}

// account is all that a study decided.
func account(r *Results) []string {
	return each(r.Rows, func(row Row) string { return fmt.Sprint(row.Values, row.State, row.Score) })
}

func TestSearchRepeats(t *testing.T) {
	f, s := Fitter{Store: t.TempDir(), Workers: 1}, rateSearch(15)
	first := fitted(t, f, s)
	if !slices.Contains(states(first), Pruned) {
		t.Fatal("nothing was pruned")
	}
	t.Run("after interrupts, on other workers", func(t *testing.T) {
		f := Fitter{Store: t.TempDir(), Workers: 3}
		for _, done := range []int{1, 7, 12} {
			ctx, cancel := context.WithCancel(t.Context())
			f.Progress = func(p Progress) {
				if p.Done >= done-2 {
					cancel()
				}
			}
			r, err := f.Fit(ctx, s)
			cancel()
			if err != nil && (!errors.Is(err, context.Canceled) || !slices.Contains(states(r), Unfinished)) ||
				err == nil && done == 1 {
				t.Errorf("cancelling gave %v and %v", err, states(r))
			}
		}
		f.Progress = nil
		want(t, account(fitted(t, f, s)), account(first)...)
	})
	t.Run("grown from fewer trials", func(t *testing.T) {
		f := Fitter{Store: t.TempDir()}
		fitted(t, f, rateSearch(7))
		fitted(t, f, s)
		r, err := f.Look(s)
		want(t, account(r), account(first)...)
		if err != nil {
			t.Error(err)
		}
	})
	t.Run("with no checkpoints, or with its pruned runs finished, and trains nothing", func(t *testing.T) {
		fits := countFits()
		if err := os.RemoveAll(filepath.Join(f.Store, "checkpoints")); err != nil {
			t.Fatal(err)
		}
		want(t, account(fitted(t, f, s)), account(first)...)
		wantFits(t, fits, 0)
		for _, row := range first.Rows {
			if _, err := single(f).Fit(t.Context(), row.Run); err != nil {
				t.Fatal(err)
			}
		}
		want(t, account(fitted(t, f, s)), account(first)...)
	})
	s.Seed = 1
	if other := asked(t, s); other.Rows[0].Values["rate"] == first.Rows[0].Values["rate"] {
		t.Error("another seed gave the same trial")
	}
}

func TestWidenedSearchKeepsItsTrials(t *testing.T) {
	f := Fitter{Store: t.TempDir()}
	s := Search{Trials: 15, Objective: hn.Loss, Run: func(t *Trial) hn.Run { return runAt(t.Log("rate", 1e-6, 1e-3)) }}
	narrow := fitted(t, f, s) // in which a higher rate is always better
	if notes := fmt.Sprint(narrow.Notes); !strings.Contains(notes, "upper edge of its range, 1e-6 to 0.001") {
		t.Errorf("the notes are %s", notes)
	}
	fits := countFits()
	wide := fitted(t, f, s.Widen("rate", 1e-6, 1e4, 10))
	wantFits(t, fits, 10)
	want(t, account(wide)[:15], account(narrow)...)
	if best := wide.Best().Rows[0]; best.Values["rate"].Number <= 1e-3 || wide.Notes != nil || wide.Settings[0].High != 1e4 {
		t.Errorf("the best is %v of %v, with the notes %q", best.Values, wide.Settings, wide.Notes)
	}
}

func epochs(r *Results) []int {
	return each(r.Models(), func(m *hn.Model) int { return len(m.History) })
}

func TestHalvingKeepsAThirdAtEachRung(t *testing.T) {
	// At rates this low, the loss at any epoch falls as the rate rises.
	g := rateGrid(1e-4, 9e-4, 2e-4, 8e-4, 3e-4, 7e-4, 4e-4, 6e-4, 5e-4)
	g.Objective, g.Prune = hn.Loss, &Halving{}
	f := Fitter{Store: t.TempDir()}
	r := fitted(t, f, g)
	want(t, epochs(r), 1, 9, 1, 3, 1, 3, 1, 1, 1)
	if row := r.Rows[3]; row.PrunedAt != 3 || row.Score != row.Model.History[2].Validation.Loss || r.Mean(Epochs).Missing != 8 {
		t.Errorf("the row is %+v", row)
	}
	resumed, _ := single(f).Fit(t.Context(), r.Rows[3].Run)
	if whole, _ := hn.Fit(t.Context(), r.Rows[3].Run); !same(resumed.Test, whole.Test) {
		t.Errorf("a pruned run ended with %v, and with no pause %v", resumed.Test, whole.Test)
	}
}

func TestHopeless(t *testing.T) {
	// Accuracy goes by the signs of the outputs, however small. So the first trial also has features that are
	// the same for every row.
	blind := runAt(1e-9)
	blind.Net = hn.Net{hn.RFF{Features: 8, Kernel: kernels.RBF{Gamma: 1e-30}}}
	g := Grid{Prune: Hopeless{}, Run: func(t *Trial) hn.Run { return Choice(t, "run", blind, runAt(0.5)) }}
	f := Fitter{Store: t.TempDir()}
	r := fitted(t, f, g)
	want(t, epochs(r), 3, 9)
	if got := r.Rows[0].Model.ValidationBaseline.Accuracy; got != 2.0/3 {
		t.Errorf("the majority has %v of the validation rows, want 2/3", got)
	}
	for pruner, outcome := range map[Hopeless][]State{
		{Score: 0.5, After: 2}: {Done, Done}, // the thesis's rule, which an unbalanced table always passes
		{Score: 0.999}:         {Pruned, Pruned},
		{Score: 1, After: 9}:   {Done, Done},
	} {
		g.Prune = pruner
		want(t, states(fitted(t, f, g)), outcome...)
	}
	g.Objective, g.Prune = hn.Loss, Hopeless{} // an untrained net's loss, ln 2, is above the baseline's
	want(t, states(fitted(t, f, g)), Pruned, Done)
}

func TestRunsThatChooseTheirLengthArePrunedByIt(t *testing.T) {
	g := Grid{Prune: Hopeless{Score: 0.99}, Run: func(t *Trial) hn.Run {
		return hn.Run{Data: runAt(1).Data, Net: hn.Net{}, Seed: Choice[uint64](t, "seed", 1, 2)}
	}}
	for _, row := range fitted(t, Fitter{Store: t.TempDir()}, g).Rows {
		if length := row.Model.Run.Epochs; row.State != Pruned || length < 5 || row.PrunedAt != (length+2)/3 {
			t.Errorf("a run of %d epochs is %s, at epoch %d", length, row.State, row.PrunedAt)
		}
	}
}

// same is == for scores, some of whose fields are NaN.
func same[T any](a, b T) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
