// Package store keeps finished models and checkpoints in a folder, by key.
//
// Any number of processes may share one, with no locks: a file is complete and
// synced before it gets its name, and a model's name is never taken twice.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	extension = ".safetensors"

	// checkpointCap is how many bytes of abandoned checkpoints a store keeps.
	checkpointCap = 2 << 30
	// abandoned is how long a file must lie unchanged before nobody is taken to be at work on it.
	abandoned = time.Hour
)

// Store is a folder, which is made when it is first written to.
type Store string

// Variable names the store of notebooks and commands; Beside is theirs if it is not set.
const (
	Variable = "HYBRIDNET_STORE"
	Beside   = ".hybridnet"
)

// Default returns the folder of the store that notebooks and commands use.
func Default() string { return cmp.Or(os.Getenv(Variable), Beside) }

// Model returns the path at which to look for a finished run, and traces that.
func (s Store) Model(key string) string {
	path := s.Path(Models, key)
	trace(path)
	return path
}

// Checkpoint returns the path of an unfinished run's file.
func (s Store) Checkpoint(key string) string { return s.Path(Checkpoints, key) }

// Add stores a file. If the key has one in that folder already, it stays and the error is [fs.ErrExist].
func (s Store) Add(folder, key string, write func(io.Writer) error) error {
	path := s.Path(folder, key)
	if err := s.prepare(path); err != nil {
		return errors.New(err.Error()) // not wrapped, since a dangling link gives fs.ErrExist too
	}
	return commit(path, write, link)
}

// Publish adds a model and removes its checkpoint.
func (s Store) Publish(key string, write func(io.Writer) error) error {
	err := s.Add(Models, key, write)
	if err == nil || errors.Is(err, fs.ErrExist) {
		_ = os.Remove(s.Checkpoint(key)) // there may be none, and one left over is never read
	}
	return err
}

// SaveCheckpoint replaces a run's checkpoint.
func (s Store) SaveCheckpoint(key string, write func(io.Writer) error) error {
	path := s.Checkpoint(key)
	if err := s.prepare(path); err != nil {
		return err
	}
	return commit(path, write, renameOver)
}

// SetAside moves one of the store's files out of the way, and returns where to.
func (s Store) SetAside(path string) (string, error) {
	aside := filepath.Join(string(s), Damaged, fmt.Sprintf("%d-%s", time.Now().UnixNano(), filepath.Base(path)))
	if err := s.prepare(aside); err != nil {
		return "", err
	}
	return aside, os.Rename(path, aside)
}

// prepare makes the folder for a path. A store that it has to make is hidden from git.
func (s Store) prepare(path string) error {
	_, err := os.Stat(string(s))
	fresh := errors.Is(err, fs.ErrNotExist)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if fresh {
		_ = os.WriteFile(filepath.Join(string(s), ".gitignore"), []byte("*\n"), 0o666) // a courtesy
	}
	return nil
}

// Tidy removes what killed processes left half written, and the oldest
// abandoned checkpoints beyond the cap. What it cannot remove stays.
func (s Store) Tidy() { s.tidy(checkpointCap) }

func (s Store) tidy(room int64) {
	for _, folder := range []string{Models, Checkpoints} {
		dir := filepath.Join(string(s), folder)
		for _, f := range idleFiles(dir) {
			stale := strings.HasPrefix(f.Name(), partialPrefix)
			if !stale && folder == Checkpoints && strings.HasSuffix(f.Name(), extension) {
				room -= f.Size()
				stale = room < 0
			}
			if stale {
				_ = os.Remove(filepath.Join(dir, f.Name()))
			}
		}
	}
}

// idleFiles lists a folder's abandoned files, the newest first.
func idleFiles(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
