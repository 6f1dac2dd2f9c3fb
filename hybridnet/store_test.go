package hybridnet_test

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
)

func TestHitReadsNoDataAndStartsNoDevice(t *testing.T) {
	eachRun(t, func(t *testing.T, r hn.Run) {
		f := hn.Fitter{Store: t.TempDir()}
		trained, device := must(f.Fit(t.Context(), r))(t), newSpy(t)
		datatest.ForbidReading(t)
		r.Name, f.Threads = "renamed", 3
		hit := must(f.Fit(t.Context(), r))(t)
		wantSame(t, hit, trained)
		if trained.FromStore || !hit.FromStore || device.opened > 0 || hit.Run.Name != r.Name ||
			hit.History[0].Time != trained.History[0].Time {
			t.Errorf("FromStore is %v and then %v, with %d devices and the name %q", trained.FromStore, hit.FromStore,
				device.opened, hit.Run.Name)
		}
		_, _, err := hit.Predictions()
		check(t, err)
	})
}

func TestStageReusesItsParent(t *testing.T) {
	f, deep := hn.Fitter{Store: t.TempDir()}, hybrid().Then(hn.Dense{Units: 3})
	must(f.Fit(t.Context(), hybrid()))(t)
	m := must(f.Fit(t.Context(), deep))(t)
	if m.FromStore || !m.Parent.FromStore {
		t.Errorf("FromStore is %v, and the parent's %v", m.FromStore, m.Parent.FromStore)
	}
	wantSame(t, m, fit(t, deep))
}

// otherBits makes training end with other weights, as another machine's would.
func otherBits(t *testing.T) {
	labels := datatest.Need(t, datasets.Titanic).Labels // later fits share these
	labels[0] ^= 1
	t.Cleanup(func() { labels[0] ^= 1 })
}

func TestStageOnOtherWeightsIsAMiss(t *testing.T) {
	f, deep := hn.Fitter{Store: t.TempDir()}, hybrid().Then(hn.Dense{Units: 3})
	old := must(f.Fit(t.Context(), deep))(t)
	check(t, os.Remove(modelPath(f, old.Parent)))
	otherBits(t)
	if m := must(f.Fit(t.Context(), deep))(t); m.FromStore || m.Parent.Key != old.Parent.Key {
		t.Errorf("FromStore is %v, with the parent %s for %s", m.FromStore, m.Parent.Key, old.Parent.Key)
	}
}

func modelPath(f hn.Fitter, m *hn.Model) string {
	return filepath.Join(f.Store, "models", m.Key+".safetensors")
}

func TestLoserReturnsTheWinnersModel(t *testing.T) {
	var winner *hn.Model
	quick := hn.Fitter{Store: t.TempDir()}
	slow := hn.Fitter{Store: quick.Store, Progress: func(p hn.Progress) {
		if p.Epoch > 0 && winner == nil {
			otherBits(t)
			winner = must(quick.Fit(t.Context(), hybrid()))(t)
		}
	}}
	loser := must(slow.Fit(t.Context(), hybrid()))(t)
	wantSame(t, loser, winner)
}

func TestConcurrentFittersAgree(t *testing.T) {
	f, r := hn.Fitter{Store: filepath.Join(t.TempDir(), "new"), Checkpoint: 1}, runs["Then"]
	models, errs := make([]*hn.Model, 4), make([]error, 4)
	var all sync.WaitGroup
	for i := range models {
		all.Go(func() { models[i], errs[i] = f.Fit(t.Context(), r) })
	}
	all.Wait()
	check(t, errors.Join(errs...))
	for _, m := range models {
		wantSame(t, m, fit(t, r))
	}
	if got := append(files(t, f, "models"), files(t, f, "checkpoints")...); len(got) != 2 {
		t.Errorf("the store has %q, want two models", got)
	}
}

var damages = map[string]func(file []byte) []byte{
	"empty":             func([]byte) []byte { return nil },
	"cut short":         func(file []byte) []byte { return file[:len(file)-1] },
	"a bit of a tensor": func(file []byte) []byte { file[len(file)-1] ^= 1; return file },
	"a bit of the text": func(file []byte) []byte { file[500] ^= 1; return file },
}

func damage(t *testing.T, path string, change func([]byte) []byte) {
	check(t, os.WriteFile(path, change(must(os.ReadFile(path))(t)), 0o666))
}

func TestDamagedFilesAreSetAside(t *testing.T) {
	want, other := fit(t, hybrid()), filepath.Join(t.TempDir(), "other")
	check(t, fit(t, small()).Save(other))
	test := func(name string, change func([]byte) []byte) {
		for folder, steps := range map[string]int{"models": 100, "checkpoints": 5} {
			t.Run(folder+"/"+name, func(t *testing.T) {
				f := hn.Fitter{Store: t.TempDir()}
				if _, err := interrupt(t, f, hybrid(), newSpy(t), steps); len(files(t, f, folder)) != 1 {
					t.Fatal("nothing was stored: ", err)
				}
				damage(t, files(t, f, folder)[0], change)
				m := must(f.Fit(t.Context(), hybrid()))(t)
				wantSame(t, m, want)
				aside := files(t, f, "damaged")
				if len(aside) != 1 {
					t.Fatalf("%q were set aside", aside)
				}
				wantNote(t, m, aside[0])
				if again := must(f.Fit(t.Context(), hybrid()))(t); !again.FromStore || len(again.Notes) != len(want.Notes) {
					t.Errorf("afterwards FromStore is %v, with the notes %q", again.FromStore, again.Notes)
				}
			})
		}
	}
	for name, change := range damages {
		test(name, change)
	}
	test("another run's", func([]byte) []byte { return must(os.ReadFile(other))(t) })
}

func TestDamagedModelsOfAnyHeadAreFittedAgain(t *testing.T) {
	want := fit(t, everyHead())
	for name, change := range damages {
		f := hn.Fitter{Store: t.TempDir()}
		must(f.Fit(t.Context(), everyHead()))(t)
		models := files(t, f, "models")
		for _, path := range models {
			damage(t, path, change)
		}
		wantSameEnsemble(t, must(f.Fit(t.Context(), everyHead()))(t), want)
		if aside := files(t, f, "damaged"); len(aside) != len(models) {
			t.Errorf("%s: of %d models, %q were set aside", name, len(models), aside)
		}
	}
}

func TestCheckpointIsNeverTakenForAModel(t *testing.T) {
	f := hn.Fitter{Store: t.TempDir()}
	m, err := interrupt(t, f, hybrid(), newSpy(t), 6)
	wantError(t, err, "1.5 of 3 epochs", "checkpoint")
	checkpoint := files(t, f, "checkpoints")[0]
	_, err = hn.Load(checkpoint)
	wantError(t, err, "unfinished")
	check(t, errors.Join(os.Mkdir(filepath.Dir(modelPath(f, m)), 0o777), os.Rename(checkpoint, modelPath(f, m))))
	wantSame(t, must(f.Fit(t.Context(), hybrid()))(t), fit(t, hybrid()))
}

// Permissions would not stop a test that runs as root, so the store's path is taken by something else.
func TestUnwritableStoreCostsNoModel(t *testing.T) {
	for name, block := range map[string]func(path string) error{
		"a file":            func(path string) error { return os.WriteFile(path, nil, 0o666) },
		"a link to nothing": func(path string) error { return os.Symlink("unmounted/disk", path) },
	} {
		t.Run(name, func(t *testing.T) {
			f := hn.Fitter{Store: filepath.Join(t.TempDir(), "store"), Checkpoint: 1}
			if err := block(f.Store); err != nil {
				t.Skip(err)
			}
			m := must(f.Fit(t.Context(), hybrid()))(t)
			wantSame(t, m, fit(t, hybrid()))
			wantNote(t, m, "model could not be written to the store "+f.Store)
		})
	}
}

func TestDivergenceIsStoredWithAdvice(t *testing.T) {
	f, device := hn.Fitter{Store: t.TempDir()}, newSpy(t)
	r := with(small(hn.Dense{Units: 5}), func(r *hn.Run) { r.Trainer, r.Epochs = hn.SGD{Rate: 1e20}, 1000 })
	for i, r := range []hn.Run{r, r, r.Then(hn.Dense{Units: 2})} {
		m, err := f.Fit(t.Context(), r)
		wantError(t, err, "epoch 1", "SGD's Rate from 1e+20")
		if !errors.Is(err, hn.ErrDiverged) || m == nil || m.Stop != hn.Diverged || m.Best != -1 ||
			m.FromStore != (i > 0) || device.steps > 4 {
			t.Fatalf("fit %d: after %d steps, %v and %s", i, device.steps, err, account(m))
		}
		_, _, err = m.Predictions()
		wantError(t, err, "diverged")
	}
}

// A paused run has two files. Neither is needed to get the right model.
func TestDamageToAPausedRunChangesNoBit(t *testing.T) {
	want := fit(t, hybrid())
	for name, change := range damages {
		for _, folder := range []string{"paused", "checkpoints", "*"} {
			f := hn.Fitter{Store: t.TempDir(), Pause: 2}
			_, err := f.Fit(t.Context(), hybrid())
			wantError(t, err, "paused")
			for _, path := range files(t, f, folder) {
				damage(t, path, change)
			}
			if m, err := f.Fit(t.Context(), hybrid()); !errors.Is(err, hn.ErrUnfinished) || len(m.History) != 2 ||
				!same(m.History[1].Validation, want.History[1].Validation) {
				t.Fatalf("%s, %s: got %v and %s", folder, name, err, account(m))
			}
			f.Pause = 0
			wantSame(t, must(f.Fit(t.Context(), hybrid()))(t), want)
		}
	}
}

func TestDamageAfterAHitIsNoticedWhenTheWeightsAreRead(t *testing.T) {
	f := hn.Fitter{Store: t.TempDir()}
	must(f.Fit(t.Context(), hybrid()))(t)
	m := must(f.Fit(t.Context(), hybrid()))(t)
	damage(t, modelPath(f, m), damages["a bit of a tensor"])
	if err := m.Save(filepath.Join(t.TempDir(), "model")); !errors.Is(err, hn.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
