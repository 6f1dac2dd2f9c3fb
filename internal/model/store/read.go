package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Read opens a file that another machine may just have published or replaced,
// and hands it to use, which may be called again if it was replaced meanwhile.
func Read(path string, use func(*os.File) error) (err error) {
	const tries = 3
	for range tries {
		// Unlike a local disk, NFS does not keep a replaced file for those who have it open.
		err = readOnce(path, use)
		if !errors.Is(err, syscall.ESTALE) {
			break
		}
	}
	return err
}

func readOnce(path string, use func(*os.File) error) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		// An NFS client remembers for up to a minute that a name is absent. Opening the folder makes it ask again.
		if dir, missing := os.Open(filepath.Dir(path)); missing == nil {
			_ = dir.Close()
			f, err = os.Open(path)
		}
	}
	if err != nil {
		return err
	}
	defer f.Close()
	return use(f)
}
