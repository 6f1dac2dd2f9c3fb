package hybridnet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// ErrUnfinished is wrapped by the error for a run that is paused, or that
// [Fitter.Look] finds unfinished or absent.
var ErrUnfinished = errors.New("unfinished")

// Look returns what the store has of r. It trains nothing, reads no rows, starts no
// device and changes no file, so it may watch a run that another process is fitting.
//
// For a finished run it returns what Fit would. Otherwise the error wraps
// [ErrUnfinished] and says how far the run has got, and the model is that of
// the first stage that is not finished. That model has no weights or test scores.
// Its History goes as far as its checkpoint, and its Stop is [Interrupted], or empty if the
// store has nothing of the stage.
func (f Fitter) Look(r Run) (*Model, error) {
	return f.follow(context.Background(), r, true)
}

// unfinished is an error that is ErrUnfinished in its own words.
type unfinished string

func (u unfinished) Error() string      { return string(u) }
func (unfinished) Is(target error) bool { return target == ErrUnfinished }

// pause is the number of epochs after which the stage is to pause, or 0.
func (s *stage) pause() int {
	if s.number < s.stages || s.run.Epochs > 0 && s.Pause >= s.run.Epochs {
		return 0
	}
	return s.Pause
}

func paused(done, epochs int) error {
	return unfinished(fmt.Sprintf("paused after %d of %d epochs; fit the run again to go on", done, epochs))
}

// soFar returns the model of a stage that the store has not finished, and says how far it has got.
func (s *stage) soFar() (*Model, error) {
	m := &Model{
		Key: s.key, Best: -1, Validation: unmeasured(), Test: unmeasured(), Baseline: unmeasured(),
		ValidationBaseline: unmeasured(),
	}
	if err := s.refs.unstorable(); err != nil {
		return m, unfinished(fmt.Sprintf("it is never stored: %v", err))
	}
	// A checkpoint may have been removed for room, and then begun again.
	for _, path := range []string{s.store().Paused(s.key), s.store().Checkpoint(s.key)} {
		if found := s.account(path); found != nil && len(found.History) >= len(m.History) {
			m = found
		}
	}
	if m.Stop == "" {
		return m, unfinished("it is not in the store")
	}
	m.FromStore = true
	return m, unfinished(fmt.Sprintf("the store has %d of its %d epochs", len(m.History), m.Run.Epochs))
}

// account returns the model, without weights, that the header of an unfinished
// stage's file describes. It returns nil if there is no sound one.
func (s *stage) account(path string) (m *Model) {
	if !s.storing() {
		return nil
	}
	err := withFile(path, func(_ *os.File, h *safetensors.Header) (err error) {
		r := record{refs: s.refs.clone()}
		err = json.Unmarshal([]byte(h.Metadata[modelEntry]), &r)
		if err == nil {
			m, err = r.model(nil)
		}
		return err
	})
	if err != nil || m.Key != s.key || m.Stop != Interrupted {
		return nil
	}
	return m
}

// savePause keeps a paused stage's history apart from its checkpoint, which the
// store may remove for room: a search decides by that history whenever it is run again.
func (s *stage) savePause(m *Model) {
	err := s.store().SavePause(s.key, func(w io.Writer) error {
		return m.core.write(w, map[string]any{checkpointEntry: position{}}, tensorMap{})
	})
	if err != nil {
		s.note("The history of a paused run could not be written to the store %s (%v).", s.Store, err)
	}
}
