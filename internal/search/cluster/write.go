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

	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/model/bundle"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// Written says what Write has left.
type Written struct {
	Path, Script, Program string
	Depths                []Depth
	More                  bool // a study has further rounds
	Unattended            bool // the script submits those by itself
	Notes                 []string

	snapshot string // the copy of the plan that the tasks read
}

// A Depth is the stages of one depth, which are one Slurm array: their number, how many are left to train,
// and the tasks that share them.
type Depth struct{ Runs, Left, Tasks int }

const extension = ".plan"

// Write writes a plan, and beside it a script for Slurm and a folder with the program for the nodes.
func Write(ctx context.Context, o Order) (*Written, error) {
	if o.Path == "" || stem(filepath.Base(o.Path)) == "" || os.IsPathSeparator(o.Path[len(o.Path)-1]) {
		return nil, fmt.Errorf(`%q does not name a file; give a path such as "thesis.plan"`, o.Path)
	}
	o.Path = strings.TrimSuffix(o.Path, extension) + extension
	o.Path = behindLinks(o.Path)
	w := &Written{Path: o.Path, Script: stem(o.Path) + ".sh"}
	options, err := optionLines(o.Options)
	if err := cmp.Or(err, o.check(), checkReplaceable(w)); err != nil {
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
	hasOwnCode := slices.ContainsFunc(p.Stages, func(s bundle.Stage) bool { return s.Own })
	executable, err := program(ctx, w.Unattended || hasOwnCode)
	if err != nil {
		return nil, err
	}
	s := script{Options: options, Tasks: cmp.Or(o.Tasks, maxTasks), Rounds: w.Unattended}
	if err := o.writeFiles(p, executable, s, w); err != nil {
		return nil, err
	}
	// What the nodes will read is what is counted, and so is checked here first.
	p, err = Read(w.snapshot)
	if err != nil {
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

// behindLinks returns the plain file that a link leads to, and any other path as it is.
// A plan is read from where it really lies, so its script and its jobs must go there too.
func behindLinks(path string) string {
	if _, err := os.Readlink(path); err != nil {
		return path
	}
	target, plain, err := store.Destination(path)
	if err != nil || !plain {
		return path
	}
	return target
}

func (o Order) check() error {
	path, err := filepath.Abs(o.Path)
	switch {
	case len(o.Runs)+len(o.Studies) == 0:
		return errors.New("there is nothing to plan; give runs or a study")
	case o.Tasks < 0:
		return fmt.Errorf("Slurm.Tasks is %d; give the most tasks that an array may have, or 0 for one a run", o.Tasks)
	case strings.ContainsAny(filepath.ToSlash(path), "\\\n"):
		return fmt.Errorf("%q has a backslash or a line break, so Slurm could not write logs there; "+
			"choose another path", path)
	}
	return err
}

// checkReplaceable keeps a plan from overwriting a user's own files.
func checkReplaceable(w *Written) error {
	if hasContent(w.Path) {
		if _, err := readFiles(w.Path); errors.Is(err, ErrNotAPlan) {
			return fmt.Errorf("%s exists and is not a plan; choose another name", w.Path)
		}
	}
	if hasContent(w.Script) {
		text, err := os.ReadFile(w.Script)
		if err == nil && !bytes.Contains(text, []byte(scriptMark)) {
			return fmt.Errorf("%s exists and is not a plan's script; choose another name for the plan", w.Script)
		}
	}
	return nil
}

// hasContent reports whether path is a plain file that is not empty. Reading a pipe would never end.
func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

func (o Order) writeFiles(p *Plan, executable []byte, s script, w *Written) error {
	jobs := jobsFolder(o.Path)
	if err := os.MkdirAll(jobs, 0o777); err != nil {
		return err
	}
	_ = os.WriteFile(filepath.Join(jobs, ".gitignore"), []byte("*\n"), 0o666) // a courtesy
	folder, err := store.Physical(filepath.Dir(o.Path))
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
	s.Plan, err = writeByContent(jobs, snapshotPrefix, content, false)
	if err != nil {
		return err
	}
	s.Program, err = writeByContent(jobs, "hybridnet-", executable, true)
	if err != nil {
		return err
	}
	w.Program = filepath.Join(jobs, s.Program)
	w.snapshot = filepath.Join(jobs, s.Plan)

	word := process.ShellWord
	s.Name = notInName.ReplaceAllString(stem(filepath.Base(o.Path)), "_")
	s.Folder = word(folder)
	s.Home = word(p.Home)
	s.Jobs = word(filepath.Base(jobs))
	s.Script = word(filepath.Base(w.Script))
	s.First = min(append(p.widths(), 1)[0], s.Tasks)
	for _, argument := range os.Args[1:] {
		s.Arguments += " " + word(argument)
	}
	var text bytes.Buffer
	if err := s.write(&text); err != nil {
		return err
	}
	if err := store.WriteFile(o.Path, content); err != nil {
		return err
	}
	return store.WriteFile(w.Script, text.Bytes())
}

// locate sets the paths of a plan that goes in folder.
func (p *Plan) locate(folder, storePath string) (err error) {
	home, err := os.Getwd()
	if err != nil {
		return err
	}
	p.Home, err = store.Physical(home)
	if err != nil {
		return err
	}
	p.Store = storePath
	p.movePaths(func(path string) string { return within(p.Home, within(home, path)) })
	if !filepath.IsAbs(within(p.Home, folder)) {
		p.Home, err = filepath.Rel(folder, p.Home)
	}
	p.Home = filepath.ToSlash(p.Home)
	return err
}
