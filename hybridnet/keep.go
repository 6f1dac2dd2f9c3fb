package hybridnet

import (
	"context"
	"math"
	"slices"
)

// startCompetes lets tests see the weights of epochs that do worse than their start.
var startCompetes = true

// scoreStart validates the net that a stage takes over whole, so that the epochs must beat it to be kept.
func (t *training) scoreStart(ctx context.Context) error {
	s := t.stage
	t.rewire()
	outputs, err := t.feed.apply(ctx, t.inference, len(s.set.Train), len(s.set.Validation))
	if err != nil {
		return err
	}
	start := s.task.measure(outputs, s.set, s.set.Validation)
	if !math.IsNaN(start.Loss) {
		t.start = &start
	}
	return nil
}

// keptScore returns the validation score of the weights that are kept so far, if there are any.
func (t *training) keptScore() (_ Score, ok bool) {
	switch {
	case t.kept >= 0:
		return t.history[t.kept].Validation, true
	case t.start != nil:
		return *t.start, true
	}
	return Score{}, false
}

// add appends an epoch to the history, and reports whether it is the one to keep.
func (t *training) add(e Epoch) bool {
	i := len(t.history)
	best, ok := t.keptScore()
	t.history = append(t.history, e)
	gain := t.stage.run.Watch.gain(e.Validation, best)
	switch {
	case !ok:
		gain = 1
	case t.exploded(e.Validation) != t.exploded(best):
		gain = best.Loss - e.Validation.Loss // a net that has blown up can still rank its answers well
	}
	switch {
	case gain > 0:
		t.kept, t.gained = i, i
	case gain < 0:
	case e.Validation.Loss < best.Loss:
		t.kept = i
	}
	return t.kept == i
}

// explosion is how many times the loss of a net that knows nothing shows that training has blown up.
const explosion = 30

// untrainedLoss is that of even odds, or of the standardised targets' mean; or the start's, if that is higher.
func (t *training) untrainedLoss() float64 {
	loss := max(1, math.Log(float64(len(t.set.Classes))))
	if t.start != nil {
		loss = max(loss, t.start.Loss)
	}
	return loss
}

func (t *training) exploded(s Score) bool { return s.Loss > explosion*t.untrainedLoss() }

// diverged reports whether the loss, though finite, has blown up for good. A first swing
// may pass, so an epoch that is not the last must be far worse. The validation rows alone
// do not tell, since they may be unlike the training rows.
func (t *training) diverged(ending bool) bool {
	const hopeless = 1e6
	if len(t.history) == 0 {
		return false
	}
	last := t.history[len(t.history)-1]
	limit := hopeless * t.untrainedLoss()
	if ending {
		limit = explosion * t.untrainedLoss()
	}
	return last.Train.Loss > limit && last.Validation.Loss > limit
}

// stillImproving reports whether the least validation loss came at the very end, was clearly under the
// first half's, and still leaves something of the baseline's to gain.
func stillImproving(history []Epoch, baseline Score) bool {
	const clearly, negligible = 0.99, 1e-3
	n := len(history)
	if n < 2 {
		return false
	}
	losses := make([]float64, n)
	for i, e := range history {
		losses[i] = e.Validation.Loss
	}
	end := slices.Min(losses[n-max(1, n/10):])
	return end == slices.Min(losses) && end < clearly*slices.Min(losses[:n/2]) && end > negligible*baseline.Loss
}
