package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// run trains until there is a reason to stop.
func (t *training) run(ctx context.Context) (*Model, error) {
	var err error
	stop := t.reasonToStop()
	for ; stop == "" && err == nil; stop = t.reasonToStop() {
		if t.pausing() {
			t.saveCheckpoint()
			m, err := t.finish(ctx, Interrupted)
			return m, cmp.Or(err, paused(len(t.history), t.stage.run.Epochs))
		}
		err = t.epoch(ctx)
	}
	var m *Model
	if errors.Is(err, ErrDiverged) || errors.Is(err, linalg.ErrNotFinite) {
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

func (t *training) reasonToStop() Stop {
	r := t.stage.run
	var stop Stop
	switch {
	case len(t.history) >= r.Epochs:
		stop = Completed
	case r.Patience > 0 && len(t.history)-1-t.gained >= r.Patience:
		stop = Stalled
	}
	if t.diverged(stop != "") {
		return Diverged
	}
	return stop
}

// order returns the places of the training rows in the epoch under way.
func (t *training) order() []int32 {
	return t.stage.scope().Stream(fmt.Sprintf("epoch %d", len(t.history))).Perm(len(t.set.Train))
}

// epoch takes the steps that are left of this epoch, and validates.
func (t *training) epoch(ctx context.Context) error {
	s := t.stage
	order := t.order()
	err := t.takeSteps(ctx, order)
	t.settle()
	if err != nil {
		return err
	}

	t.inference.Refresh()
	totals, outputs, validation, err := t.feed.validate(ctx, t.inference)
	if err != nil {
		return err
	}
	trainScore := make(chan Score, 1)
	go func() { trainScore <- s.task.measure(outputs, s.set, pick(s.set.Train, order)) }()
	e := Epoch{Validation: s.task.measure(validation, s.set, s.set.Validation)}
	// A GPU does not wait for the training rows' scores. Until settle, the totals stand in for them.
	overlap := t.d.Traits().Remote
	if overlap {
		e.Train = t.scoreOf(totals)
	} else {
		e.Train = <-trainScore
	}
	if !nn.Finite(float64(totals[0]) + e.Train.Loss + e.Validation.Loss) {
		return ErrDiverged
	}
	e.Time = time.Since(t.began)
	t.step, t.began = 0, time.Now()
	if t.add(e) {
		t.keepBest()
	}
	t.d.Fill(t.feed.totals, 0)
	if overlap {
		t.trainScore = trainScore
	} else {
		t.report(e.Train, t.position())
	}
	err = t.redraw(ctx)
	if err != nil || t.reasonToStop() != "" || t.pausing() {
		t.settle()
	}
	return err
}

// takeSteps gives the device the steps that are left of this epoch.
func (t *training) takeSteps(ctx context.Context, order []int32) error {
	t.d.Schedule(order, t.schedule())
	for t.step < t.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.step++
		if t.step < t.steps {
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
	return nil
}

// settle waits for the last epoch's training scores, if they are still owed, and reports that epoch.
// It comes before anything shows or saves the history.
func (t *training) settle() {
	if t.trainScore == nil {
		return
	}
	last := &t.history[len(t.history)-1]
	last.Train, t.trainScore = <-t.trainScore, nil
	t.report(last.Train, float64(len(t.history)))
}

func (t *training) pausing() bool {
	pause := t.stage.pause()
	return pause > 0 && len(t.history) >= pause
}

// schedule lays out the steps that are left of this epoch.
func (t *training) schedule() []compute.Step {
	r, epoch := t.stage.run, len(t.history)
	steps := make([]compute.Step, 0, t.steps-t.step)
	for i := t.step; i < t.steps; i++ {
		done := epoch*t.steps + i
		factor := r.Schedule.factor(epoch, float64(done)/float64(r.Epochs*t.steps))
		rate, size := r.Trainer.gains(done + 1)
		steps = append(steps,
			compute.Step{First: i * t.batch, Number: done + 1, Rate: float32(rate * factor), Size: float32(size)})
	}
	return steps
}
