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

// PredictAll is a head's Predict for many rows, each of which gives so many values.
func PredictAll(h Head, outputs []float32, width int) []float64 {
	rows := len(outputs) / h.Outputs()
	values := make([]float64, rows*width)
	for i := range rows {
		h.Predict(values[i*width:][:width], outputs[i*h.Outputs():][:h.Outputs()])
	}
	return values
}

// Pick returns the values at some places.
func Pick(values, at []int32) []int32 {
	picked := make([]int32, len(at))
	for i, j := range at {
		picked[i] = values[j]
	}
	return picked
}
