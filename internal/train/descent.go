package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Descent is the solver that takes a Stepper through shuffled batches. Each pass is an epoch.
type Descent struct {
	Stepper Stepper
	// Schedule multiplies the rate, when so many epochs and that share of all the steps are done.
	Schedule func(epochs int, share float64) float64
	L2       float64
}

// Traits implements Solver.
func (s Descent) Traits() Traits {
	t := s.Stepper.Traits()
	traits := Traits{
		Name: t.Name, Gradients: t.Gradients,
		IfDiverged:     []string{fmt.Sprintf("lower %s's Rate from %g", t.Name, t.Rate)},
		IfNoBetter:     fmt.Sprintf("another Rate than %g, or more epochs", t.Rate),
		IfStillGaining: "more Epochs or a higher Rate",
	}
	if s.L2*t.Rate > 0.5 {
		traits.IfDiverged = append(traits.IfDiverged, fmt.Sprintf("L2 from %g", s.L2))
	}
	return traits
}

// Begin implements Solver.
func (s Descent) Begin(f *Fit) (Passes, error) { return s.begin(f, nil), nil }

// begin takes what stands in for the head's own loss, or nil.
func (s Descent) begin(f *Fit, loss hostLoss) *epochs {
	e := &epochs{Descent: s, fit: f, batches: newBatches(f, s.L2), steps: f.batches()}
	e.batches.host = loss
	e.recordSteps()
	return e
}

// epochs is a Descent at work.
type epochs struct {
	Descent
	fit     *Fit
	batches *Batches

	full, last  func() // a step on a whole batch, and on an epoch's last
	step, steps int    // of this epoch's, how many are done and how many there are
	exact       bool   // some layer may need factoring again

	owed chan score.Score // brings the last epoch's training score, if the history does not have it yet
}

// recordSteps has the device record the steps, unless a user's own code must run within them.
func (e *epochs) recordSteps() {
	f := e.fit
	e.exact = f.Unfrozen.HasExact()
	step := e.Stepper.Begin(e.batches)
	onHost := slices.ContainsFunc(f.Net.Stack, func(l nn.Level) bool { return nn.OnHost(l.Layer) })
	record := func(rows int) func() {
		whole := func() {
			step(rows)
			f.Device.Tick()
		}
		if onHost || e.batches.host != nil {
			return whole
		}
		return f.Device.Record(whole)
	}
	e.full = record(f.batch())
	e.last = record(len(f.Set.Train) - (e.steps-1)*f.batch())
}

func (e *epochs) Step() (done, all int) { return e.step, e.steps }

func (e *epochs) Stop() Stop {
	f := e.fit
	var stop Stop
	switch {
	case len(f.history.epochs) >= f.Epochs:
		stop = Completed
	case f.Patience > 0 && f.history.idle() >= f.Patience:
		stop = Stalled
	}
	if f.history.diverged(stop != "") {
		return Diverged
	}
	return stop
}

func (e *epochs) Next(ctx context.Context) error {
	epoch := len(e.fit.history.epochs)
	order := e.order(epoch)
	err := e.takeSteps(ctx, epoch, order)
	e.settle()
	if err != nil {
		return err
	}
	if err := e.validate(ctx, order); err != nil {
		return err
	}
	err = e.redraw()
	if err != nil || e.Stop() != "" || e.fit.pausing() {
		e.settle()
	}
	return err
}

// order returns the places of the training rows in an epoch.
func (e *epochs) order(epoch int) []int32 {
	return e.fit.Scope.Stream(fmt.Sprintf("epoch %d", epoch)).Perm(len(e.fit.Set.Train))
}

// takeSteps gives the device the steps that are left of an epoch.
func (e *epochs) takeSteps(ctx context.Context, epoch int, order []int32) error {
	e.fit.Device.Schedule(order, e.schedule(epoch))
	for e.step < e.steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		e.step++
		if e.step < e.steps {
			e.full()
		} else {
			e.last()
		}
		if err := e.refactor(e.step % e.steps); err != nil {
			return err
		}
		if err := e.attend(); err != nil {
			return err
		}
	}
	return nil
}

// schedule lays out the steps that are left of an epoch.
func (e *epochs) schedule(epoch int) []compute.Step {
	steps := make([]compute.Step, 0, e.steps-e.step)
	for i := e.step; i < e.steps; i++ {
		done := epoch*e.steps + i
		factor := e.Schedule(epoch, float64(done)/float64(e.fit.Epochs*e.steps))
		rate, size := e.Stepper.Gains(done + 1)
		steps = append(steps, compute.Step{
			First: i * e.fit.batch(), Number: done + 1, Rate: float32(rate * factor), Size: float32(size),
		})
	}
	return steps
}

// attend saves a checkpoint and reports the loss, as each falls due. That is also when it notices divergence.
func (e *epochs) attend() error {
	f := e.fit
	if f.SaveDue() {
		e.settle()
		f.Save()
	}
	if !f.ReportDue() {
		return nil
	}
	e.settle()
	totals, err := compute.Download(f.Device, e.batches.totals)
	if err != nil {
		return err
	}
	running := e.scoreOf(totals)
	if !nn.Finite(running.Loss) {
		return ErrDiverged
	}
	f.Report(running)
	return nil
}

// scoreOf turns the epoch's totals so far into a loss and an accuracy.
func (e *epochs) scoreOf(totals []float32) score.Score {
	set := e.fit.Set
	rows := float64(min(e.step*e.fit.batch(), len(set.Train)))
	s := score.Unmeasured()
	s.Loss = float64(totals[0]) / rows
	s.Accuracy = float64(totals[1]) / rows
	if len(set.Classes) == 0 {
		s.Accuracy = math.NaN()
	}
	return s
}

// validate ends an epoch whose rows came in the given order.
func (e *epochs) validate(ctx context.Context, order []int32) error {
	f := e.fit
	results, err := e.batches.readEpoch(ctx)
	if err != nil {
		return err
	}
	owed := make(chan score.Score, 1)
	go func() { owed <- f.Head.Score(results.training, f.Set, Pick(f.Set.Train, order)) }()
	validation := f.Head.Score(results.validation, f.Set, f.Set.Validation)

	// A GPU does not wait for the training rows' scores. Until settle, the totals stand in for them.
	overlap := f.Device.Traits().Remote
	training := e.scoreOf(results.totals)
	if !overlap {
		training = <-owed
	}
	if !nn.Finite(float64(results.totals[0])) {
		return ErrDiverged
	}
	if err := f.Record(training, validation); err != nil {
		return err
	}
	e.step = 0
	f.Device.Fill(e.batches.totals, 0)
	if overlap {
		e.owed = owed
	} else {
		f.Report(training)
	}
	return nil
}

// settle waits for the last epoch's training scores, if they are still owed, and reports that epoch.
// It comes before anything shows or saves the history.
func (e *epochs) settle() {
	if e.owed == nil {
		return
	}
	history := e.fit.history.epochs
	last := &history[len(history)-1]
	last.Train = <-e.owed
	e.owed = nil
	e.fit.reportAt(float64(len(history)), last.Train)
}

// redraw gives new landmarks to the layers whose time it is, if another epoch follows.
func (e *epochs) redraw() error {
	f, net := e.fit, e.fit.Net
	done, changed := len(f.history.epochs), false
	for i, level := range net.Stack {
		if !level.Learn || !nn.RedrawsAfter(level.Layer, done) || e.Stop() != "" {
			continue
		}
		raw := net.landmarks[TensorName(i, nn.LandmarksName)].Float64s()
		if err := nn.Redraw(f.Device, level.Layer, net.scopes[i], f.rowsBelow(i), raw, done); err != nil {
			return err
		}
		if err := net.setLandmarks(i, raw); err != nil {
			return err
		}
		changed = true
	}
	if !changed {
		return nil
	}
	f.rewire()
	e.recordSteps()
	return e.refactor(0) // an exact layer may lie above
}

// refactor keeps the exact layers exact, so many steps into an epoch.
func (e *epochs) refactor(step int) error {
	if !e.exact {
		return nil
	}
	done, err := e.fit.Unfrozen.Refactor(e.fit.Device, step)
	if done {
		e.batches.Net.Refresh()
	}
	return err
}

// The names of a Descent's tensors in a checkpoint begin with these.
const (
	stepperPrefix = "trainer."
	epochPrefix   = "epoch."
)

// soFar returns the epoch's totals, and the outputs for at most so many of its rows.
func (e *epochs) soFar(rows int) map[string]compute.Matrix {
	b := e.batches
	return map[string]compute.Matrix{"outputs": b.training.Top(min(rows, b.training.Rows)), "totals": b.totals}
}

func (e *epochs) Save(to safetensors.Map) error {
	if err := saveAll(e.fit.Device, to, stepperPrefix, e.batches.state); err != nil {
		return err
	}
	rows := max(e.step*e.fit.batch(), 1) // a file has no empty tensor
	return saveAll(e.fit.Device, to, epochPrefix, e.soFar(rows))
}

func (e *epochs) Resume(step int, from safetensors.Source) error {
	e.step = step
	outputs, err := from(epochPrefix + "outputs")
	if err != nil {
		return err
	}
	if err := fillAll(e.fit.Device, from, stepperPrefix, e.batches.state); err != nil {
		return err
	}
	return fillAll(e.fit.Device, from, epochPrefix, e.soFar(max(outputs.Rows, step*e.fit.batch())))
}
