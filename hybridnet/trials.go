package hybridnet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// trials are short trainings of a stage, with narrower layers and perhaps fewer rows, that
// compare settings by the validation loss. They never see a test row, and leave nothing behind.
type trials struct {
	ctx   context.Context
	stage *stage

	batches int // in one of the stage's epochs
	longest int // the most epochs that the stage may have
	steps   int // of a trial

	set       *data.Set // the rows that they use
	net       Net       // the stage's own layers, narrowed
	pace      float64   // times the stage's rate moves the narrow net as fast
	leastGain float64   // the share of the loss that a trial must save to become the best

	done []trial
	best trial
	err  error // after which no more are made
}

// A trial is the outcome of one choice.
type trial struct {
	choice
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

func newTrials(ctx context.Context, s *stage) *trials {
	t := &trials{ctx: ctx, stage: s, leastGain: 0.005}
	t.batches, t.longest = s.batches(), s.mostEpochs()
	t.net, t.pace = s.narrowed()

	narrow := *s
	narrow.run.Net = t.net
	stepWork, trialWork := s.stepWork(), narrow.stepWork()
	// Together they may cost a fifth of the training, or else about two seconds of a core.
	const share, little, usualCount = 0.2, 1e11, 8
	all := t.longest * t.batches
	affordable := max(share*float64(all)*stepWork, little) / (usualCount * trialWork)
	t.steps = min(trialSteps, all, int(min(affordable, 1e9)))

	set := *s.set
	set.Train, set.Test = s.sample("trials' training rows", set.Train, t.steps*s.batch()), nil
	set.Validation = s.sample("trials' validation rows", set.Validation, trialValidation)
	t.set = &set
	return t
}

// mostEpochs is the length that the run names, or else that of one that never overfits.
// A small table needs many epochs to have enough steps.
func (s *stage) mostEpochs() int {
	if s.run.Epochs > 0 {
		return s.run.Epochs
	}
	const (
		wantedEpochs = 40
		fewestSteps  = 1000
		mostSteps    = 4000
		mostWork     = 5e12 // multiply-adds
	)
	steps := min(max(wantedEpochs*s.batches(), fewestSteps), int(min(mostWork/s.stepWork(), mostSteps)))
	return max(s.epochsOf(steps), defaultEpochs(s.run.Data))
}

// stepWork estimates the multiply-adds of a training step.
func (s *stage) stepWork() float64 {
	const passes = 3 // forward, and back to both the inputs and the weights
	return passes * s.rowWork(s.plan()) * float64(s.batch())
}

// sample returns at most n of the rows.
func (s *stage) sample(purpose string, rows []int32, n int) []int32 {
	if len(rows) <= n {
		return rows
	}
	return pick(rows, s.scope().Stream(purpose).Perm(len(rows))[:n])
}

// narrowed returns the stage's own layers with fewer outputs, and how many times higher a rate they need.
func (s *stage) narrowed() (net Net, pace float64) {
	inherited := len(s.run.hidden()) - len(s.run.Net)
	if s.run.unfrozen()[0] < inherited {
		return s.run.Net, 1 // layers that cannot be narrowed learn at the same rate
	}
	return s.run.Net.narrowed()
}

// try makes a trial, unless it has been made, and notes whether it is the best.
func (t *trials) try(c choice) trial {
	if at := slices.IndexFunc(t.done, func(other trial) bool { return other.choice == c }); at >= 0 {
		return t.done[at]
	}
	outcome := trial{choice: c, loss: math.Inf(1)}
	if t.err != nil {
		return outcome
	}
	t.stage.status(fmt.Sprintf("choosing the settings: short trial %d", len(t.done)+1))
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

// start returns the training of a trial, which has no store and reports nothing.
func (t *trials) start(d compute.Device, c choice) (*training, error) {
	s := *t.stage
	s.chain, s.key, s.d = &chain{set: t.set}, "", d
	s.run.Net = t.net
	if c.Alpha == 0 {
		batches := s.batches()
		c.Rate, c.HiddenScale = c.Rate*t.pace, s.hiddenScale(c)
		c.Epochs = max(1, (t.steps+batches/2)/batches)
	}
	s.run = c.apply(s.run)
	if err := s.build(t.ctx, s.plan(), nil); err != nil {
		return nil, err
	}
	return newTraining(t.ctx, &s, nil)
}

// train fills in the outcome of a choice. It gives up once the net is plainly overfitting.
func (t *trials) train(outcome *trial) error {
	const (
		looks   = 20
		clearly = 1.05
	)
	arena := &compute.Arena{Device: t.stage.d}
	defer arena.Close()
	run, err := t.start(arena, outcome.choice)
	if err != nil {
		return err
	}
	epochs := run.stage.run.Epochs
	var trainingAtBest float64
	for epoch, rises := 1, 0; epoch <= epochs && rises < 2; epoch++ {
		run.d.Fill(run.feed.totals, 0)
		if err := run.takeSteps(t.ctx, run.order()); err != nil {
			return err
		}
		run.step, run.history = 0, append(run.history, Epoch{})
		if (epochs-epoch)%max(1, epochs/looks) != 0 {
			continue
		}
		training, validation, err := t.losses(run)
		switch {
		case err != nil:
			return err
		case validation < outcome.loss:
			outcome.loss, outcome.step, trainingAtBest, rises = validation, epoch*run.steps, training, 0
		case validation > clearly*outcome.loss && clearly*training < trainingAtBest:
			rises++
		default:
			rises = 0
		}
		outcome.overfitted = rises > 0 || 2*outcome.step < epochs*run.steps
	}
	return nil
}

// losses returns the summed training loss of a trial's last epoch, and the validation loss, each with the
// classes' weights.
func (t *trials) losses(run *training) (training, validation float64, err error) {
	run.inference.Refresh()
	totals, _, outputs, err := run.feed.validate(t.ctx, run.inference)
	if err != nil {
		return 0, 0, err
	}
	if task := t.stage.task; task.regression() {
		validation = task.measure(outputs, t.set, t.set.Validation).Loss
	} else {
		validation = score.CrossEntropy(outputs, pick(t.set.Labels, t.set.Validation), run.feed.classWeights)
	}
	if !nn.Finite(float64(totals[0]) + validation) {
		err = ErrDiverged
	}
	return float64(totals[0]), validation, err
}
