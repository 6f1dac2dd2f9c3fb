// Package portable names a model's data by paths that give nothing away, and finds the data again.
package portable

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// Path returns what a model file in folder may say of the absolute path of its data. That is
// the way there from folder, or else from the working folder, or else only the file's name.
// A way is not given if it would spell out the whole path, or a home folder.
// The folder is empty if it is not known, as for a pipe. A path that is relative already stays as it is.
func Path(path, folder string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	if folder != "" {
		if way := shortestWay(folder, path); way != "" {
			return way
		}
	}
	if way := shortestWay(".", path); filepath.IsLocal(way) {
		return way
	}
	return filepath.Base(path)
}

// shortestWay returns a relative path with slashes that gives nothing away, or "".
// The path's links are followed only as far as that shortens the way,
// so a project whose data folder is a link can still be moved.
func shortestWay(folder, path string) (way string) {
	folder, err := store.Physical(folder)
	if err != nil {
		return ""
	}
	for above := path; !isRoot(above); {
		above = filepath.Dir(above)
		physical, err := store.Physical(above)
		if err != nil {
			continue
		}
		target := filepath.Join(physical, strings.TrimPrefix(path, above))
		relative, err := filepath.Rel(folder, target)
		if err != nil || discloses(folder, target) {
			continue
		}
		relative = filepath.ToSlash(relative)
		if way == "" || strings.Count(relative, "../") <= strings.Count(way, "../") {
			way = relative
		}
	}
	return way
}

// discloses reports whether the way from folder to target leads through the root, or down into a home folder.
func discloses(folder, target string) bool {
	shared := folder
	for !holds(shared, target) && !isRoot(shared) {
		shared = filepath.Dir(shared)
	}
	if isRoot(shared) || slices.Contains([]string{"/home", "/Users"}, shared) {
		return true
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	physical, _ := store.Physical(home) // it may not exist
	return slices.ContainsFunc([]string{home, physical}, func(home string) bool {
		return holds(home, target) && !holds(home, shared)
	})
}

func isRoot(path string) bool { return filepath.Dir(path) == path }

// holds reports whether path is folder or lies under it.
func holds(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Find is the inverse of [Path]. A file that is not where stored says is looked for
// beside the model. If it is nowhere, the result is the first place that was tried.
func Find(stored, folder string) string {
	stored = filepath.FromSlash(stored)
	places := []string{stored} // the first release stored absolute paths
	if !filepath.IsAbs(stored) {
		places = []string{filepath.Join(folder, stored), stored}
	}
	found := firstPresent(append(places, filepath.Join(folder, filepath.Base(stored)))...)
	absolute, _ := filepath.Abs(found) // only the lack of a working folder fails, and then found will do
	return cmp.Or(absolute, found)
}

// firstPresent returns the first path that exists, or else the first.
func firstPresent(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return paths[0]
}

// Relocate returns the settings that a file was trained with, and the paths that it has now.
// Test rows and labels that now does not name are looked for where they were, and then beside the file as
// they lay before.
func Relocate(then, now data.File) data.File {
	follow := func(was, given string) string {
		if given != "" || was == "" {
			return given
		}
		way, _ := filepath.Rel(filepath.Dir(then.Path), was) // there is none between two drives
		return firstPresent(was, filepath.Join(filepath.Dir(now.Path), cmp.Or(way, filepath.Base(was))))
	}
	moved := then
	moved.Path = now.Path
	moved.TestPath = follow(then.TestPath, now.TestPath)
	moved.LabelsPath = follow(then.LabelsPath, now.LabelsPath)
	moved.TestLabelsPath = follow(then.TestLabelsPath, now.TestLabelsPath)
	return moved
}
