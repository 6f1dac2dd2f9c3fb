package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/work"
)

// failurePath is where a plan's tasks leave the error of a stage that they could
// not train. The store does not keep failures, which may be a machine's fault.
func failurePath(plan, key string) string { return filepath.Join(jobsOf(plan), "failed-"+key) }

// recall returns the error that a task left for a key, or nil.
func recall(plan, key string) error {
	text, err := os.ReadFile(failurePath(plan, key))
	if err != nil {
		return nil
	}
	return errors.New(string(text))
}

// look brings jobs up to date with the store, and ends those that a task has failed to train.
func (p *Plan) look(jobs []work.Job) {
	work.Look(p.Store, jobs)
	for i, j := range jobs {
		if j.Reached {
			continue
		}
		if err := recall(p.path, j.Model.Key); err != nil {
			jobs[i].Err, jobs[i].Reached = err, true
		}
	}
}

// forget clears the failures of jobs that are about to be tried again.
func (p *Plan) forget(jobs []work.Job) {
	p.look(jobs)
	for _, j := range jobs {
		if state(j) == failed && j.Model != nil {
			_ = os.Remove(failurePath(p.path, j.Model.Key)) // another task may have
		}
	}
}

// account fails the jobs whose results the store did not take, since nobody else
// will see those. It leaves word of the runs that failed, and returns an error if any did.
func (p *Plan) account(jobs []work.Job) error {
	for i, j := range jobs {
		if !j.Reached || j.Refusal != nil || state(j) != failed && j.Model.FromStore {
			continue
		}
		kept := []work.Job{{Run: j.Run, Pause: j.Pause}}
		switch work.Look(p.Store, kept); {
		case kept[0].Reached:
		case state(j) == failed:
			// it is reported in any case
			_ = os.WriteFile(failurePath(p.path, kept[0].Model.Key), []byte(j.Err.Error()), 0o666)
		default:
			jobs[i].Err = fmt.Errorf("it was trained, but the store did not keep it. %s",
				strings.Join(j.Model.Notes, " "))
		}
	}
	if failures := Failures(jobs); failures != nil {
		return errors.New(strings.Join(failures, "\n    "))
	}
	return nil
}

// Failures returns a line that counts the jobs that failed and a line for each of the first few, or nil.
func Failures(jobs []work.Job) (lines []string) {
	const most = 3
	for _, j := range jobs {
		if state(j) == failed {
			lines = append(lines, fmt.Sprintf("%s: %v", j.Label, j.Err))
		}
	}
	if lines == nil {
		return nil
	}
	return append([]string{fmt.Sprintf("%d of %s failed:", len(lines), describe.Plural(len(jobs), "run"))},
		lines[:min(len(lines), most)]...)
}
