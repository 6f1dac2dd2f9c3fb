package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// failurePath is where a plan's tasks leave the error of a stage that they could
// not train. The store does not keep failures, which may be a machine's fault.
func failurePath(plan, key string) string { return filepath.Join(jobsFolder(plan), "failed-"+key) }

// recall returns the error that a task left for a key, or nil.
func recall(plan, key string) error {
	text, err := os.ReadFile(failurePath(plan, key))
	if err != nil {
		return nil
	}
	return errors.New(string(text))
}

// look brings jobs up to date with the store, and ends those that a task has failed to train.
func (p *Plan) look(jobs []*search.Job) {
	search.Fitter{Store: p.Store}.Look(jobs...)
	for _, j := range jobs {
		if j.Reached() {
			continue
		}
		if err := recall(p.path, j.Model.Key); err != nil {
			j.Err = err
		}
	}
}

// forget clears the failures of stages that are about to be tried again.
func (p *Plan) forget(stages []int) {
	jobs := p.report(stages).jobs
	p.look(jobs)
	for _, j := range jobs {
		if state(j) == failed && j.Model != nil {
			_ = os.Remove(failurePath(p.path, j.Model.Key)) // another task may have
		}
	}
}

// recordFailures fails the jobs whose results the store did not take, since nobody else
// will see those. It leaves word of the runs that failed, and returns an error if any did.
func (p *Plan) recordFailures(r report) error {
	for i, j := range r.jobs {
		if !j.Reached() || r.refusals[i] != nil || state(j) != failed && j.Model.FromStore {
			continue
		}
		stored := &search.Job{Run: j.Run, Pause: j.Pause}
		search.Fitter{Store: p.Store}.Look(stored)
		switch {
		case stored.Reached():
		case state(j) == failed:
			// The failure is reported even if this cannot be written.
			_ = os.WriteFile(failurePath(p.path, stored.Model.Key), []byte(j.Err.Error()), 0o666)
		default:
			j.Err = fmt.Errorf("it was trained, but the store did not keep it. %s", strings.Join(j.Model.Notes, " "))
		}
	}
	if failures := Failures(r.jobs); failures != nil {
		return errors.New(strings.Join(failures, "\n    "))
	}
	return nil
}

// Failures returns a line that counts the jobs that failed and a line for each of the first few, or nil.
func Failures(jobs []*search.Job) (lines []string) {
	const most = 3
	for _, j := range jobs {
		if state(j) == failed {
			lines = append(lines, fmt.Sprintf("%s: %v", j.Label, j.Err))
		}
	}
	if lines == nil {
		return nil
	}
	count := fmt.Sprintf("%d of %s failed:", len(lines), describe.Plural(len(jobs), "run"))
	return append([]string{count}, lines[:min(len(lines), most)]...)
}
