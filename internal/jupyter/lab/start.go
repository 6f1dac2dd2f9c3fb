package lab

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
)

const (
	quickstart = "01-quickstart.ipynb"
	ownFolder  = "hybridnet-lab"
)

// Quickstart returns the path of the first notebook in the library's folder, or in a copy of it.
func Quickstart(module string) string { return filepath.Join(module, "notebooks", quickstart) }

// DefaultTarget returns what to open for a user who names nothing and stands in no checkout: the
// notebooks of the working folder, or else copies of the library's, which are made once.
func DefaultTarget(module string, w io.Writer) (target string, err error) {
	for _, path := range []string{quickstart, Quickstart("."), Quickstart(ownFolder), ownFolder} {
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	if own, _ := filepath.Glob("*.ipynb"); own != nil {
		return ".", nil
	}
	if err := copyNotebooks(module); err != nil {
		return "", fmt.Errorf("copying the notebooks to %s: %w; start in a folder that you can write to, "+
			"or name a notebook", ownFolder, err)
	}
	fmt.Fprintf(w, "Copied the notebooks and the manual to %s. They are yours to change.\n", ownFolder)
	return Quickstart(ownFolder), nil
}

// copyNotebooks names the folder only when it is complete. The manual is there for the notebooks' links.
func copyNotebooks(module string) error {
	partial, err := os.MkdirTemp(".", "."+ownFolder+"-")
	if err != nil {
		return errors.Unwrap(err)
	}
	defer os.RemoveAll(partial)
	copied := filepath.Join(partial, ownFolder) // with the usual permissions, which partial lacks
	for _, folder := range []string{"notebooks", "docs"} {
		err = cmp.Or(err, os.CopyFS(filepath.Join(copied, folder), sources{os.DirFS(filepath.Join(module, folder))}))
	}
	if err == nil {
		err = os.Rename(copied, ownFolder)
	}
	return err
}

// sources hides what work in a checkout leaves beside its notebooks: a store, and reports.
type sources struct{ fs.FS }

func (s sources) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.FS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return strings.HasPrefix(e.Name(), ".") || filepath.Ext(e.Name()) == ".html"
	}), err
}
