package store

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const partialPrefix = ".partial-"

// CheckFolder makes a folder if need be, and finds out whether a file can be written there.
func CheckFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, partialPrefix)
	if err != nil {
		return cause(err)
	}
	return errors.Join(f.Close(), os.Remove(f.Name()))
}

// commit writes and syncs a file beside path, and then has name give it that path.
func commit(path string, write func(io.Writer) error, name func(partial, path string) error) error {
	dir := filepath.Dir(path)
	partial := filepath.Join(dir, partialPrefix+rand.Text())
	// Unlike os.CreateTemp this leaves the permissions to the umask, so a group can share a store.
	f, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cause(err)
	}
	defer os.Remove(partial)
	w := bufio.NewWriterSize(f, 1<<18)
	if err := cmp.Or(write(w), w.Flush(), f.Sync(), f.Close()); err != nil {
		return cause(err)
	}
	written, _ := os.Stat(partial) // if that fails, nothing is the same file
	if err := name(partial, path); err != nil {
		// When NFS loses the reply to a link or a rename, it repeats the call, which fails though the first worked.
		if named, missing := os.Stat(path); missing != nil || !os.SameFile(written, named) {
			return cause(err)
		}
	}
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // not every system can sync a folder
		_ = d.Close()
	}
	return nil
}

// cause drops the partial file's name, which means nothing to a user.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// link names a file unless the name is taken. Where there are no hard links it
// looks and then renames, and the later of two simultaneous writers wins.
func link(partial, path string) error {
	if err := os.Link(partial, path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return os.Rename(partial, path)
}
