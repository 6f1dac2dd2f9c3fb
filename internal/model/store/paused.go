package store

import (
	"io"
)

// Paused returns the path of a paused run's history. It is small, and outlives
// the run's checkpoint: Tidy leaves it.
func (s Store) Paused(key string) string { return s.Path(Pauses, key) }

// SavePause replaces a paused run's history.
func (s Store) SavePause(key string, write func(io.Writer) error) error {
	path := s.Paused(key)
	if err := s.prepare(path); err != nil {
		return err
	}
	return commit(path, write, renameOver)
}
