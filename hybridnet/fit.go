package hybridnet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/bundle"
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
	// what [Fitter.Look] would. A later Fit goes on from there, to the same bits.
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

	Status  string        // what is being done, if it is not training
	Epoch   float64       // how many are done, with the fraction of the one under way
	Left    time.Duration // an estimate for this stage; 0 until there is one
	Train   Score         // the loss and accuracy so far in this epoch
	History []Epoch       // of this stage; it must not be changed
}

// ErrDiverged is wrapped by the error for a run whose loss blew up.
var ErrDiverged = errors.New("training diverged")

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
func (f Fitter) follow(ctx context.Context, r Run, looking bool) (*Model, error) {
	r, err := r.clone().resolve()
	if err == nil && !looking && !bundle.IsPlanned(ctx) {
		err = r.checkLearning()
	}
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	if f.Threads < 0 || f.Checkpoint < 0 || f.Pause < 0 {
		return nil, fmt.Errorf("hybridnet: Fitter.Threads is %d, Checkpoint %v and Pause %d; none may be negative",
			f.Threads, f.Checkpoint, f.Pause)
	}
	if f.Threads > maxThreads {
		return nil, fmt.Errorf("hybridnet: Fitter.Threads is %d; give at most %d, or 0 for all the processors",
			f.Threads, maxThreads)
	}
	if f.Store != "" {
		// A model reads its weights later, perhaps from another working folder.
		f.Store, err = filepath.Abs(f.Store)
		if err != nil {
			return nil, fmt.Errorf("hybridnet: the store: %w", err)
		}
	}
	m, err := (&chain{Fitter: f, stages: len(r.Stages()), looking: looking}).fit(ctx, r)
	if err != nil {
		err = fmt.Errorf("hybridnet: %w", err)
	}
	return m, err
}

// chain is one call of Fit or Look.
type chain struct {
	Fitter
	stages  int
	looking bool
	set     *data.Set // held so that the next stage finds it decoded
	notes   []string
}

func (c *chain) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.notes, text) {
		c.notes = append(c.notes, text)
	}
}

// fit returns the model of a resolved run, after those of the stages below it.
func (c *chain) fit(ctx context.Context, r Run) (m *Model, err error) {
	s := &stage{chain: c, run: r, number: len(r.Stages())}
	switch from := origin(r.From).(type) {
	case *Model:
		s.parent = from
	case Run:
		s.parent, err = c.fit(ctx, from)
		if err != nil {
			return s.parent, err
		}
	}
	m, err = s.fit(ctx)
	if m != nil {
		m.Run, m.Parent, m.Notes = r.clone(), s.parent, append(m.Notes, c.notes...)
		if m.core != nil {
			m.Run = m.core.last().Choice.apply(m.Run)
			m.core.run, m.core.device = r, c.Device
		}
		if m.Stop == Diverged {
			err = divergence(m)
		}
	}
	if err != nil {
		err = inStage(s.number, c.stages > 1, err)
	}
	return m, err
}
