package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// lookEvery is how often training looks at its loss, to report it and to notice divergence.
const lookEvery = 100 * time.Millisecond

// training is a stage's loop over epochs.
type training struct {
	stage *stage
	*lesson
	inference  *nn.Inference
	full, last func() // a step on a whole batch, and on an epoch's last
	steps      int    // in an epoch

	weights, best map[string]compute.Matrix // what is learning, and its values at the best epoch

	history []Epoch
	step    int       // how many of this epoch's are done
	began   time.Time // this epoch, had it never been interrupted
	looked  time.Time
	saved   time.Time
}

func newTraining(ctx context.Context, s *stage) (*training, error) {
	frozen, upper := s.net.stack.Split(s.d)
	rows, batch := len(s.set.Train), s.batch()
	f, err := newFeed(s.d, s.set, s.pre, frozen, batch)
	if err != nil {
		return nil, err
	}
	if len(frozen) > 0 {
		s.status("computing the frozen layers' outputs")
		if err := f.keep(ctx, rows+len(s.set.Validation)); err != nil {
			return nil, err
		}
	}
	t := &training{
		stage:     s,
		lesson:    &lesson{d: s.d, stack: upper, feed: f, batch: batch, l2: s.run.L2, state: map[string]compute.Matrix{}},
		inference: upper.Inference(s.d, f.width(), 0),
		steps:     (rows + batch - 1) / batch,
		weights:   s.net.matrices(true), best: map[string]compute.Matrix{},
	}
	for name, w := range t.weights {
		t.best[name] = s.d.Alloc(w.Rows, w.Cols)
	}
	t.copyAll(t.best, t.weights)
	step := s.run.Trainer.begin(t.lesson)
	record := func(n int) func() { return s.d.Record(func() { step(n); s.d.Tick() }) }
	t.full, t.last = record(batch), record(rows-(t.steps-1)*batch)
	t.began = time.Now()
	t.saved = t.began
	return t, nil
}

func (t *training) copyAll(dst, src map[string]compute.Matrix) {
	for name, m := range src {
		t.d.Copy(dst[name], m)
	}
}

// run trains until there is a reason to stop.
func (t *training) run(ctx context.Context) (*Model, error) {
	var err error
	stop := t.reasonToStop()
	for ; stop == "" && err == nil; stop = t.reasonToStop() {
		err = t.epoch(ctx)
	}
	var m *Model
	if errors.Is(err, ErrDiverged) {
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

// bestEpoch returns the epoch to keep, and the last that gained on the watched score. Both are -1 at first.
func bestEpoch(history []Epoch, watch Metric) (best, gained int) {
	best, gained = -1, -1
	for i, e := range history {
		gain := 1.0
		if best >= 0 {
			gain = watch.gain(e.Validation, history[best].Validation)
		}
		switch {
		case gain > 0:
			best, gained = i, i
		case gain < 0:
		case e.Validation.Loss < history[best].Validation.Loss:
			best = i
		}
	}
	return best, gained
}

func (t *training) reasonToStop() Stop {
	r := t.stage.run
	if len(t.history) >= r.Epochs {
		return Completed
	}
	if r.Patience == 0 {
		return ""
	}
	if _, gained := bestEpoch(t.history, r.Watch); len(t.history)-1-gained >= r.Patience {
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
		if err := t.look(); err != nil {
			return err
		}
	}

	outputs, err := compute.Download(t.d, t.feed.outputs)
	if err != nil {
		return err
	}
	e := Epoch{Train: measure(outputs, s.set, pick(s.set.Train, order))}
	t.inference.Refresh()
	if outputs, err = t.feed.apply(ctx, t.inference, len(s.set.Train), len(s.set.Validation)); err != nil {
		return err
	}
	e.Validation = measure(outputs, s.set, s.set.Validation)
	if _, err := t.running(); err != nil || !finite(e.Train.Loss+e.Validation.Loss) {
		return cmp.Or(err, ErrDiverged)
	}
	e.Time = time.Since(t.began)
	t.history, t.step, t.began = append(t.history, e), 0, time.Now()
	if best, _ := bestEpoch(t.history, s.run.Watch); best == len(t.history)-1 {
		t.copyAll(t.best, t.weights)
	}
	t.d.Fill(t.feed.totals, 0)
	t.report(e.Train)
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// schedule lays out the steps that are left of this epoch.
func (t *training) schedule() []compute.Step {
	r, epoch := t.stage.run, len(t.history)
	steps := make([]compute.Step, 0, t.steps-t.step)
	for i := t.step; i < t.steps; i++ {
		done := epoch*t.steps + i
		factor := r.Schedule.factor(epoch, float64(done)/float64(r.Epochs*t.steps))
		steps = append(steps, compute.Step{First: i * t.batch, Number: done + 1, Rate: float32(r.Trainer.rate() * factor)})
	}
	return steps
}

// look checks the loss, reports and saves a checkpoint, as each falls due.
func (t *training) look() error {
	now := time.Now()
	if now.Sub(t.saved) >= cmp.Or(t.stage.Checkpoint, 30*time.Second) {
		t.saveCheckpoint()
	}
	if now.Sub(t.looked) < lookEvery {
		return nil
	}
	running, err := t.running()
	if err == nil {
		t.report(running)
	}
	return err
}

// running returns the epoch's training score so far, or ErrDiverged.
func (t *training) running() (Score, error) {
	totals, err := compute.Download(t.d, t.feed.totals)
	if err != nil {
		return Score{}, err
	}
	s, rows := unmeasured(), float64(min(t.step*t.batch, len(t.stage.set.Train)))
	if s.Loss, s.Accuracy = float64(totals[0])/rows, float64(totals[1])/rows; !finite(s.Loss) {
		return s, ErrDiverged
	}
	return s, nil
}

func (t *training) report(train Score) {
	t.looked = time.Now()
	if t.stage.Progress == nil {
		return
	}
	// The last few epochs say best how long the next will take.
	recent := t.history[max(0, len(t.history)-5):]
	spent := time.Since(t.began)
	for _, e := range recent {
		spent += e.Time
	}
	p := Progress{Epoch: t.position(), Train: train, History: slices.Clip(t.history)}
	if done := p.Epoch - float64(len(t.history)-len(recent)); spent >= lookEvery || len(recent) > 0 {
		p.Left = time.Duration(min(float64(spent)/done*(float64(t.stage.run.Epochs)-p.Epoch), 1<<62))
	}
	t.stage.tell(p)
}
