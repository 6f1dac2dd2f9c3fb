// Package work lets plans use the rounds and the pool of package study, without
// that package exporting them.
package work

import (
	"context"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
)

// A Job is a run to be fitted as far as a pause, and what there is of it.
type Job struct {
	Run   hybridnet.Run
	Pause int
	Label string

	Refusal error // if not nil, the job has failed with it, whatever the store has

	Model *hybridnet.Model // with Err, what Look or Fit last returned
	Err   error

	Reached bool                // it has ended, well or not, or come to its pause
	Running *hybridnet.Progress // of its stage that is being trained
}

// Package study fills these in as it is initialised.
var (
	// Round returns the jobs that a study.Study is at, and whether others may
	// follow from their results. failed gives the error, if any, with which
	// another process failed to train a key.
	Round func(store string, study any, failed func(key string) error) (jobs []Job, more bool, err error)

	// Look brings jobs up to date with a store.
	Look func(store string, jobs []Job)

	// Fit trains jobs with a study.Fitter, and keeps them up to date for watch,
	// which it calls a few times a second. It returns an error only if ctx is cancelled.
	Fit func(ctx context.Context, fitter any, jobs []Job, watch func(left time.Duration)) error
)
