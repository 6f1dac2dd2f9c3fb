package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// run trains until there is a reason to stop.
func (t *training) run(ctx context.Context) (*Model, error) {
	var err error
	stop := t.reasonToStop()
	for ; stop == "" && err == nil; stop = t.reasonToStop() {
		if pause := t.stage.pause(); pause > 0 && len(t.history) >= pause {
			t.saveCheckpoint()
			m, err := t.finish(ctx, Interrupted)
			return m, cmp.Or(err, t.stage.paused(len(t.history)))
		}
		err = t.epoch(ctx)
	}
	var m *Model
	if errors.Is(err, ErrDiverged) || errors.Is(err, nn.ErrNotFinite) {
		m, err = t.finish(context.WithoutCancel(ctx), Diverged)
	} else if err == nil {
		m, err = t.finish(ctx, stop)
	}
	if err == nil || !errors.Is(err, ctx.Err()) {
		return m, err
	}
	where := fmt.Sprintf("interrupted after %.1f of %d epochs", math.Floor(10*t.position())/10, t.stage.run.Epochs)
	if t.saveCheckpoint() {
		where += "; fit the run again to go on from its checkpoint"
	}
	m, failure := t.finish(ctx, Interrupted)
	return m, cmp.Or(failure, fmt.Errorf("%s: %w", where, err))
}

func (t *training) position() float64 {
	return float64(len(t.history)) + float64(t.step)/float64(t.steps)
}

// add appends an epoch to the history, and reports whether it is the one to keep.
func (t *training) add(e Epoch) bool {
	i, gain := len(t.history), 1.0
	if t.history = append(t.history, e); i > 0 {
		gain = t.stage.run.Watch.gain(e.Validation, t.history[t.kept].Validation)
	}
	switch {
	case gain > 0:
		t.kept, t.gained = i, i
	case gain < 0:
	case e.Validation.Loss < t.history[t.kept].Validation.Loss:
		t.kept = i
	}
	return t.kept == i
}

func (t *training) reasonToStop() Stop {
	r := t.stage.run
	if len(t.history) >= r.Epochs {
		return Completed
	}
	if r.Patience > 0 && len(t.history)-1-t.gained >= r.Patience {
		return Stalled
	}
	return ""
}

// epoch takes the steps that are left of this epoch, and validates.
func (t *training) epoch(ctx context.Context) error {
	s := t.stage
	order := s.scope().Stream(fmt.Sprintf("epoch %d", len(t.history))).Perm(len(s.set.Train))
	t.d.Schedule(order, t.schedule())
	for t.step < t.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if t.step++; t.step < t.steps {
			t.full()
		} else {
			t.last()
		}
		if err := t.refactor(t.step % t.steps); err != nil {
			return err
		}
		if err := t.look(); err != nil {
			return err
		}
	}

	t.inference.Refresh()
	totals, outputs, validation, err := t.feed.validate(ctx, t.inference)
	if err != nil {
		return err
	}
	var e Epoch
	var scoring sync.WaitGroup // a GPU is idle meanwhile
	scoring.Go(func() { e.Validation = s.task.measure(validation, s.set, s.set.Validation) })
	e.Train = s.task.measure(outputs, s.set, pick(s.set.Train, order))
	if scoring.Wait(); !nn.Finite(float64(totals[0]) + e.Train.Loss + e.Validation.Loss) {
		return ErrDiverged
	}
	e.Time = time.Since(t.began)
	if t.step, t.began = 0, time.Now(); t.add(e) {
		t.keepBest()
	}
	t.d.Fill(t.feed.totals, 0)
	t.report(e.Train)
	return t.redraw(ctx)
}

// schedule lays out the steps that are left of this epoch.
func (t *training) schedule() []compute.Step {
	r, epoch := t.stage.run, len(t.history)
	steps := make([]compute.Step, 0, t.steps-t.step)
	for i := t.step; i < t.steps; i++ {
		done := epoch*t.steps + i
		factor := r.Schedule.factor(epoch, float64(done)/float64(r.Epochs*t.steps))
		rate, size := r.Trainer.gains(done + 1)
		steps = append(steps, compute.Step{First: i * t.batch, Number: done + 1, Rate: float32(rate * factor), Size: float32(size)})
	}
	return steps
}
