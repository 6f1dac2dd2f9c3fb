package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// trials are short trainings of a stage, with narrower layers and perhaps fewer rows, that
// compare settings by the validation loss. They never see a test row, and leave nothing behind.
type trials struct {
	ctx context.Context
	fit *Fit

	batches int // in one of the stage's epochs
	longest int // the most epochs that the stage may have
	steps   int // of a trial

	narrow func(Choice) Recipe // of a trial
	pace   float64             // times the stage's rate moves its net as fast

	set       *data.Set // the rows that they use
	leastGain float64   // the share of the loss that a trial must save to become the best

	done []trial
	best trial
	err  error // after which no more are made
}

// A trial is the outcome of one choice.
type trial struct {
	Choice
	loss       float64 // the least on the validation rows; +Inf if it diverged
	step       int     // at which it was reached
	overfitted bool    // the loss then rose, while the training rows' fell
}

// The size of a trial.
const (
	trialSteps       = 600
	fewestTrialSteps = 40
	trialValidation  = 4000 // rows
)

func newTrials(ctx context.Context, f *Fit) *trials {
	t := &trials{ctx: ctx, fit: f, batches: f.batches(), longest: f.mostEpochs(), leastGain: 0.005}
	t.narrow, t.pace = f.Open.Narrow, f.Open.Pace
	if !fits(t.narrow(Choice{}).Layers, f.inputShape()) {
		t.narrow, t.pace = f.Open.With, 1
	}

	// Together they may cost a fifth of the training, or else about two seconds of a core.
	const share, little, usualCount = 0.2, 1e11, 8
	stepWork, trialWork := f.stepWork(f.Layers), f.stepWork(t.narrow(Choice{}).Layers)
	all := t.longest * t.batches
	affordable := max(share*float64(all)*stepWork, little) / (usualCount * trialWork)
	t.steps = min(trialSteps, all, int(min(affordable, 1e9)))

	set := *f.Set
	set.Train, set.Validation = f.lend()
	set.Train = f.sample("trials' training rows", set.Train, t.steps*f.batch())
	set.Validation = f.sample("trials' validation rows", set.Validation, trialValidation)
	set.Test = nil
	t.set = &set
	return t
}

// mostEpochs is the length that the run names, or else that of one that never overfits.
// A small table needs many epochs to have enough steps.
func (f *Fit) mostEpochs() int {
	if f.Epochs > 0 {
		return f.Epochs
	}
	const (
		wantedEpochs = 40
		fewestSteps  = 1000
		mostSteps    = 4000
		mostWork     = 5e12 // multiply-adds
	)
	wanted := max(wantedEpochs*f.batches(), fewestSteps)
	affordable := int(min(mostWork/f.stepWork(f.Layers), mostSteps))
	return max(f.epochsOf(min(wanted, affordable)), f.Open.FewestEpochs)
}

// sample returns at most n of the rows.
func (f *Fit) sample(purpose string, rows []int32, n int) []int32 {
	if len(rows) <= n {
		return rows
	}
	return Pick(rows, f.Scope.Stream(purpose).Perm(len(rows))[:n])
}

// try makes a trial, unless it has been made, and notes whether it is the best.
func (t *trials) try(c Choice) trial {
	if at := slices.IndexFunc(t.done, func(other trial) bool { return other.Choice == c }); at >= 0 {
		return t.done[at]
	}
	outcome := trial{Choice: c, loss: math.Inf(1)}
	if t.err != nil {
		return outcome
	}
	t.fit.Status(fmt.Sprintf("choosing the settings: short trial %d", len(t.done)+1))
	err := t.train(&outcome)
	if !errors.Is(err, ErrDiverged) && !errors.Is(err, linalg.ErrNotFinite) {
		t.err = err
	}
	if len(t.done) == 0 || outcome.loss < (1-t.leastGain)*t.best.loss {
		t.best = outcome
	}
	t.done = append(t.done, outcome)
	return outcome
}

// silence is the Observer of a trial.
type silence struct{}

func (silence) Progress(Progress)                                 {}
func (silence) Note(string)                                       {}
func (silence) Checkpoint(func() (*Result, Position, error)) bool { return false }

// train fills in the outcome of a choice.
func (t *trials) train(outcome *trial) error {
	stage := t.fit
	arena := &compute.Arena{Device: stage.Device}
	defer arena.Close()
	f := &Fit{Options: stage.Options, Recipe: stage.Recipe, Data: stage.Data, Device: arena, Scope: stage.Scope}
	f.Observer, f.Set = silence{}, t.set

	c := outcome.Choice
	if c.Alpha == 0 {
		c.HiddenScale = stage.hiddenScale(c)
		c.Rate *= t.pace
		c.Epochs = max(1, (t.steps+f.batches()/2)/f.batches())
	}
	f.Recipe = t.narrow(c)
	if err := f.begin(t.ctx, nil); err != nil {
		return err
	}
	if e, ok := f.passes.(*epochs); ok {
		return t.descend(e, outcome)
	}
	if _, err := f.solve(t.ctx); err != nil {
		return err
	}
	outcome.loss = f.history.epochs[f.history.kept].Validation.Loss
	return nil
}

// descend takes a trial's epochs, and validates only some of them. It gives up once the net is plainly overfitting.
func (t *trials) descend(e *epochs, outcome *trial) error {
	const (
		looks   = 20
		clearly = 1.05
	)
	all := e.fit.Epochs
	var trainingAtBest float64
	for done, rises := 1, 0; done <= all && rises < 2; done++ {
		e.step = 0
		e.fit.Device.Fill(e.batches.totals, 0)
		if err := e.takeSteps(t.ctx, done-1, e.order(done-1)); err != nil {
			return err
		}
		if (all-done)%max(1, all/looks) != 0 {
			continue
		}
		results, err := e.batches.readEpoch(t.ctx)
		if err != nil {
			return err
		}
		training := float64(results.totals[0])
		validation := e.fit.Head.TrialLoss(results.validation, t.set)
		switch {
		case !nn.Finite(training + validation):
			return ErrDiverged
		case validation < outcome.loss:
			outcome.loss, outcome.step = validation, done*e.steps
			trainingAtBest, rises = training, 0
		case validation > clearly*outcome.loss && clearly*training < trainingAtBest:
			rises++
		default:
			rises = 0
		}
		outcome.overfitted = rises > 0 || 2*outcome.step < all*e.steps
	}
	return nil
}

// fits reports whether each layer suits its inputs. Once it is narrowed, a
// residual block may no longer give back the width that it takes.
func fits(layers []Layer, in compute.Image) bool {
	for _, l := range layers {
		built := l.Settings.Build(in, random.Scope{})
		if nn.Check(built) != nil {
			return false
		}
		in = nn.ShapeOf(built)
	}
	return true
}
