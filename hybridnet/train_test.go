package hybridnet_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/kernels"
)

// Here training climbs the loss from the third epoch on, so the second is the best.
func TestBestEpochIsKeptHoweverTrainingEnds(t *testing.T) {
	for stop, c := range map[hn.Stop]struct {
		patience, epochs int
		err              error
	}{
		hn.Completed:   {0, 6, nil},
		hn.Stalled:     {3, 5, nil},
		hn.Interrupted: {0, 4, context.Canceled},
		hn.Diverged:    {0, 4, hn.ErrDiverged},
	} {
		t.Run(string(stop), func(t *testing.T) {
			r := with(hybrid(), func(r *hn.Run) { r.Trainer, r.Epochs, r.Watch, r.Patience = hn.SGD{}, 6, hn.Loss, c.patience })
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			device := newSpy(t)
			device.beforeUpdate = func(u compute.Update) {
				switch {
				case device.steps == 17 && stop == hn.Interrupted:
					cancel()
				case device.steps == 17 && stop == hn.Diverged:
					device.Fill(u.Grad, float32(math.NaN()))
				case device.steps >= 8:
					device.Add(u.Grad, -1, u.Grad, compute.Matrix{})
				}
			}
			m, err := hn.Fit(ctx, r)
			if !errors.Is(err, c.err) || m == nil || m.Stop != stop || m.Best != 1 || len(m.History) != c.epochs {
				t.Fatalf("got %v and %s", err, account(m))
			}
			rows := rowsOf(t, r.Data)
			wantNear(t, "the kept weights' validation loss", lossOn(t, m, rows.Validation), m.History[1].Validation.Loss, 1e-6)
			if stop != hn.Interrupted {
				wantNear(t, "the test loss", m.Test.Loss, lossOn(t, m, rows.Test), 1e-6)
			}
		})
	}
}

func TestWatchChoosesTheEpochAndPatienceStops(t *testing.T) {
	const patience = 3
	for watch, merit := range map[hn.Metric]func(hn.Score) float64{
		hn.Loss:             func(s hn.Score) float64 { return -s.Loss },
		hn.Accuracy:         func(s hn.Score) float64 { return s.Accuracy },
		hn.BalancedAccuracy: func(s hn.Score) float64 { return s.BalancedAccuracy },
		hn.AUC:              func(s hn.Score) float64 { return s.AUC },
		hn.AveragePrecision: func(s hn.Score) float64 { return s.AveragePrecision },
	} {
		m := fit(t, with(hybrid(), func(r *hn.Run) {
			r.Trainer, r.Schedule, r.Epochs, r.Watch, r.Patience = hn.RMSprop{Rate: 0.1}, hn.Constant{}, 500, watch, patience
		}))
		var merits []float64
		kept := m.History[m.Best].Validation
		for i, e := range m.History {
			merits = append(merits, merit(e.Validation))
			if merits[i] > merit(kept) || merits[i] == merit(kept) && e.Validation.Loss < kept.Loss {
				t.Errorf("%s: epoch %d is better than %d, which was kept", watch, i, m.Best)
			}
			if stalled := i-floats.MaxIdx(merits) >= patience; stalled != (i == len(m.History)-1) || m.Stop != hn.Stalled {
				t.Errorf("%s: after %v, training should stop: %v; it ended after %d epochs (%s)", watch, merits, stalled,
					len(m.History), m.Stop)
			}
		}
	}
}

// With still weights, batches of any size must add up to the score on all the training rows.
func TestEpochSeesEachTrainingRowOnce(t *testing.T) {
	rows := rowsOf(t, datasets.Spambase)
	for _, batch := range []int{1, 100, len(rows.Train.Rows) - 1, 1 << 30} {
		m := fit(t, with(still(hybrid()), func(r *hn.Run) { r.Data, r.Batch, r.L2 = datasets.Spambase, batch, 1 }))
		wantNear(t, "the training loss", m.History[0].Train.Loss, lossOn(t, m, rows.Train), 1e-6)
	}
}

func TestTestRowsAreOnlyReported(t *testing.T) {
	rows := rowsOf(t, datasets.Spambase)
	write := func(part datasets.Part, spoiled bool) string {
		var text strings.Builder
		for i, label := range part.Labels {
			x := mat.Row(nil, i, part.X)
			if spoiled {
				x[0], label = 1000, 1-label
			}
			fmt.Fprintln(&text, strings.Trim(fmt.Sprint(x), "[]"), label)
		}
		path := filepath.Join(t.TempDir(), "spam.txt")
		check(t, os.WriteFile(path, []byte(text.String()), 0o600))
		return path
	}
	fitWith := func(spoiled bool) *hn.Model {
		r := small(hn.Dense{Units: 5}, hn.RFF{Features: 9}, hn.Nystrom{Landmarks: 40})
		r.Data = datasets.File{Path: write(rows.Train, false), TestPath: write(rows.Test, spoiled)}
		return fit(t, r.Then(hn.RFF{Features: 9}))
	}
	want, got := fitWith(false), fitWith(true)
	if same(got.Test, want.Test) || !reflect.DeepEqual(tensors(t, got), tensors(t, want)) ||
		!same(got.History[0].Validation, want.History[0].Validation) {
		t.Errorf("with other test rows, got\n%sand before\n%s", account(got), account(want))
	}
}

// Spambase's file has all its spam first.
func TestValidationRowsAreNotTheEndOfASortedFile(t *testing.T) {
	validation, test, err := fit(t, with(small(), func(r *hn.Run) { r.Data = datasets.Spambase })).Predictions()
	check(t, err)
	for _, part := range []*hn.Predictions{validation, test} {
		var spam float64
		for _, label := range part.Labels {
			spam += float64(label)
		}
		wantNear(t, "the count of spam", spam, float64(len(part.Labels))*1813/4601, 1)
	}
}

func TestFeaturesApproximateTheReportedKernel(t *testing.T) {
	x := mat.DenseCopyOf(rowsOf(t, datasets.Titanic).Test.X)
	n, _ := x.Dims()
	few := datasets.Split{Source: datasets.Titanic, Test: 0.9, Validation: 0.5}
	for name, c := range map[string]struct {
		layer     hn.Layer
		tolerance float64
	}{
		"RFF":                      {hn.RFF{Features: 8192}, 4 / math.Sqrt(8192)},
		"RFF with a given γ":       {hn.RFF{Kernel: kernels.RBF{Gamma: 0.1}, Features: 8192}, 4 / math.Sqrt(8192)},
		"more landmarks than rows": {hn.Nystrom{Landmarks: 128}, 1e-5}, // of 110 rows, at most 14 of them distinct
	} {
		t.Run(name, func(t *testing.T) {
			m := fit(t, with(still(small(hn.Dense{Units: 5}, c.layer)), func(r *hn.Run) { r.Data = few }))
			x, n := x, n
			if landmarks, ok := tensors(t, m)["1.landmarks"]; ok {
				x, n = landmarks, landmarks.RawMatrix().Rows
			}
			k := reflect.ValueOf(m.Layers[1].Layer).FieldByName("Kernel").Interface().(kernels.Kernel)
			h, z := must(m.Features(0, x))(t), must(m.Features(1, x))(t)
			for i := 0; i < n; i += 9 {
				for j := 0; j <= i; j += 9 {
					wantNear(t, "z(x)·z(y)", floats.Dot(z.RawRowView(i), z.RawRowView(j)),
						k.Eval(h.RawRowView(i), h.RawRowView(j)), c.tolerance)
				}
			}
		})
	}
}

func TestGammaComesFromTheLayersInputs(t *testing.T) {
	few := datasets.Split{Source: datasets.Spambase, Test: 0.9, Validation: 0.6} // so few that all training rows are measured
	r := with(still(small(hn.Dense{Units: 5}, hn.RFF{Kernel: kernels.RBF{Scale: 3}, Features: 4})),
		func(r *hn.Run) { r.Data = few })
	m := fit(t, r)
	h := must(m.Features(0, rowsOf(t, few).Train.X))(t)
	var squares []float64
	for i := range h.RawMatrix().Rows {
		for j := range i {
			if d := floats.Distance(h.RawRowView(i), h.RawRowView(j), 2); d > 0 {
				squares = append(squares, d*d)
			}
		}
	}
	slices.Sort(squares)
	wantNear(t, "γ times the median", m.Layers[1].Layer.(hn.RFF).Kernel.(kernels.RBF).Gamma*squares[len(squares)/2], 3, 3e-3)
	wantNear(t, "Spread", m.Layers[1].Spread[0], 3, 1e-9)
}

func TestBothMapsLearnSpambase(t *testing.T) {
	unexpected := func(note string) bool {
		return !strings.Contains(note, "landmarks") && !strings.Contains(note, "still improving")
	}
	for _, layer := range []hn.Layer{hn.RFF{Features: 256}, hn.Nystrom{Landmarks: 32}} {
		m := fit(t, hn.Run{
			Data: datasets.Spambase, Net: hn.Net{hn.Dense{Units: 32}, layer}, Trainer: hn.RMSprop{Rate: 0.01}, Epochs: 5,
		})
		if !(m.Test.Accuracy >= 0.9) || slices.ContainsFunc(m.Notes, unexpected) {
			t.Errorf("%T: %+v, with the notes %q", layer, m.Test, m.Notes)
		}
		wantNear(t, "the baseline's accuracy", m.Baseline.Accuracy, 1-1813.0/4601, 0.003)
	}
}

func TestHopelessGammaGetsANote(t *testing.T) {
	r := with(small(hn.RFF{Kernel: kernels.RBF{Scale: 1e-9}, Features: 9}), func(r *hn.Run) { r.Epochs = 5 })
	wantNote(t, fit(t, r), "in layer 0, γ")
}

func TestProgressCoversEveryEpochOfEveryStage(t *testing.T) {
	var ended [][2]int
	f := hn.Fitter{Progress: func(p hn.Progress) {
		if p.Stages != 2 || p.Device == "" || p.Left < 0 || p.Epoch > float64(p.Run.Epochs) {
			t.Errorf("got %+v", p)
		}
		if p.Status == "" && p.Epoch == float64(len(p.History)) {
			ended = append(ended, [2]int{p.Stage, len(p.History)})
		}
	}}
	wantSame(t, must(f.Fit(t.Context(), runs["Continue"]))(t), fit(t, runs["Continue"]))
	if want := [][2]int{{1, 1}, {1, 2}, {1, 3}, {2, 1}, {2, 2}}; !slices.Equal(ended, want) {
		t.Errorf("got %v, want %v", ended, want)
	}
}

// same is == for scores, some of whose fields are NaN.
func same[T any](a, b T) bool { return fmt.Sprint(a) == fmt.Sprint(b) }
