package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/search"
)

// Fitter fits studies on this machine. None of its fields changes a result.
type Fitter struct {
	// Store is as in [hybridnet.Fitter], but a study always has one: by default
	// $HYBRIDNET_STORE, or else .hybridnet in the working folder.
	Store string

	// Device and Threads are as in [hybridnet.Fitter], and are shared among the runs.
	Device  string
	Threads int

	// Workers is how many runs train at once. By default runs on small tables have a core each,
	// unless Device asks for a GPU. The others have a GPU each, or with none eight cores or more.
	Workers int

	// Progress, if not nil, is called a few times a second while runs train, by one goroutine.
	Progress func(Progress)
}

// Progress is the state of a study that is being fitted.
type Progress struct {
	Results     *Results             // so far
	Done, Total int                  // runs; the pruned and the failed are done
	Left        time.Duration        // an estimate for the whole study; 0 until there is one
	Running     []hybridnet.Progress // of each stage under way, whose Run is named after its trial
}

// Fit trains the runs of s that the store lacks, and returns the results.
//
// A run that fails is a row that says so, and an error only if they all do. If ctx is
// cancelled, the runs under way are checkpointed, and Fit returns the results so far
// with an error that wraps ctx's. With HYBRIDNET_STORED_ONLY=1 it is [Fitter.Look].
func (f Fitter) Fit(ctx context.Context, s Study) (*Results, error) {
	if store.ForbidsTraining() {
		return f.Look(s)
	}
	c, err := f.begin(s)
	if err != nil {
		return nil, err
	}
	return conclude(c, c.Fit(ctx, f.fitterFor(c)))
}

// Look returns the results that the store has of s, and trains nothing. If s is not
// finished, the error wraps [hybridnet.ErrUnfinished], and the rows of a search go
// as far as the round that it is in.
func (f Fitter) Look(s Study) (*Results, error) {
	if p, ok := s.(planner); ok {
		return nil, f.handOver(p)
	}
	c, err := f.begin(s)
	if err != nil {
		return nil, err
	}
	return conclude(c, c.Look(f.fitterFor(c)))
}

// A planner wraps a study in order to follow its course itself, as package cluster does to find
// the round that is due. Only a package of this module can be one, since Plan takes an internal type.
type planner interface {
	Unwrap() Study
	Plan(*search.Course) error
}

func (f Fitter) handOver(p planner) error {
	c, err := f.begin(p.Unwrap())
	if err != nil {
		return err
	}
	return p.Plan(c)
}

// begin checks a study and its fitter, and returns the study's course.
func (f Fitter) begin(s Study) (*search.Course, error) {
	if f.Threads < 0 || f.Workers < 0 {
		return nil, fmt.Errorf("study: Fitter.Threads is %d and Workers %d; neither may be negative",
			f.Threads, f.Workers)
	}
	if isNil(s) {
		return nil, errors.New("study: the study is nil; give a Grid or a Search")
	}
	c, err := s.course()
	if err != nil {
		return nil, fmt.Errorf("study: %w", err)
	}
	return c, nil
}

// fitterFor returns the fitter of a course's jobs, whose reports come with the results so far.
func (f Fitter) fitterFor(c *search.Course) search.Fitter {
	jobs := search.Fitter{Store: f.Store, Device: f.Device, Threads: f.Threads, Workers: f.Workers}
	if f.Progress == nil {
		return jobs
	}
	jobs.Progress = func(p search.Progress) {
		progress := Progress{Results: resultsOf(c), Done: p.Done, Total: p.Total, Left: p.Left}
		for _, running := range p.Running {
			progress.Running = append(progress.Running, running.Stage)
		}
		f.Progress(progress)
	}
	return jobs
}

// conclude returns the results of a course that err, or nothing, has stopped.
func conclude(c *search.Course, err error) (*Results, error) {
	r := resultsOf(c)
	r.Notes = append(r.Notes, r.unusedSettings()...)
	if err == nil && !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.State != Failed }) {
		err = fmt.Errorf("every run failed; the first: %w", r.Rows[0].Err)
	}
	if err != nil {
		err = fmt.Errorf("study: %w", err)
	}
	return r, err
}
