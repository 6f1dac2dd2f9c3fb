package hybridnet

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// lookEvery is how often training looks at its loss, to report it and to notice divergence.
const lookEvery = 100 * time.Millisecond

// look checks the loss, reports and saves a checkpoint, as each falls due.
func (t *training) look() error {
	now := time.Now()
	if now.Sub(t.saved) >= cmp.Or(t.stage.Checkpoint, 30*time.Second) {
		t.settle()
		t.saveCheckpoint()
	}
	if now.Sub(t.looked) < lookEvery {
		return nil
	}
	t.settle()
	running, err := t.running()
	if err == nil {
		t.report(running, t.position())
	}
	return err
}

// running returns the epoch's training score so far, or ErrDiverged.
func (t *training) running() (Score, error) {
	totals, err := compute.Download(t.d, t.feed.totals)
	if err != nil {
		return Score{}, err
	}
	s := t.scoreOf(totals)
	if !nn.Finite(s.Loss) {
		return s, ErrDiverged
	}
	return s, nil
}

// scoreOf turns the epoch's totals so far into a loss and an accuracy.
func (t *training) scoreOf(totals []float32) Score {
	s, rows := unmeasured(), float64(min(t.step*t.batch, len(t.stage.set.Train)))
	s.Loss, s.Accuracy = float64(totals[0])/rows, float64(totals[1])/rows
	if t.stage.task.regression() {
		s.Accuracy = math.NaN()
	}
	return s
}

// report gives the training score after so many epochs.
func (t *training) report(train Score, epochs float64) {
	t.looked = time.Now()
	if t.stage.Progress == nil {
		return
	}
	// The last few epochs say best how long the next will take.
	recent := t.history[max(0, len(t.history)-5):]
	spent := time.Since(t.began)
	for _, e := range recent {
		spent += e.Time
	}
	p := Progress{Epoch: epochs, Train: train, History: slices.Clip(t.history)}
	if done := p.Epoch - float64(len(t.history)-len(recent)); spent >= lookEvery || len(recent) > 0 {
		p.Left = time.Duration(min(float64(spent)/done*(float64(t.stage.run.Epochs)-p.Epoch), 1<<62))
	}
	t.stage.tell(p)
}
