package study

import (
	"errors"
	"math"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A job is a run to be fitted as far as a pause, and what there is of it.
type job struct {
	run   hybridnet.Run
	pause int    // as Fitter.Pause
	label string // in a study, its trial's values and its repeat and fold

	// These are what hybridnet's Look or Fit last returned. Both are nil before the first look.
	model *hybridnet.Model
	err   error

	objective hybridnet.Metric // of a study that names none, and starts with this run

	repeat, fold int
	pruned       bool
	trained      bool    // in some part, by this process
	unstored     bool    // the store does not keep its stages, so they are fitted in one go
	kinds        []kinds // of its stages, kept for the estimates of time
}

// ended reports whether the run has finished, diverged or failed.
func (j *job) ended() bool {
	return (j.model != nil || j.err != nil) && !errors.Is(j.err, hybridnet.ErrUnfinished)
}

// inLastStage reports whether the job's model is that of the run's own stage.
func (j *job) inLastStage() bool {
	return j.model != nil && len(j.model.Run.Stages()) == len(j.run.Stages())
}

// epochs is the length of the run's own stage, or 0 if that is yet to be chosen.
func (j *job) epochs() int {
	if j.inLastStage() {
		return j.model.Run.Epochs
	}
	return j.run.Epochs
}

// reached reports whether there is nothing to train before the pause.
func (j *job) reached() bool {
	return j.ended() || j.pause > 0 && j.inLastStage() && len(j.model.History) >= j.pause
}

// look brings the job up to date with the store.
func (j *job) look(f hybridnet.Fitter) {
	if j.reached() {
		return
	}
	j.model, j.err = f.Look(j.run)
	if j.model != nil && j.trained {
		j.model.FromStore = false
	}
}

// goesPastPause reports whether the run was still going at its pause, whatever came after.
func (j *job) goesPastPause() bool {
	if !j.inLastStage() || len(j.model.History) < j.pause {
		return false
	}
	return len(j.model.History) > j.pause || j.err != nil
}

// bestSoFar is the best validation score up to the pause, or NaN if the run failed before it.
func (j *job) bestSoFar(objective hybridnet.Metric) float64 {
	if !j.inLastStage() || j.err != nil && len(j.model.History) < j.pause {
		return math.NaN()
	}
	best := math.Inf(-1)
	for _, e := range j.model.History[:min(j.pause, len(j.model.History))] {
		best = max(best, describe.Merit(objective, e.Validation.Of(objective)))
	}
	return describe.Merit(objective, best)
}

func (j *job) score(objective hybridnet.Metric) float64 {
	switch j.state() {
	case Pruned:
		return j.bestSoFar(objective)
	case Done:
		return Validation(objective).Of(j.model)
	}
	return math.NaN()
}

func (j *job) state() State {
	switch {
	case j.pruned:
		return Pruned
	case !j.ended():
		return Unfinished
	case errors.Is(j.err, hybridnet.ErrDiverged):
		return Diverged
	case j.err != nil:
		return Failed
	}
	return Done
}
