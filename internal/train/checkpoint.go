package train

import (
	"errors"
	"fmt"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// A Checkpoint is an unfinished stage, from which training can go on to the same bits.
type Checkpoint struct {
	Account
	Position
	Tensors safetensors.Source // the layers', the best pass's and the solver's
	Paused  bool               // it was written for a pause, so going on from it is no news
}

// Position is how far the pass under way has got.
type Position struct {
	Step int           `json:"step"`
	Time time.Duration `json:"nanoseconds"`
}

// A CheckpointError is the error for a checkpoint that does not fit its run.
type CheckpointError struct{ Err error }

func (e *CheckpointError) Error() string {
	return fmt.Sprintf("its checkpoint is %v; fit the run again", e.Err)
}

func (e *CheckpointError) Unwrap() error { return e.Err }

// ErrUnfinished is what the error for a stage that is paused, or not yet trained, is.
var ErrUnfinished = errors.New("unfinished")

// Unfinished is an error that is ErrUnfinished in its own words.
type Unfinished string

func (u Unfinished) Error() string { return string(u) }

// Is implements errors.Is.
func (Unfinished) Is(target error) bool { return target == ErrUnfinished }

// Paused returns the error for a stage that has paused.
func Paused(done, epochs int) error {
	return Unfinished(fmt.Sprintf("paused after %d of %d epochs; fit the run again to go on", done, epochs))
}

// bestPrefix begins the names of the best pass's tensors.
const bestPrefix = "best."

// SaveDue reports whether it is time to call Save.
func (f *Fit) SaveDue() bool { return time.Since(f.clock.saved) >= f.Interval }

// Save writes a checkpoint, and reports whether it could. Failing to is no reason to stop training.
func (f *Fit) Save() bool {
	saved := f.Observer.Checkpoint(f.checkpoint)
	f.clock.saved = time.Now()
	return saved
}

func (f *Fit) checkpoint() (*Result, Position, error) {
	step, _ := f.passes.Step()
	at := Position{Step: step, Time: time.Since(f.clock.began)}
	r, err := f.snapshot(Interrupted)
	if err != nil {
		return nil, at, err
	}
	for name, rows := range f.best.landmarks {
		r.Tensors[bestPrefix+name] = rows
	}
	if err := saveAll(f.Device, r.Tensors, bestPrefix, f.best.copies); err != nil {
		return nil, at, err
	}
	return r, at, f.passes.Save(r.Tensors)
}

// resume takes up a checkpoint, whose layers are on the device already.
func (f *Fit) resume(c *Checkpoint) (err error) {
	if _, all := f.passes.Step(); c.Step < 0 || c.Step > all {
		return fmt.Errorf("%w: it is at step %d of %d", safetensors.ErrDamaged, c.Step, all)
	}
	if err := fillAll(f.Device, c.Tensors, bestPrefix, f.best.copies); err != nil {
		return err
	}
	for name := range f.best.landmarks {
		if f.best.landmarks[name], err = c.Tensors(bestPrefix + name); err != nil {
			return err
		}
	}
	f.history.start = c.Start
	for _, e := range c.History {
		f.history.add(e)
	}
	if err := f.passes.Resume(c.Step, c.Tensors); err != nil {
		return err
	}
	f.clock.began = time.Now().Add(-c.Time)
	if !c.Paused || c.Step > 0 {
		f.Observer.Note(fmt.Sprintf("Stage %d went on from its checkpoint, after %.1f epochs.", f.Stage, f.position()))
	}
	return nil
}

// saveAll adds matrices to a checkpoint's tensors. On the CPU they are not copied.
func saveAll(d compute.Device, to safetensors.Map, prefix string, matrices map[string]compute.Matrix) error {
	for name, m := range matrices {
		values, stride, err := compute.Borrow(d, m)
		if err != nil {
			return err
		}
		to[prefix+name] = safetensors.Tensor{Rows: m.Rows, Cols: m.Cols, Floats: values, Stride: stride}
	}
	return nil
}

// fillAll is the inverse of saveAll.
func fillAll(d compute.Device, from safetensors.Source, prefix string, matrices map[string]compute.Matrix) error {
	for name, m := range matrices {
		if err := fill(d, m, from, prefix+name); err != nil {
			return err
		}
	}
	return nil
}
