package train

import (
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/train/score"
)

// An Observer is told how a fit is going, and keeps its checkpoints. Training waits for it.
type Observer interface {
	Progress(Progress)
	// Note takes something that the user should know about this call, and that is no part of the model.
	Note(text string)
	// Checkpoint saves what take returns, if it has a place for it, and reports whether it did.
	Checkpoint(take func() (*Result, Position, error)) bool
}

// Progress is the state of a fit. Its fields are as in hybridnet.Progress.
type Progress struct {
	Choice *Choice // once it is made
	Device string

	Status  string
	Epoch   float64
	Left    time.Duration
	Train   score.Score
	History []Epoch
}

// reportEvery is how often a solver reports its progress.
const reportEvery = 100 * time.Millisecond

// clock has the times at which a fit last did things.
type clock struct {
	began    time.Time // the pass under way, had it never been interrupted
	reported time.Time
	saved    time.Time
}

// Status says what is being done, if it is not training.
func (f *Fit) Status(text string) { f.tell(Progress{Status: text, Train: score.Unmeasured()}) }

func (f *Fit) tell(p Progress) {
	p.Choice, p.Device = f.choice, f.Device.Name()
	f.Observer.Progress(p)
}

// ReportDue reports whether it is time to call Report.
func (f *Fit) ReportDue() bool { return time.Since(f.clock.reported) >= reportEvery }

// Report tells how far training has got, with the training rows' score so far in this pass.
func (f *Fit) Report(training score.Score) { f.reportAt(f.position(), training) }

// position returns how many passes are done, with the fraction of the one under way.
func (f *Fit) position() float64 {
	done, all := f.passes.Step()
	return float64(len(f.history.epochs)) + float64(done)/float64(all)
}

func (f *Fit) reportAt(position float64, training score.Score) {
	f.clock.reported = time.Now()
	epochs := f.history.epochs
	p := Progress{Epoch: position, Train: training, History: slices.Clip(epochs)}

	// The last few passes say best how long the next will take.
	recent := epochs[max(0, len(epochs)-5):]
	spent := time.Since(f.clock.began)
	for _, e := range recent {
		spent += e.Time
	}
	done := position - float64(len(epochs)-len(recent))
	if done > 0 && (spent >= reportEvery || len(recent) > 0) {
		p.Left = time.Duration(min(float64(spent)/done*(float64(f.Epochs)-position), 1<<62))
	}
	f.tell(p)
}
