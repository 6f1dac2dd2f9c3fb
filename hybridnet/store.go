package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// fit returns the stage's model from the store, or trains and stores it.
func (s *stage) fit(ctx context.Context) (_ *Model, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.refs = newRefs(nil)
	if s.parent != nil {
		s.refs = s.parent.core.refs.clone()
	}
	s.id, err = identify(s.run, s.parent, s.refs)
	if err != nil {
		return nil, err
	}
	if s.refs.unstorable() == nil {
		s.key = s.id.key()
	} else {
		s.noteUnstorable()
	}
	if m := s.stored(); m != nil {
		m.FromStore = true
		return m, nil
	}
	if s.looking {
		return s.soFar()
	}
	if s.pause() > 0 {
		if m, _ := s.soFar(); len(m.History) >= s.pause() && len(m.History) < m.Run.Epochs {
			return m, paused(len(m.History), m.Run.Epochs)
		}
	}
	if store.ForbidsTraining() {
		m, err := s.soFar()
		return m, fmt.Errorf("%w, and %s forbids training it", err, store.OnlySetting)
	}
	if !s.storing() {
		return s.train(ctx)
	}
	if s.id.Edit > 0 {
		s.note("The code of a registered kernel or layer has changed since this run was stored, " +
			"so it was trained again. Give edited code a new label: the probes do not notice every change.")
	}
	s.store().Tidy()
	m, err := s.train(ctx)
	if errors.Is(err, ErrUnfinished) && s.storing() {
		s.savePause(m)
	}
	if err != nil || !s.storing() {
		return m, err
	}
	err = s.store().Publish(s.key, func(w io.Writer) error { return m.write(w, filepath.Join(s.Store, store.Models)) })
	switch {
	case errors.Is(err, fs.ErrExist):
		m = cmp.Or(s.stored(), m) // another process was quicker, and all must agree on one model
	case err != nil:
		s.note("The model could not be written to the store %s (%v), so it will be trained again. "+
			"Model.Save can put it elsewhere.", s.Store, err)
	default:
		_ = os.Remove(s.store().Paused(s.key)) // there may be none, and one left over is never read
	}
	return m, nil
}

func (s *stage) noteUnstorable() {
	if s.Store != "" {
		s.note("This run is trained every time, and an interruption loses it: %v.", s.refs.unstorable())
	}
}

func (c *chain) store() store.Store { return store.Store(c.Store) }

// stored returns the store's model for the stage, or nil. It moves the stage's key
// past the models that other versions of a user's code have trained.
func (s *stage) stored() *Model {
	if !s.storing() {
		return nil
	}
	path := s.store().Model(s.key)
	m, err := readLazily(path)
	if errors.Is(err, errEdited) {
		s.id.Edit++
		s.key = s.id.key()
		return s.stored()
	}
	if err == nil && (m.Key != s.key || m.Stop == Interrupted) {
		err = fmt.Errorf("%s: %w: it is not this run's finished model", path, ErrDamaged)
	}
	if err != nil {
		s.reject(path, err)
		return nil
	}
	s.adopt(m)
	return m
}

// adopt gives a stored model the files that the run names. It may have been trained on copies of them, or
// before they moved.
func (s *stage) adopt(m *Model) {
	stages := m.core.Stages
	stages[len(stages)-1].Data.File = s.id.Data.File
	if s.parent == nil {
		return
	}
	for i := range min(len(stages)-1, len(s.parent.core.Stages)) {
		stages[i].Data.File = s.parent.core.Stages[i].Data.File
	}
}

// reject deals with a file of the store's that could not be used.
func (s *stage) reject(path string, reason error) {
	if _, err := os.Lstat(path); err != nil || errors.Is(reason, fs.ErrNotExist) {
		return // there is none
	}
	if s.looking {
		s.note("A file in the store cannot be used (%v).", reason)
		return
	}
	if errors.Is(reason, ErrDamaged) || errors.Is(reason, safetensors.ErrForeign) {
		if aside, err := s.store().SetAside(path); err == nil {
			s.note("A file in the store could not be used (%v). It is now %s, and the run was trained again.",
				reason, aside)
			return
		}
	}
	s.note("A file in the store could not be used (%v), so the run was trained again.", reason)
}
