package hybridnet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// training is a stage's loop over epochs.
type training struct {
	stage *stage
	*lesson
	arena      *compute.Arena // holds what depends on the landmarks
	exact      bool           // some layer may need factoring again
	inference  *nn.Inference
	full, last func() // a step on a whole batch, and on an epoch's last
	steps      int    // in an epoch

	weights, best map[string]compute.Matrix // what is changing, and its values at the best epoch
	bestLandmarks tensorMap

	start        *Score // on the validation rows, of a net that the stage took over whole
	history      []Epoch
	kept, gained int       // the epoch to keep, and the last that gained on the watched score; -1 at first
	step         int       // how many of this epoch's are done
	began        time.Time // this epoch, had it never been interrupted
	looked       time.Time
	saved        time.Time

	trainScore chan Score // brings the last epoch's, if the history does not have it yet
}

// newTraining starts from the stage's net, or goes on from a checkpoint if that is not nil.
func newTraining(ctx context.Context, s *stage, saved *checkpoint) (*training, error) {
	began, frozen := time.Now(), s.net.stack.Frozen()
	f, err := newFeed(s, frozen)
	if err != nil {
		return nil, err
	}
	rows, batch, arena := len(s.set.Train), s.batch(), &compute.Arena{Device: s.d}
	if len(frozen) > 0 {
		if f.jitter.Src.Present() {
			s.note("With Run.Crop or Flip, the frozen layers run at every step. " +
				"Without them their outputs are computed once, which is far quicker.")
		}
		s.status("computing the frozen layers' outputs")
		if err := f.keep(ctx, rows+len(s.set.Validation)); err != nil {
			return nil, err
		}
	}
	t := &training{
		stage: s, kept: -1, gained: -1, arena: arena, steps: s.batches(), began: began, saved: time.Now(),
		lesson: &lesson{
			d: arena, set: s.set, feed: f, batch: batch, l2: s.run.L2, scope: s.scope(),
			state: map[string]compute.Matrix{},
		},
		weights: s.net.matrices(true), best: map[string]compute.Matrix{},
	}
	for name, w := range t.weights {
		t.best[name] = s.d.Alloc(w.Rows, w.Cols)
	}
	t.keepBest()
	if saved != nil {
		t.start = saved.start
	} else if s.run.keepsOutput() && startCompetes {
		if err := t.scoreStart(ctx); err != nil {
			return nil, err
		}
	}
	return t, t.begin(ctx)
}

// rewire passes the landmarks through the frozen layers, and drops all that was made from the last ones.
func (t *training) rewire() {
	t.arena.Close()
	t.stack = t.stage.net.stack.Upper(t.d)
	t.inference, t.exact = t.stack.Inference(t.d, t.feed.width(), 0), t.stack.HasExact()
}

// begin makes the steps.
func (t *training) begin(ctx context.Context) error {
	t.rewire()
	step, err := t.stage.run.Trainer.begin(ctx, t.lesson)
	onHost := slices.ContainsFunc(t.stage.net.stack, func(l nn.Level) bool { return nn.OnHost(l.Layer) })
	record := func(n int) func() {
		whole := func() { step(n); t.d.Tick() }
		if onHost {
			return whole
		}
		return t.d.Record(whole)
	}
	if err == nil {
		t.full, t.last = record(t.batch), record(len(t.set.Train)-(t.steps-1)*t.batch)
	}
	return err
}

func (t *training) keepBest() {
	t.copyAll(t.best, t.weights)
	t.bestLandmarks = maps.Clone(t.stage.net.raw)
}

// redraw gives new landmarks to the layers whose time it is, if another epoch follows.
func (t *training) redraw(ctx context.Context) error {
	net, changed := t.stage.net, false
	for i, level := range net.stack {
		if !level.Learn || !nn.RedrawsAfter(level.Layer, len(t.history)) || t.reasonToStop() != "" {
			continue
		}
		raw := net.raw[tensorName(i, nn.LandmarksName)].Float64s()
		if err := nn.Redraw(net.d, level.Layer, net.scopes[i], t.stage.rowsBelow(i), raw, len(t.history)); err != nil {
			return err
		}
		if err := net.anchor(i, raw); err != nil {
			return err
		}
		changed = true
	}
	if !changed {
		return nil
	}
	if err := t.begin(ctx); err != nil {
		return err
	}
	return t.refactor(0) // an exact layer may lie above
}

// refactor keeps the exact layers exact, so many steps into an epoch.
func (t *training) refactor(step int) error {
	if !t.exact {
		return nil
	}
	done, err := t.stack.Refactor(t.stage.d, step)
	if done {
		t.net.Refresh()
	}
	return err
}

func (t *training) copyAll(dst, src map[string]compute.Matrix) {
	for name, m := range src {
		t.d.Copy(dst[name], m)
	}
}
