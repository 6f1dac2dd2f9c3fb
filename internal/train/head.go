package train

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Head says what a net's outputs mean and what they cost. It holds nothing that training
// changes: what is learned is in the tensors of the output layer.
//
// Outputs are given one row after another, and the rows are numbers in a set.
type Head interface {
	// Outputs is how many values the output layer gives for a row.
	Outputs() int
	// Targets returns what the loss compares the outputs with, for each of a set's training rows.
	Targets(set *data.Set) (compute.Table, error)
	// Loss prepares the loss of batches of at most so many rows.
	Loss(d compute.Device, batch int) Loss

	// Predict turns one row of outputs into the classes' probabilities, or into values in the targets' units.
	Predict(dst []float64, outputs []float32)
	// Score measures the outputs for some rows.
	Score(outputs []float32, set *data.Set, rows []int32) score.Score
	// Baseline is the Score of a model that ignores its inputs.
	Baseline(set *data.Set, rows []int32) score.Score

	// TrialLoss is the loss of a set's validation rows by which short trials are compared. It is positive.
	TrialLoss(outputs []float32, set *data.Set) float64
	// UntrainedLoss is about the loss of a net that knows nothing, and at least 1. A loss far above it has blown up.
	UntrainedLoss(set *data.Set) float64
}

// A Distribution is a regression's head that says how far from its prediction a new observation may lie.
// Each method sets a value for each target, in its own units, from one row of outputs.
type Distribution interface {
	Head
	Deviation(dst []float64, outputs []float32)
	// Quantile gives the values that an observation stays under with probability p, which is between 0 and 1.
	Quantile(dst []float64, outputs []float32, p float64)
}

// A Chooser is a head that takes some of its settings from the data.
type Chooser interface {
	// Chosen says what they are, or is empty.
	Chosen() string
}

// A Loss computes those of a batch's results that are present. It must issue the same operations at every
// step, and allocate nothing.
type Loss func(Batch)

// A Batch is the operands of a Loss, which mean what they do in [compute.Loss].
type Batch struct {
	Outputs, Targets            compute.Matrix
	Each, Grad, History, Totals compute.Matrix
}

// fused returns the operands of the losses that a device computes in one operation.
func (b Batch) fused() compute.Loss {
	return compute.Loss{
		Outputs: b.Outputs, Targets: b.Targets, Each: b.Each, Grad: b.Grad, History: b.History, Totals: b.Totals,
	}
}

// EachRow returns the values that one of a head's methods gives for many rows of outputs, so many for each.
func EachRow(h Head, outputs []float32, width int, method func(dst []float64, outputs []float32)) []float64 {
	rows := len(outputs) / h.Outputs()
	values := make([]float64, rows*width)
	for i := range rows {
		method(values[i*width:][:width], outputs[i*h.Outputs():][:h.Outputs()])
	}
	return values
}

// QuantileAt returns a distribution's Quantile at p, as EachRow takes it.
func QuantileAt(d Distribution, p float64) func(dst []float64, outputs []float32) {
	return func(dst []float64, outputs []float32) { d.Quantile(dst, outputs, p) }
}

// coverage returns the share of some rows' targets that lie in a distribution's intervals.
func coverage(d Distribution, outputs []float32, set *data.Set, rows []int32) float64 {
	low := EachRow(d, outputs, len(set.Targets), QuantileAt(d, (1-score.Level)/2))
	high := EachRow(d, outputs, len(set.Targets), QuantileAt(d, (1+score.Level)/2))
	return score.Covered(low, high, set.TargetsOf(rows))
}

// Pick returns the values at some places.
func Pick(values, at []int32) []int32 {
	picked := make([]int32, len(at))
	for i, j := range at {
		picked[i] = values[j]
	}
	return picked
}
