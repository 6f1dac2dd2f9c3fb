package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
)

// ErrDiverged is wrapped by the error of a solver whose loss has blown up.
var ErrDiverged = errors.New("training diverged")

// Options are a fit's circumstances, which are known before its data is read.
type Options struct {
	Stage     int // its number in the run, from 1
	Seed      uint64
	Precision compute.Precision

	Devices  device.Choice
	Threads  int
	Interval time.Duration // between checkpoints
	Pause    int           // if not 0, the fit stops once it has so many passes
	Observer Observer
}

// A Fit is the whole state of one stage's training. Its life is [Start], [Fit.Prepare], [Fit.Run] and [Fit.Close].
// The other methods are for solvers.
type Fit struct {
	Options
	Recipe
	Data

	Device compute.Device
	Scope  random.Scope
	Net    *Network
	Feed   *Feed

	// These three are made anew whenever landmarks have been replaced.
	Arena     *compute.Arena // for all else that depends on the landmarks
	Unfrozen  nn.Stack       // the net from its first unfrozen layer up, which takes the feed's rows
	Inference *nn.Inference  // of those layers; it must be refreshed when their tensors have changed

	choice  *Choice
	passes  Passes
	history history
	best    bestWeights
	solved  solved // of a Solved head, once its solver has got so far
	clock   clock
}

// Start opens the device that a fit begins on. If it has the choice, that is the CPU until Prepare knows better.
func Start(o Options) (*Fit, error) {
	f := &Fit{Options: o, Scope: random.Scope{Seed: o.Seed, Name: fmt.Sprintf("stage %d", o.Stage)}}
	first := o.Devices
	first.GPU = !first.CPU
	if err := f.open(first); err != nil {
		return nil, err
	}
	return f, nil
}

// Prepare gives the fit its work, and checks that it can be done.
func (f *Fit) Prepare(r Recipe, d Data) error {
	f.Recipe, f.Data = r, d
	f.keepUnits(r.Layers[0].Settings.InOwnUnits)
	if err := f.preferGPU(); err != nil {
		return err
	}
	return f.check()
}

// Run trains the stage, from a checkpoint if that is not nil. A stage that was paused or cancelled
// has a Result as far as it got, and an error as well. One that diverged has only its Result.
func (f *Fit) Run(ctx context.Context, saved *Checkpoint) (*Result, error) {
	if err := f.complete(ctx, saved); err != nil {
		return nil, err
	}
	if err := f.begin(ctx, saved); err != nil {
		return nil, err
	}
	stop, err := f.solve(ctx)
	if stop == Interrupted {
		f.Save()
		result, err := f.finish(ctx, Interrupted)
		return result, cmp.Or(err, Paused(len(f.history.epochs), f.Epochs))
	}

	var result *Result
	if errors.Is(err, ErrDiverged) || errors.Is(err, linalg.ErrNotFinite) {
		result, err = f.finish(context.WithoutCancel(ctx), Diverged)
	} else if err == nil {
		result, err = f.finish(ctx, stop)
	}
	if err == nil || !errors.Is(err, ctx.Err()) {
		return result, err
	}
	return f.interrupt(ctx, err)
}

// complete spells out the settings that the recipe leaves open.
func (f *Fit) complete(ctx context.Context, saved *Checkpoint) (err error) {
	if f.Open == nil {
		return nil
	}
	if saved != nil {
		f.choice = saved.Choice
	} else if f.choice, err = f.choose(ctx); err != nil {
		return err
	}
	f.choice.Lent = !canChoose(f.Set)
	f.Recipe = f.Open.With(*f.choice)
	return nil
}

// begin makes the net, the feed and the solver's passes.
func (f *Fit) begin(ctx context.Context, saved *Checkpoint) (err error) {
	if err := f.build(ctx, saved); err != nil {
		return err
	}
	f.clock.began = time.Now()
	if err := f.makeFeed(ctx); err != nil {
		return err
	}
	f.clock.saved = time.Now()
	f.Arena = &compute.Arena{Device: f.Device}
	f.rewire()

	f.history = newHistory(f.Watch, f.Head.UntrainedLoss(f.Set), !canChoose(f.Set))
	f.best = newBestWeights(f.Net)
	if saved == nil && f.keepsOutput() && canChoose(f.Set) && !Testing.IgnoreStarts {
		if err := f.scoreStart(ctx); err != nil {
			return err
		}
	}
	if f.passes, err = f.Solver.Begin(f); err != nil || saved == nil {
		return err
	}
	if err := f.resume(saved); err != nil {
		return &CheckpointError{err}
	}
	return nil
}

// rewire passes the landmarks through the frozen layers, and drops all that was made from the last ones.
func (f *Fit) rewire() {
	f.Arena.Close()
	f.Unfrozen = f.Net.Stack.Upper(f.Arena)
	f.Inference = f.Unfrozen.Inference(f.Arena, f.Feed.Width(), 0)
}

// scoreStart validates the net that a stage takes over whole, so that the passes must beat it to be kept.
func (f *Fit) scoreStart(ctx context.Context) error {
	outputs, err := f.ValidationOutputs(ctx)
	if err != nil {
		return err
	}
	start := f.Head.Score(outputs, f.Set, f.Set.Validation)
	if !math.IsNaN(start.Loss) {
		f.history.start = &start
	}
	return nil
}

// solve makes passes until there is a reason to stop. A pause is Interrupted.
func (f *Fit) solve(ctx context.Context) (Stop, error) {
	for {
		if stop := f.passes.Stop(); stop != "" {
			return stop, nil
		}
		if f.pausing() {
			return Interrupted, nil
		}
		if err := f.passes.Next(ctx); err != nil {
			return "", err
		}
	}
}

func (f *Fit) pausing() bool { return f.Pause > 0 && len(f.history.epochs) >= f.Pause }

// interrupt ends a fit that was cancelled.
func (f *Fit) interrupt(ctx context.Context, cause error) (*Result, error) {
	where := fmt.Sprintf("interrupted after %.1f of %d epochs", math.Floor(10*f.position())/10, f.Epochs)
	if f.Save() {
		where += "; fit the run again to go on from its checkpoint"
	}
	result, err := f.finish(ctx, Interrupted)
	return result, cmp.Or(err, fmt.Errorf("%s: %w", where, cause))
}

// A Result is a stage's net and the account of its training.
type Result struct {
	Account
	Tensors safetensors.Map // the layers'
	Device  string
	Notes   []string

	// These are the kept weights' outputs. They are nil if the stage was interrupted, or has no weights to keep.
	Validation, Test []float32

	// Posterior is a Gaussian process's, if it was solved. Unlike one that is opened from the tensors, it has its factor.
	Posterior *Posterior
}

// finish goes back to the best pass's weights, and scores them.
func (f *Fit) finish(ctx context.Context, stop Stop) (*Result, error) {
	if err := f.best.restore(); err != nil {
		return nil, err
	}
	f.rewire()
	if err := f.measureSpreads(); err != nil {
		return nil, err
	}
	if stop == Completed || stop == Stalled {
		if err := f.addMargins(ctx); err != nil {
			return nil, err
		}
	}
	r, err := f.snapshot(stop)
	if err != nil || !r.Scored() {
		return r, err
	}
	if r.Validation, err = f.ValidationOutputs(ctx); err != nil {
		return nil, err
	}
	if r.Test, err = f.Outputs(ctx, len(f.Set.Train)+len(f.Set.Validation), len(f.Set.Test)); err != nil {
		return nil, err
	}
	r.Notes = slices.Concat(f.advice(r.Account), f.Notes, f.precisionNotes())
	r.Posterior, _ = f.solved.Solution.(*Posterior)
	return r, nil
}

// snapshot returns the layers as they are now, and the account so far.
func (f *Fit) snapshot(stop Stop) (*Result, error) {
	tensors, err := f.Net.download()
	if err != nil {
		return nil, err
	}
	for name, t := range f.solved.tensors {
		tensors[TensorName(len(f.Layers)-1, name)] = t
	}
	account := Account{
		Layers: f.Net.Layers, Choice: f.choice, Solution: f.solved.facts,
		History: f.history.epochs, Best: f.history.kept, Start: f.history.start, Final: f.solved.validation, Stop: stop,
	}
	return &Result{Account: account, Tensors: tensors, Device: f.Device.Name()}, nil
}

func (f *Fit) inputShape() compute.Image { return InputShape(f.Set.Schema, f.Preprocessor) }

func (f *Fit) batch() int { return min(f.Batch, len(f.Set.Train)) }

// batches is the number of steps in an epoch.
func (f *Fit) batches() int { return (len(f.Set.Train) + f.batch() - 1) / f.batch() }

// epochsOf returns how many epochs have at least so many steps.
func (f *Fit) epochsOf(steps int) int { return (steps + f.batches() - 1) / f.batches() }

// solverTraits are those of the solver, or of the one that an open recipe will have.
func (f *Fit) solverTraits() Traits {
	if f.Solver == nil {
		return f.Open.With(Choice{}).Solver.Traits()
	}
	return f.Solver.Traits()
}
