package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Fitter trains runs. The zero Fitter uses the best device, has no store and is silent.
// None of its fields is part of a run's key.
type Fitter struct {
	// Store is a folder of finished models and checkpoints, made when it is first
	// needed. Any number of processes may share one.
	Store string

	// Device is "cpu", "cuda", one GPU as "cuda:N", or "auto": the first GPU that works,
	// and else the CPU. The default is $HYBRIDNET_DEVICE, or else "auto". It is where the model predicts, too.
	Device string

	// Threads is the most that train on the CPU. The default is [runtime.GOMAXPROCS].
	Threads int

	// Checkpoint is how often an unfinished run is saved to the store, beside when
	// it is cancelled. The default is 30 seconds.
	Checkpoint time.Duration

	// Pause, if not 0, stops a run's last stage once it has so many epochs, unless
	// it ends sooner. Fit then returns the model so far and an error that wraps
	// [ErrUnfinished]; if the store has that many already, it trains nothing and returns
	// what [Fitter.Look] would. A later Fit goes on from there, to the same bits. An ensemble is never paused.
	Pause int

	// Progress, if not nil, is called about ten times a second and after every
	// epoch. Training waits for it.
	Progress func(Progress)
}

// Progress is the state of a fit.
type Progress struct {
	Run           Run // the stage under way, resolved
	Stage, Stages int // its number from 1, and how many the run has
	Device        string

	// While an ensemble's members train, the progress is that of the first that is under way.
	// Member is its number from 1, and Members how many there are. Otherwise both are 0.
	Member, Members int

	Status  string        // what is being done, if it is not training
	Epoch   float64       // how many are done, with the fraction of the one under way
	Left    time.Duration // an estimate for this stage; 0 until there is one
	Train   Score         // the loss and accuracy so far in this epoch
	History []Epoch       // of this stage; it must not be changed
}

// ErrDiverged is wrapped by the error for a run whose loss blew up.
var ErrDiverged = train.ErrDiverged

// Fit trains r with the zero Fitter.
func Fit(ctx context.Context, r Run) (*Model, error) { return Fitter{}.Fit(ctx, r) }

// Fit returns r's model, with the weights of its best validation epoch. It trains
// those of r's stages that the store does not have.
//
// If training diverges or ctx is cancelled, Fit returns the model of that stage
// as far as it got (nil if it had not begun), with an error that wraps
// [ErrDiverged] or ctx's. A cancelled run goes on from the same step when it is fitted again. Trouble with
// the store costs no model: it is reported in [Model.Notes].
func (f Fitter) Fit(ctx context.Context, r Run) (*Model, error) { return f.follow(ctx, r, false) }

// maxThreads is more than any machine has. Each takes memory.
const maxThreads = 1 << 12

// follow goes through r's stages, and if it is only looking trains none.
func (f Fitter) follow(ctx context.Context, r Run, looking bool) (_ *Model, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("hybridnet: %w", err)
		}
	}()
	if r, err = r.clone().resolve(); err != nil {
		return nil, err
	}
	if !looking && !model.IsPlanned(ctx) {
		if err := r.checkLearning(); err != nil {
			return nil, err
		}
	}
	fitter, err := f.open(looking)
	if err != nil {
		return nil, err
	}
	return f.fitStage(ctx, fitter, r, len(r.Stages()))
}

// open checks f's fields, and returns what does its work.
func (f Fitter) open(looking bool) (_ *model.Fitter, err error) {
	if f.Threads < 0 || f.Checkpoint < 0 || f.Pause < 0 {
		return nil, fmt.Errorf("Fitter.Threads is %d, Checkpoint %v and Pause %d; none may be negative",
			f.Threads, f.Checkpoint, f.Pause)
	}
	if f.Threads > maxThreads {
		return nil, fmt.Errorf("Fitter.Threads is %d; give at most %d, or 0 for all the processors", f.Threads, maxThreads)
	}
	if f.Store != "" {
		// A model reads its weights later, perhaps from another working folder.
		if f.Store, err = filepath.Abs(f.Store); err != nil {
			return nil, fmt.Errorf("the store: %w", err)
		}
	}
	return &model.Fitter{
		Store: store.Store(f.Store), Device: f.Device, Threads: f.Threads,
		Interval: cmp.Or(f.Checkpoint, 30*time.Second), Looking: looking, Decoder: decoder{},
	}, nil
}

// fitStage returns the model of a resolved stage of a run of so many, after those of the stages below it.
func (f Fitter) fitStage(ctx context.Context, fitter *model.Fitter, r Run, stages int) (_ *Model, err error) {
	if r.isEnsemble() {
		return f.fitEnsemble(ctx, fitter, r)
	}
	var parent *Model
	switch from := origin(r.From).(type) {
	case *Model:
		parent = from
	case Run:
		if parent, err = f.fitStage(ctx, fitter, from, stages); err != nil {
			return parent, err
		}
	}
	number := len(r.Stages())
	request := model.Request{Run: r.lower(), Progress: f.reporter(r, stages)}
	if parent != nil {
		request.Parent = parent.core
	}
	if number == stages {
		request.Pause = f.Pause
	}

	outcome, err := fitter.Fit(ctx, request)
	var m *Model
	switch {
	case outcome.Model != nil:
		m = newModel(outcome.Model, parent)
	case errors.Is(err, ErrUnfinished):
		m = untrained(r, outcome.Key, parent)
	}
	if m != nil {
		m.FromStore = outcome.FromStore
		m.Notes = append(m.Notes, fitter.Notes...)
		if m.Stop == Diverged {
			err = m.core.Divergence(m.Run.solver().Traits())
		}
	}
	if err != nil {
		err = inStage(number, stages > 1, err)
	}
	return m, err
}

// untrained returns the Model of a stage that the store has nothing of.
func untrained(r Run, key string, parent *Model) *Model {
	none := Score(score.Unmeasured())
	return &Model{
		Run: r.clone(), Key: key, Parent: parent, Best: -1, Evidence: math.NaN(),
		Validation: none, Test: none, Baseline: none, ValidationBaseline: none,
	}
}

// reporter returns what passes a resolved stage's progress to f.Progress, or nil if there is none.
func (f Fitter) reporter(r Run, stages int) func(train.Progress) {
	if f.Progress == nil {
		return nil
	}
	number := len(r.Stages())
	return func(p train.Progress) {
		if p.Choice != nil && r.Trainer == nil {
			r = r.spelled(p.Choice)
		}
		f.Progress(Progress{
			Run: r, Stage: number, Stages: stages, Device: p.Device,
			Status: p.Status, Epoch: p.Epoch, Left: p.Left, Train: Score(p.Train), History: epochsOf(p.History),
		})
	}
}
