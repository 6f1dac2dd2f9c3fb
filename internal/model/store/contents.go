package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The folders of a store.
const (
	Models      = "models"
	Checkpoints = "checkpoints"
	Pauses      = "paused"
	Damaged     = "damaged"
)

// A File is one of a store's files.
type File struct {
	Folder, Key string
	Path        string
	Size        int64
	Time        time.Time
}

// Path returns where a key's file in one of the folders would be.
func (s Store) Path(folder, key string) string {
	return filepath.Join(string(s), folder, key+extension)
}

// Files lists the complete files of the given folders, which other processes may be changing.
func (s Store) Files(folders ...string) (files []File, err error) {
	for _, folder := range folders {
		entries, err := os.ReadDir(filepath.Join(string(s), folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, e := range entries {
			key, ours := strings.CutSuffix(e.Name(), extension)
			if info, err := e.Info(); err == nil && ours {
				files = append(files, File{folder, key, s.Path(folder, key), info.Size(), info.ModTime()})
			}
		}
	}
	return files, nil
}

// CheckWritable finds out before a run is trained whether its model can be kept.
func (s Store) CheckWritable() error {
	probe := s.Path(Models, "")
	err := s.prepare(probe)
	if err == nil {
		err = CheckFolder(filepath.Dir(probe))
	}
	if err != nil {
		return fmt.Errorf("the store %s cannot be written (%w)", s, cause(err))
	}
	return nil
}
