package train

import (
	"context"
	"maps"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// An Epoch is the scores of one pass over the training rows.
type Epoch struct {
	Train, Validation score.Score
	Time              time.Duration
}

// Stop is why training ended, as in hybridnet.Stop.
type Stop string

// The reasons to stop.
const (
	Completed   Stop = "all epochs done"
	Stalled     Stop = "no progress"
	Diverged    Stop = "diverged"
	Interrupted Stop = "interrupted"
)

// An Account tells how a stage was trained.
type Account struct {
	Layers   []Layer // with every γ
	Choice   *Choice // if the run names no trainer
	Solution *Facts  // of a Solved head
	History  []Epoch
	Best     int          // the index of the pass that was kept, or -1
	Start    *score.Score // on the validation rows, of a net that the stage took over whole
	Final    *score.Score // on the validation rows, of a head that was solved or widened after the passes
	Stop     Stop
}

// Kept returns the validation score of the weights that were kept.
func (a *Account) Kept() score.Score {
	switch {
	case a.Final != nil:
		return *a.Final
	case a.Best >= 0:
		return a.History[a.Best].Validation
	case a.Start != nil:
		return *a.Start
	}
	return score.Unmeasured()
}

// Scored reports whether the stage ended with weights to keep, and so has predictions.
func (a *Account) Scored() bool { return (a.Best >= 0 || a.Start != nil) && a.Stop != Interrupted }

// Record ends a pass with its scores. If they are the best so far, the net's present weights are the ones
// to keep. It returns ErrDiverged if a loss is not finite.
func (f *Fit) Record(training, validation score.Score) error {
	if !nn.Finite(training.Loss) || len(f.Set.Validation) > 0 && !nn.Finite(validation.Loss) {
		return ErrDiverged
	}
	e := Epoch{Train: training, Validation: validation, Time: time.Since(f.clock.began)}
	f.clock.began = time.Now()
	if f.history.add(e) {
		f.best.keep()
	}
	return nil
}

// ScorePass ends a pass with the scores of the net as it is now, and reports it.
func (f *Fit) ScorePass(ctx context.Context) error {
	outputs, err := f.Outputs(ctx, 0, len(f.Set.Train))
	if err != nil {
		return err
	}
	training := f.Head.Score(outputs, f.Set, f.Set.Train)
	if outputs, err = f.ValidationOutputs(ctx); err != nil {
		return err
	}
	if err := f.Record(training, f.Head.Score(outputs, f.Set, f.Set.Validation)); err != nil {
		return err
	}
	f.reportAt(float64(len(f.history.epochs)), training)
	return nil
}

// History returns the passes so far, which must not be changed.
func (f *Fit) History() []Epoch { return f.history.epochs }

// fewestValidationRows is how many it takes for the best of many passes to be more than luck.
const fewestValidationRows = 10

// canChoose reports whether a set has enough validation rows to choose by.
func canChoose(set *data.Set) bool { return len(set.Validation) >= fewestValidationRows }

// history is the passes so far, and which of them to keep.
type history struct {
	watch     score.Metric
	untrained float64 // the loss of a net that knows nothing
	keepsLast bool    // there are too few validation rows to choose another

	start  *score.Score
	epochs []Epoch
	kept   int // -1 at first
	gained int // the last pass that gained on the watched score; -1 at first
}

func newHistory(watch score.Metric, untrained float64, keepsLast bool) history {
	return history{watch: watch, untrained: untrained, keepsLast: keepsLast, kept: -1, gained: -1}
}

// add appends a pass, and reports whether it is the one to keep.
func (h *history) add(e Epoch) bool {
	i := len(h.epochs)
	h.epochs = append(h.epochs, e)
	best := h.start
	if h.kept >= 0 {
		best = &h.epochs[h.kept].Validation
	}
	var gain float64
	switch {
	case best == nil || h.keepsLast:
		gain = 1
	case h.exploded(e.Validation) != h.exploded(*best):
		gain = best.Loss - e.Validation.Loss // a net that has blown up can still rank its answers well
	default:
		gain = h.watch.Gain(e.Validation, *best)
	}
	switch {
	case gain > 0:
		h.kept, h.gained = i, i
	case gain < 0:
	case e.Validation.Loss < best.Loss:
		h.kept = i
	}
	return h.kept == i
}

// idle returns how many passes there have been since the last gain.
func (h *history) idle() int { return len(h.epochs) - 1 - h.gained }

// explosion is how many times the loss of a net that knows nothing shows that training has blown up.
const explosion = 30

// usualLoss is that of a net that knows nothing, or the start's if that is higher.
func (h *history) usualLoss() float64 {
	if h.start != nil {
		return max(h.untrained, h.start.Loss)
	}
	return h.untrained
}

func (h *history) exploded(s score.Score) bool { return s.Loss > explosion*h.usualLoss() }

// diverged reports whether the loss, though finite, has blown up for good. A first swing
// may pass, so a pass that is not the last must be far worse. The validation rows alone
// do not tell, since they may be unlike the training rows.
func (h *history) diverged(ending bool) bool {
	const hopeless = 1e6
	if len(h.epochs) == 0 {
		return false
	}
	limit := hopeless * h.usualLoss()
	if ending {
		limit = explosion * h.usualLoss()
	}
	last := h.epochs[len(h.epochs)-1]
	return last.Train.Loss > limit && !(last.Validation.Loss <= limit) // NaN, if there are no such rows
}

// bestWeights is a copy, from the pass that is kept, of all that training changes in a net.
type bestWeights struct {
	net          *Network
	live, copies map[string]compute.Matrix
	landmarks    safetensors.Map
}

// newBestWeights keeps the net as it is now.
func newBestWeights(net *Network) bestWeights {
	b := bestWeights{net: net, live: net.changing(), copies: map[string]compute.Matrix{}}
	for name, m := range b.live {
		b.copies[name] = net.d.Alloc(m.Rows, m.Cols)
	}
	b.keep()
	return b
}

func (b *bestWeights) keep() {
	for name, m := range b.live {
		b.net.d.Copy(b.copies[name], m)
	}
	b.landmarks = maps.Clone(b.net.landmarks)
}

func (b *bestWeights) restore() error {
	for name, m := range b.live {
		b.net.d.Copy(m, b.copies[name])
	}
	for i := range b.net.Stack {
		if err := b.net.restoreLandmarks(i, b.landmarks.Get); err != nil {
			return err
		}
	}
	return nil
}
