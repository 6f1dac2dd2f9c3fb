package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train"
)

// A checkpoint is the model file of the weights as they are, with more tensors and a position.
// A pause is the same file without any tensors.

// Checkpoint implements train.Observer.
func (q *request) Checkpoint(take func() (*train.Result, train.Position, error)) bool {
	if !q.storing() {
		return false
	}
	err := q.fitter.Store.SaveCheckpoint(q.key, func(w io.Writer) error {
		result, position, err := take()
		if err != nil {
			return err
		}
		r, err := q.recordOf(result)
		if err != nil {
			return err
		}
		return r.write(w, map[string]any{checkpointEntry: position}, result.Tensors)
	})
	if err != nil {
		q.notef("A checkpoint could not be written to the store %s (%v).", q.fitter.Store, err)
	}
	return err == nil
}

// readCheckpoint returns the stage's checkpoint, or nil if it has no sound one.
func (q *request) readCheckpoint() *train.Checkpoint {
	if !q.storing() {
		return nil
	}
	path := q.fitter.Store.Checkpoint(q.key)
	m, header, err := readWhole(path, q.fitter.Decoder)
	if errors.Is(err, errEdited) {
		return nil
	}
	if err != nil {
		q.reject(path, err)
		return nil
	}
	c := &train.Checkpoint{Account: m.Account, Tensors: m.tensors}
	err = json.Unmarshal([]byte(header.Metadata[checkpointEntry]), &c.Position)
	if err != nil || m.Key() != q.key || (c.Choice != nil) != q.Run.Open {
		q.reject(path, fmt.Errorf("%s: %w: it is not this run's checkpoint", path, safetensors.ErrDamaged))
		return nil
	}
	_, err = os.Stat(q.fitter.Store.Paused(q.key))
	c.Paused = err == nil
	return c
}

// savePause keeps a paused stage's history apart from its checkpoint, which the
// store may remove for room: a search decides by that history whenever it is run again.
func (q *request) savePause(m *Model) {
	err := q.fitter.Store.SavePause(q.key, func(w io.Writer) error {
		return m.record.write(w, map[string]any{checkpointEntry: train.Position{}}, safetensors.Map{})
	})
	if err != nil {
		q.notef("The history of a paused run could not be written to the store %s (%v).", q.fitter.Store, err)
	}
}

// soFar returns what the store has of a stage that it has not finished, and says how far that has got.
func (q *request) soFar() (Outcome, error) {
	if err := q.refs.Unstorable(); err != nil {
		return Outcome{}, train.Unfinished(fmt.Sprintf("it is never stored: %v", err))
	}
	// A checkpoint may have been removed for room, and then begun again.
	var m *Model
	for _, path := range []string{q.fitter.Store.Paused(q.key), q.fitter.Store.Checkpoint(q.key)} {
		found := q.peek(path)
		if found != nil && (m == nil || len(found.History) >= len(m.History)) {
			m = found
		}
	}
	if m == nil {
		return Outcome{}, train.Unfinished("it is not in the store")
	}
	howFar := fmt.Sprintf("the store has %d of its %d epochs", len(m.History), m.epochs())
	return Outcome{Model: m, FromStore: true}, train.Unfinished(howFar)
}

// peek returns the model, without weights, that the header of an unfinished
// stage's file describes. It returns nil if there is no sound one.
func (q *request) peek(path string) (m *Model) {
	if !q.storing() {
		return nil
	}
	err := withFile(path, func(_ *os.File, h *safetensors.Header) (err error) {
		r := record{refs: q.refs.clone()}
		if err := json.Unmarshal([]byte(h.Metadata[modelEntry]), &r); err != nil {
			return err
		}
		m, err = r.open(q.fitter.Decoder, nil)
		return err
	})
	if err != nil || m.Key() != q.key || m.Stop != train.Interrupted {
		return nil
	}
	return m
}
