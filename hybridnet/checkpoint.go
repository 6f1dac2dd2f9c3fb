package hybridnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// A checkpoint is the model file of the weights as they are, with more tensors and a position.
type checkpoint struct {
	position
	choice  *choice
	start   *Score
	history []Epoch
	layers  []LayerInfo
	tensors tensorSource
}

// position is how far the epoch under way has got.
type position struct {
	Step int           `json:"step"`
	Time time.Duration `json:"nanoseconds"`
}

// extras returns, by the prefix of their names, the matrices that only a checkpoint holds.
// Of the epoch's outputs it holds at most so many rows.
func (t *training) extras(rows int) map[string]map[string]compute.Matrix {
	rows = min(rows, t.feed.outputs.Rows)
	return map[string]map[string]compute.Matrix{
		"best.":    t.best,
		"trainer.": t.state,
		"epoch.":   {"outputs": t.feed.outputs.Top(rows), "totals": t.feed.totals},
	}
}

// saveCheckpoint reports whether it saved one. Failing to is no reason to stop training.
func (t *training) saveCheckpoint() bool {
	s := t.stage
	if !s.storing() {
		return false
	}
	err := s.store().SaveCheckpoint(s.key, t.writeCheckpoint)
	t.saved = time.Now()
	if err != nil {
		s.note("A checkpoint could not be written to the store %s (%v).", s.Store, err)
	}
	return err == nil
}

func (t *training) writeCheckpoint(w io.Writer) error {
	r, tensors, err := t.snapshot(Interrupted)
	if err != nil {
		return err
	}
	done := max(t.step*t.batch, 1) // a file has no empty tensor
	for prefix, matrices := range t.extras(done) {
		for name, m := range matrices {
			values, stride, err := compute.Borrow(t.d, m)
			if err != nil {
				return err
			}
			tensors[prefix+name] = safetensors.Tensor{Rows: m.Rows, Cols: m.Cols, Floats: values, Stride: stride}
		}
	}
	for name, rows := range t.bestLandmarks {
		tensors["best."+name] = rows
	}
	return r.write(w, map[string]any{checkpointEntry: position{t.step, time.Since(t.began)}}, tensors)
}

// readCheckpoint returns the stage's checkpoint, or nil if it has no sound one.
func (s *stage) readCheckpoint() *checkpoint {
	if !s.storing() {
		return nil
	}
	path := s.store().Checkpoint(s.key)
	m, header, err := readWhole(path)
	if errors.Is(err, errEdited) {
		return nil
	}
	if err == nil {
		c := &checkpoint{
			choice: m.core.last().Choice, start: m.core.last().start(), history: m.History, layers: m.core.layers,
			tensors: m.core.tensors,
		}
		if m.Key == s.key && (c.choice == nil) == (s.run.Trainer != nil) &&
			json.Unmarshal([]byte(header.Metadata[checkpointEntry]), &c.position) == nil {
			return c
		}
		err = fmt.Errorf("%s: %w: it is not this run's checkpoint", path, ErrDamaged)
	}
	s.reject(path, err)
	return nil
}

func (t *training) resume(c *checkpoint) (err error) {
	if c.Step < 0 || c.Step > t.steps {
		return fmt.Errorf("%w: it is at step %d of %d", ErrDamaged, c.Step, t.steps)
	}
	outputs, err := c.tensors("epoch.outputs")
	if err != nil {
		return err
	}
	for prefix, matrices := range t.extras(max(outputs.Rows, c.Step*t.batch)) {
		for name, m := range matrices {
			if err := fill(t.d, m, c.tensors, prefix+name); err != nil {
				return err
			}
		}
	}
	for name := range t.bestLandmarks {
		t.bestLandmarks[name], err = c.tensors("best." + name)
		if err != nil {
			return err
		}
	}
	for _, e := range c.history {
		t.add(e)
	}
	t.step, t.began = c.Step, time.Now().Add(-c.Time)
	// going on from a pause is no news
	if _, err := os.Stat(t.stage.store().Paused(t.stage.key)); err != nil || c.Step > 0 {
		t.stage.note("Stage %d went on from its checkpoint, after %.1f epochs.", t.stage.number, t.position())
	}
	return nil
}
