package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestARepeatedLinkOrRenameIsNoFailure(t *testing.T) {
	for _, name := range []func(partial, path string) error{link, os.Rename} {
		path := filepath.Join(t.TempDir(), "file")
		must(t, commit(path, text("mine"), func(partial, path string) error {
			must(t, name(partial, path))
			return name(partial, path)
		}))
		if err := commit(path, text("another's"), link); !errors.Is(err, fs.ErrExist) || content(t, path) != "mine" {
			t.Errorf("a second writer got %v, and left %q", err, content(t, path))
		}
	}
}

func TestReadStartsAgainOnAStaleHandle(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, Replace(path, text("old")))
	var got []byte
	must(t, Read(path, func(f *os.File) (err error) {
		got, err = io.ReadAll(f)
		if string(got) == "old" {
			must(t, Replace(path, text("new")))
			return &fs.PathError{Op: "read", Path: path, Err: syscall.ESTALE}
		}
		return err
	}))
	if string(got) != "new" {
		t.Errorf("read %q", got)
	}
	if err := Read(path, func(*os.File) error { return syscall.ESTALE }); !errors.Is(err, syscall.ESTALE) {
		t.Errorf("a handle that stays stale gave %v", err)
	}
}
