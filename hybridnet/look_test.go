package hybridnet_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
)

func wantUnfinished(t *testing.T, m *hn.Model, err error, stage, epochs int, words string) {
	t.Helper()
	wantError(t, err, words)
	if !errors.Is(err, hn.ErrUnfinished) || len(m.Run.Stages()) != stage || len(m.History) != epochs || m.Key == "" {
		t.Errorf("got stage %d with %d epochs and %v, want stage %d with %d", len(m.Run.Stages()), len(m.History), err,
			stage, epochs)
	}
}

func TestPausedRunEndsWithTheSameBits(t *testing.T) {
	eachRun(t, func(t *testing.T, r hn.Run) {
		f, want := hn.Fitter{Store: t.TempDir(), Pause: 1}, fit(t, r)
		if len(want.History) > 1 {
			m, err := f.Fit(t.Context(), r)
			wantUnfinished(t, m, err, len(r.Stages()), 1, "paused after 1 of")
			m, err = f.Look(r)
			wantUnfinished(t, m, err, len(r.Stages()), 1, "the store has 1 of its")
			f.Pause = 0
		}
		wantSame(t, must(f.Fit(t.Context(), r))(t), want)
		wantSame(t, must(f.Look(r))(t), want)
		if left := append(files(t, f, "paused"), files(t, f, "checkpoints")...); len(left) > 0 {
			t.Errorf("the store still has %q", left)
		}
	})
}

func TestPauseOutlivesItsCheckpoint(t *testing.T) {
	f, r := hn.Fitter{Store: t.TempDir(), Pause: 2}, with(hybrid(), func(r *hn.Run) { r.Epochs = 4 })
	first, _ := f.Fit(t.Context(), r)
	check(t, os.RemoveAll(filepath.Join(f.Store, "checkpoints")))
	device := newSpy(t)
	m, err := f.Fit(t.Context(), r)
	wantUnfinished(t, m, err, 1, 2, "paused after 2 of 4")
	if device.opened > 0 || !m.FromStore || !same(m.History[1], first.History[1]) {
		t.Errorf("%d devices were opened, and the history is %v for %v", device.opened, m.History, first.History)
	}
	_, err = f.Fit(t.Context(), m.Then(hn.Dense{Units: 2}))
	wantError(t, err, "no weights")
	f.Pause = 0
	wantSame(t, must(f.Fit(t.Context(), r))(t), fit(t, r))
}

func TestLookNamesTheStageThatIsLacking(t *testing.T) {
	f, deep := hn.Fitter{Store: filepath.Join(t.TempDir(), "store")}, hybrid().Then(hn.Dense{Units: 3})
	m, err := f.Look(deep)
	wantUnfinished(t, m, err, 1, 0, "stage 1: it is not in the store")
	if _, err := os.Stat(f.Store); err == nil || m.Stop != "" {
		t.Errorf("looking made the store, or the stop is %q", m.Stop)
	}
	shallow, device := must(f.Fit(t.Context(), hybrid()))(t), newSpy(t)
	datatest.ForbidReading(t)
	m, err = f.Look(deep)
	wantUnfinished(t, m, err, 2, 0, "stage 2: it is not in the store")
	wantSame(t, m.Parent, shallow)

	damage(t, modelPath(f, shallow), damages["cut short"])
	m, err = f.Look(deep)
	wantUnfinished(t, m, err, 1, 0, "stage 1")
	wantNote(t, m, "cannot be used")
	if device.opened > 0 || len(files(t, f, "models")) != 1 {
		t.Errorf("looking opened %d devices and left %q", device.opened, files(t, f, "models"))
	}
}
