package search

import (
	"errors"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A Job is a run to be fitted as far as a pause, and what there is of it.
type Job struct {
	Run   hybridnet.Run
	Pause int    // as in hybridnet.Fitter
	Label string // in a study, its trial's values and its repeat and fold

	Repeat int // from 0
	Fold   int // from 1; 0 if there are none

	// Model and Err are what hybridnet's Look or Fit last returned. Both are nil before the first look.
	// A job that is made with an Err has failed, whatever the store has.
	Model *hybridnet.Model
	Err   error

	objective hybridnet.Metric // of a study that names none, and starts with this run

	pruned   bool
	trained  bool        // in some part, by this process
	unstored bool        // the store does not keep its stages, so they are fitted in one go
	kinds    []stageKind // of its stages, kept for the estimates of time
}

// State is what became of a job. Package study gives its users the same words.
type State string

// The states.
const (
	Done       State = "done"
	Pruned     State = "pruned"
	Diverged   State = "diverged"
	Failed     State = "failed"
	Unfinished State = "unfinished"
)

// State returns what has become of the job so far.
func (j *Job) State() State {
	switch {
	case j.pruned:
		return Pruned
	case !j.ended():
		return Unfinished
	case errors.Is(j.Err, hybridnet.ErrDiverged):
		return Diverged
	case j.Err != nil:
		return Failed
	}
	return Done
}

// ended reports whether the run has finished, diverged or failed.
func (j *Job) ended() bool {
	return (j.Model != nil || j.Err != nil) && !errors.Is(j.Err, hybridnet.ErrUnfinished)
}

// InLastStage reports whether the job's model is that of the run's own stage.
func (j *Job) InLastStage() bool {
	return j.Model != nil && len(j.Model.Run.Stages()) == len(j.Run.Stages())
}

// epochs is the length of the run's own stage, or 0 if that is yet to be chosen.
func (j *Job) epochs() int {
	if j.InLastStage() {
		return j.Model.Run.Epochs
	}
	return j.Run.Epochs
}

// Reached reports whether the job has ended, well or not, or has come to its pause.
func (j *Job) Reached() bool {
	return j.ended() || j.Pause > 0 && j.InLastStage() && len(j.Model.History) >= j.Pause
}

func allReached(jobs []*Job) bool {
	return !slices.ContainsFunc(jobs, func(j *Job) bool { return !j.Reached() })
}

// countEnded counts the jobs that need no more training, the pruned and the failed among them.
func countEnded(jobs []*Job) (n int) {
	for _, j := range jobs {
		if j.State() != Unfinished {
			n++
		}
	}
	return n
}

// goesPastPause reports whether the run was still going at its pause, whatever came after.
func (j *Job) goesPastPause() bool {
	if !j.InLastStage() || len(j.Model.History) < j.Pause {
		return false
	}
	return len(j.Model.History) > j.Pause || j.Err != nil
}

// bestSoFar is the best validation score up to the pause, or NaN if the run failed before it.
func (j *Job) bestSoFar(objective hybridnet.Metric) float64 {
	if !j.InLastStage() || j.Err != nil && len(j.Model.History) < j.Pause {
		return math.NaN()
	}
	best := math.NaN()
	for _, e := range j.Model.History[:min(j.Pause, len(j.Model.History))] {
		score := e.Validation.Of(objective)
		if describe.Compare(objective, score, best) > 0 {
			best = score
		}
	}
	return best
}

// Score is the objective at the kept epoch, or a pruned job's best before it was pruned. Otherwise it is NaN.
func (j *Job) Score(objective hybridnet.Metric) float64 {
	switch j.State() {
	case Pruned:
		return j.bestSoFar(objective)
	case Done:
		return ValidationScore(j.Model, objective)
	}
	return math.NaN()
}
