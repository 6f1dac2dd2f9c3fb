package hybridnet_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute"
)

func TestThreadsChangeNoBit(t *testing.T) {
	test := func(t *testing.T, r hn.Run) {
		want := must(hn.Fitter{Threads: 1}.Fit(t.Context(), r))(t)
		for _, threads := range []int{2, 7} {
			wantSame(t, must(hn.Fitter{Threads: threads}.Fit(t.Context(), r))(t), want)
		}
	}
	eachRun(t, test)
	t.Run("wide enough to share out", func(t *testing.T) {
		wide := hn.Run{Data: datasets.Spambase, Net: hn.Net{hn.Dense{Units: 70}, hn.RFF{Features: 300}}, Epochs: 1, Batch: 300}
		test(t, wide.Then(hn.Dense{Units: 67}, hn.Dropout{Rate: 0.1}, hn.Nystrom{Landmarks: 65}))
	})
}

// fuse is a context that is cancelled when it has been asked so many times.
type fuse struct {
	context.Context
	cancel func()
	left   int
}

func (f *fuse) Err() error {
	f.left--
	if f.left < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

// This cancels at every point where Fit looks: between layers, in the frozen
// layers' pass, between steps, in validation and in the final scoring, in every stage.
func TestInterruptionChangesNoBitAndRepeatsNoStep(t *testing.T) {
	eachTableRun(t, func(t *testing.T, r hn.Run) {
		r = r.Edit(func(r *hn.Run) { r.Data, r.Batch, r.Epochs = tiny().Data, 20, 2 }) // each look costs two fits
		device := newSpy(t)
		want := fit(t, r)
		steps := device.steps
		for n := 0; ; n++ {
			f := hn.Fitter{Store: t.TempDir()}
			device.steps = 0
			ctx, cancel := context.WithCancel(t.Context())
			m, err := f.Fit(&fuse{ctx, cancel, n}, r)
			cancel()
			if err == nil {
				if n <= steps {
					t.Errorf("Fit looked at its context %d times in %d steps", n, steps)
				}
				return
			}
			if !errors.Is(err, context.Canceled) || m != nil && m.Stop != hn.Interrupted {
				t.Fatalf("look %d: got %v and %s", n, err, account(m))
			}
			wantSame(t, must(f.Fit(t.Context(), r))(t), want)
			if left := files(t, f, "checkpoints"); device.steps != steps || len(left) > 0 {
				t.Fatalf("look %d: %d steps for %d, and the checkpoints %q are left", n, device.steps, steps, left)
			}
		}
	})
}

func files(t *testing.T, f hn.Fitter, folder string) []string {
	return must(filepath.Glob(filepath.Join(f.Store, folder, "*")))(t)
}

// interrupt fits r for so many steps.
func interrupt(t *testing.T, f hn.Fitter, r hn.Run, device *spy, steps int) (*hn.Model, error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer func() { cancel(); device.afterStep = nil }()
	device.afterStep = func() {
		steps--
		if steps == 0 {
			cancel()
		}
	}
	return f.Fit(ctx, r)
}

func TestManyInterruptionsChangeNoBit(t *testing.T) {
	eachRun(t, func(t *testing.T, r hn.Run) {
		f, device := hn.Fitter{Store: t.TempDir()}, newSpy(t)
		for range 100 {
			if m, err := interrupt(t, f, r, device, 1); err == nil {
				wantSame(t, m, fit(t, r))
				return
			}
		}
		t.Fatal("the run never ends")
	})
}

// A copy of the store in mid-epoch is what a killed process leaves.
func TestKilledRunGoesOnFromItsLastCheckpoint(t *testing.T) {
	r, device := runs["dropout"], newSpy(t)
	f, left := hn.Fitter{Store: t.TempDir(), Checkpoint: time.Nanosecond}, hn.Fitter{Store: t.TempDir()}
	device.afterStep = func() {
		if device.steps == 7 {
			check(t, os.CopyFS(left.Store, os.DirFS(f.Store)))
		}
	}
	want := must(f.Fit(t.Context(), r))(t)
	wantSame(t, must(left.Fit(t.Context(), r))(t), want)
	if again := device.steps - 12; again != 6 {
		t.Errorf("%d steps were taken again, want the last 6", again)
	}
}

func TestRecomputedPrefixChangesNoBit(t *testing.T) {
	for name, below := range map[string]hn.Net{
		"RFF":     {hn.Dense{Units: 6}, hn.RFF{Features: 300}},
		"Nyström": {hn.Dense{Units: 6}, hn.Dropout{Rate: 0.2}, hn.Nystrom{Landmarks: 5}, hn.Dense{Units: 300}},
	} {
		t.Run(name, func(t *testing.T) {
			r := with(small(hn.Dense{Units: 4}, hn.Nystrom{Landmarks: 3}),
				func(r *hn.Run) { r.From, r.Batch = fit(t, small(below...)), 100 })
			device := newSpy(t)
			want := fit(t, r)
			products := device.products
			device.capacity = 6 << 20 // enough for the net, but 1981×300 values are over a quarter of it
			wantSame(t, fit(t, r), want)
			if recomputed := device.products - products; recomputed <= products {
				t.Errorf("%d products with little memory and %d with much: nothing was recomputed", recomputed, products)
			}
		})
	}
}

// counter measures each recorded step by repeating it without moving on.
type counter struct {
	compute.Device
	measuring   bool
	allocations *[]float64
}

func (c *counter) Tick() {
	if !c.measuring {
		c.Device.Tick()
	}
}

func (c *counter) Record(step func()) func() {
	return func() {
		c.measuring = true
		// The count is the whole process's. The runtime's own allocations come and go, and a step's do not.
		least := testing.AllocsPerRun(1, step)
		for try := 0; least > 0 && try < 20; try++ {
			least = min(least, testing.AllocsPerRun(1, step))
		}
		*c.allocations = append(*c.allocations, least)
		c.measuring = false
		step()
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	eachRun(t, func(t *testing.T, r hn.Run) {
		var allocations []float64
		hn.WrapDevices(t, func(d compute.Device) compute.Device { return &counter{Device: d, allocations: &allocations} })
		fit(t, r)
		for _, n := range allocations {
			if n > 0 {
				t.Fatalf("the steps allocate %v times", allocations)
			}
		}
		_, solved := r.Trainer.(hn.Ridge)
		if len(allocations) == 0 && !solved {
			t.Fatal("no step was measured")
		}
	})
}
