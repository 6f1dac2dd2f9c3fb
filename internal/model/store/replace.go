package store

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Replace writes a file that a user has named. It follows symbolic links, even to a file that is yet
// to be made, and writes into a pipe or a device. A plain file then holds either all
// that is written or what it held before, and keeps its permissions.
//
// The exception is a file that may be written but not replaced, as in a read-only folder.
// That is overwritten, and write is called a second time for it.
func Replace(path string, write func(io.Writer) error) error {
	target, plain, err := Destination(path)
	if err != nil {
		return err
	}
	if !plain {
		// Behind /dev/stdout there may be a file, which the shell has emptied if that was wanted.
		return writeInPlace(target, os.O_APPEND, write)
	}
	old, err := os.OpenFile(target, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrPermission) { // a rename would not ask
		return cause(err)
	}
	exists := err == nil
	if exists {
		_ = old.Close() // nothing was written
	}
	err = commit(target, write, renameOver)
	if exists && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY)) {
		return writeInPlace(target, os.O_TRUNC, write)
	}
	return err
}

// WriteFile is [Replace] for content that is at hand. Its error names the path.
func WriteFile(path string, content []byte) error {
	err := Replace(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	if err != nil {
		return &fs.PathError{Op: "writing", Path: path, Err: err}
	}
	return nil
}

// CheckDestination finds out whether [Replace] could write to path, whose folder must exist.
func CheckDestination(path string) error {
	target, plain, err := Destination(path)
	if err != nil || !plain {
		return err
	}
	return CheckFolder(filepath.Dir(target))
}

// Destination returns what [Replace] would write to, and whether that is or will be a plain file.
// If so, target is absolute and has no links. The folder must exist.
func Destination(path string) (target string, plain bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", false, cause(err)
	case info.IsDir():
		return "", false, errors.New("it is a folder; name a file")
	case !info.Mode().IsRegular():
		return path, false, nil
	}
	const mostLinks = 255 // Stat has found no loop, but one could be made meanwhile
	target = path
	for range mostLinks {
		// The folder is not cleaned first, since a ".." after a link leads out of the link's target.
		folder, name := filepath.Split(target)
		folder, err = Physical(folder)
		if err != nil {
			return "", false, cause(err)
		}
		if holdsDescriptors(folder) {
			return path, false, nil
		}
		target = filepath.Join(folder, name)
		next, err := os.Readlink(target)
		if err != nil { // it is no link
			return target, true, nil
		}
		target = next
		if !filepath.IsAbs(next) {
			target = folder + string(filepath.Separator) + next
		}
	}
	return "", false, syscall.ELOOP
}

// holdsDescriptors reports whether a folder's names stand for files that a process has open.
// Replacing such a file would leave the process with the old one.
func holdsDescriptors(folder string) bool {
	return folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}

// Physical returns the absolute path, without links, of a file or folder that exists.
func Physical(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + string(filepath.Separator) + path
	}
	return filepath.EvalSymlinks(path)
}

func renameOver(partial, path string) error {
	if old, err := os.Stat(path); err == nil {
		_ = os.Chmod(partial, old.Mode()) // not every file system has permissions
	}
	return os.Rename(partial, path)
}

func writeInPlace(path string, flag int, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flag, 0)
	if err != nil {
		return cause(err)
	}
	w := bufio.NewWriter(f)
	return cause(cmp.Or(write(w), w.Flush(), f.Close()))
}
