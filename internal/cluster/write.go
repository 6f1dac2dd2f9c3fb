package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/bundle"
	"github.com/hybridnet-go/lab/internal/process"
)

// Written says what Write has left.
type Written struct {
	Path, Script, Program string
	Depths                []Depth
	More                  bool // a study has further rounds, which
	Unattended            bool // the script submits by itself
	Notes                 []string
}

// A Depth is one array.
type Depth struct{ Runs, Left, Tasks int }

const extension = ".plan"

// Write writes a plan, and beside it a script for Slurm and a folder with the program for the nodes.
func Write(ctx context.Context, o Order) (*Written, error) {
	if base := filepath.Base(o.Path); o.Path == "" || stem(base) == "" || os.IsPathSeparator(o.Path[len(o.Path)-1]) {
		return nil, fmt.Errorf(`%q does not name a file; give a path such as "thesis.plan"`, o.Path)
	}
	o.Path = strings.TrimSuffix(o.Path, extension) + extension
	w := &Written{Path: o.Path, Script: stem(o.Path) + ".sh"}
	options, err := optionLines(o.Options)
	if err = cmp.Or(err, o.check(), checkReplaceable(w)); err != nil {
		return nil, err
	}
	jobs, err := o.gather(w)
	if err != nil {
		return nil, err
	}
	p, err := o.plan(jobs)
	if err != nil {
		return nil, err
	}
	w.Unattended = w.More && o.Program
	executable, err := program(ctx, w.Unattended || slices.ContainsFunc(p.Stages, func(s bundle.Stage) bool { return s.Own }))
	if err != nil {
		return nil, err
	}
	s := script{Options: options, Tasks: cmp.Or(o.Tasks, maxTasks), Rounds: w.Unattended}
	if err := o.writeFiles(p, executable, s, w); err != nil {
		return nil, err
	}
	// What the nodes will read is what is counted, and so is checked here first.
	if p, err = Read(o.Path); err != nil {
		return nil, err
	}
	for _, width := range p.widths() {
		w.Depths = append(w.Depths, Depth{Runs: width, Tasks: min(width, s.Tasks)})
	}
	for i, left := range p.left() {
		if left {
			w.Depths[p.Stages[i].Depth-1].Left++
		}
	}
	return w, nil
}

func (o Order) check() error {
	path, err := filepath.Abs(o.Path)
	switch {
	case len(o.Runs)+len(o.Studies) == 0:
		return errors.New("there is nothing to plan; give runs or a study")
	case o.Tasks < 0:
		return fmt.Errorf("Slurm.Tasks is %d; give the most tasks that an array may have, or 0 for one a run", o.Tasks)
	case strings.ContainsAny(filepath.ToSlash(path), "\\\n"):
		return fmt.Errorf("%q has a backslash or a line break, so Slurm could not write logs there; choose another path", path)
	}
	return err
}

// checkReplaceable keeps a plan from overwriting a user's own files.
func checkReplaceable(w *Written) error {
	if _, err := readFiles(w.Path); errors.Is(err, errNotAPlan) {
		return fmt.Errorf("%s exists and is not a plan; choose another name", w.Path)
	}
	if text, err := os.ReadFile(w.Script); err == nil && !bytes.Contains(text, []byte(scriptMark)) {
		return fmt.Errorf("%s exists and is not a plan's script; choose another name for the plan", w.Script)
	}
	return nil
}

func (o Order) writeFiles(p *Plan, executable []byte, s script, w *Written) error {
	jobs := jobsOf(o.Path)
	if err := os.MkdirAll(jobs, 0o777); err != nil {
		return err
	}
	_ = os.WriteFile(filepath.Join(jobs, ".gitignore"), []byte("*\n"), 0o666) // a courtesy
	folder, err := physical(filepath.Dir(o.Path))
	if err != nil {
		return err
	}
	if err := p.locate(folder, o.Store); err != nil {
		return err
	}
	content, err := p.encode()
	if err != nil {
		return err
	}
	if s.Plan, err = keep(jobs, snapshotPrefix, content, false); err != nil {
		return err
	}
	if s.Program, err = keep(jobs, "hybridnet-", executable, true); err != nil {
		return err
	}
	w.Program = filepath.Join(jobs, s.Program)

	word := process.ShellWord
	s.Name = notInName.ReplaceAllString(stem(filepath.Base(o.Path)), "_")
	s.Folder, s.Home, s.Jobs, s.Script = word(folder), word(p.Home), word(filepath.Base(jobs)), word(filepath.Base(w.Script))
	s.First = min(append(p.widths(), 1)[0], s.Tasks)
	for _, argument := range os.Args[1:] {
		s.Arguments += " " + word(argument)
	}
	var text bytes.Buffer
	if err := s.write(&text); err != nil {
		return err
	}
	if err := writeFile(o.Path, content); err != nil {
		return err
	}
	return writeFile(w.Script, text.Bytes())
}

// locate sets the paths of a plan that goes in folder.
func (p *Plan) locate(folder, store string) (err error) {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	if p.Home, err = physical(home); err != nil {
		return err
	}
	p.Store = store
	p.movePaths(func(path string) string { return within(p.Home, within(home, path)) })
	if !filepath.IsAbs(within(p.Home, folder)) {
		p.Home, err = filepath.Rel(folder, p.Home)
	}
	p.Home = filepath.ToSlash(p.Home)
	return err
}
