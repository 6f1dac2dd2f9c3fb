package train

import (
	"context"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// A Solver sets a stage's weights, in whole passes over the training rows.
type Solver interface {
	Traits() Traits
	// Begin prepares the passes. The fit's net and feed are ready.
	Begin(f *Fit) (Passes, error)
}

// Passes is a solver at work. The fit calls Next until there is a reason to Stop.
type Passes interface {
	// Next does what is left of the pass under way, and gives its scores to [Fit.Record]. It returns
	// within a second or so if ctx is cancelled, and meanwhile calls [Fit.Report] and [Fit.Save] as they fall due.
	Next(ctx context.Context) error
	// Stop returns why there is to be no other pass, or "".
	Stop() Stop

	// Step returns how far the pass under way has got, and how far it has to go in all.
	Step() (done, all int)
	// Save adds to a checkpoint all that the solver needs in order to go on from this step, to the same bits.
	// The fit saves the net's tensors and the history. What is added need last only until the next step.
	Save(to safetensors.Map) error
	// Resume goes on from a step, with what Save added there.
	Resume(step int, from safetensors.Source) error
}

// Traits are what a fit must know of its solver.
type Traits struct {
	Name string // of the trainer that users write

	Gradients  bool // it needs the derivative of every layer from the lowest learning one up
	OutputOnly bool // it leaves every hidden layer as it is

	// These are advice, in part of a sentence each.
	IfDiverged     []string // such as "lower Adam's Rate from 0.1"
	IfNoBetter     string   // than the baseline, such as "another Alpha than 0.1"
	IfStillGaining string   // in the last passes; empty if more of them cannot be had
}
