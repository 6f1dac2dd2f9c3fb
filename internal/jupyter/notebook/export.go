package notebook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hybridnet-go/lab/internal/jupyter/setup"
	"github.com/hybridnet-go/lab/internal/model/inventory"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report"
)

// Destination checks, before the cells take their time, that the notebook can
// be exported to path, and returns it. An empty path means HTML beside the
// notebook.
func (n *Notebook) Destination(path string) (string, error) {
	if path == "" {
		path = stem(n.Path) + ".html"
	}
	if old, err := os.Stat(path); err == nil {
		if source, err := os.Stat(n.Path); err == nil && os.SameFile(old, source) {
			return "", fmt.Errorf("%s is the notebook itself, which only --update overwrites: "+
				"use that, or name another file with -o", path)
		}
		if old.IsDir() {
			return "", fmt.Errorf("%s is a folder: name a file with -o, such as report.html", path)
		}
	}
	known := append(report.Extensions(), ".ipynb")
	if !slices.Contains(known, extension(path)) {
		return "", fmt.Errorf("cannot tell what to write to %s: end its name in %s", path, strings.Join(known, " or "))
	}
	if n.NoCode && extension(path) == ".ipynb" {
		return "", errors.New("a notebook without its code could not be run: leave out --no-code, " +
			"or write another format")
	}
	if extension(path) == ".pdf" {
		if _, err := report.Browser(); err != nil {
			return "", err
		}
	}
	if err := checkWritable(path); err != nil {
		return "", fmt.Errorf("cannot write %s (%w): name another place with -o", path, err)
	}
	return path, nil
}

// checkWritable makes the folder that path names, and tries the one where a link there leads.
func checkWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return store.CheckDestination(path)
}

// Export writes the notebook to a path that [Notebook.Destination] returned, and
// warns of what it had to leave out. An earlier file there is replaced in one step, or not at all.
func (n *Notebook) Export(ctx context.Context, s *setup.Session, path string) (warnings []string, err error) {
	if extension(path) == ".ipynb" {
		data, err := n.portable(s)
		if err != nil {
			return nil, err
		}
		return nil, store.WriteFile(path, data)
	}
	p := report.Provenance{Notebook: filepath.Base(n.Path), Setup: s.Setup, Time: time.Now()}
	for _, s := range n.settings {
		p.Parameters = append(p.Parameters, s.name+"="+s.value)
	}
	entries, err := inventory.Find(n.Used)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Summary.Key != "" {
			p.Runs = append(p.Runs, e.Summary)
		}
	}
	d := n.document()
	d.Pandoc = s.Pandoc()
	d.Blocks = append(d.Blocks, p.Blocks(ctx)...)
	r, err := report.Make(ctx, d, path)
	if err != nil {
		return nil, err
	}
	return r.Warnings, writeReport(r, path)
}

// writeReport replaces an earlier report's figures too, and leaves any other file in their folder.
func writeReport(r *report.Report, path string) error {
	folder := filepath.Join(filepath.Dir(path), r.Folder)
	if len(r.Figures) > 0 {
		if err := store.CheckFolder(folder); err != nil {
			return fmt.Errorf("writing %s: %w", folder, err)
		}
	}
	for name, content := range r.Figures {
		if err := store.WriteFile(filepath.Join(folder, name), content); err != nil {
			return err
		}
	}
	if err := store.WriteFile(path, r.Content); err != nil {
		return err
	}
	earlier, _ := os.ReadDir(folder) // there may be none
	for _, f := range earlier {
		if _, current := r.Figures[f.Name()]; !current && report.FigureName.MatchString(f.Name()) {
			if err := os.Remove(filepath.Join(folder, f.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// Update writes the notebook back to its own file, as Export writes an .ipynb,
// unless someone has saved that file since it was read.
func (n *Notebook) Update(s *setup.Session) error {
	data, err := n.portable(s)
	if err != nil {
		return err
	}
	now, err := os.ReadFile(n.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, n.file) {
		return fmt.Errorf("%s was changed while its cells ran, and is left as it is: run the command again", n.Path)
	}
	return store.WriteFile(n.Path, data)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
