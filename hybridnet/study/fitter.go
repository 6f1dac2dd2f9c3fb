package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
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
	p := newPool(f)
	p.results = c.results
	err = c.play(func(jobs []*job) error {
		p.known, p.unasked = jobsOf(c.asked), (c.trials-len(c.asked))*c.runsATrial()
		return p.train(ctx, jobs)
	})
	return c.end(err)
}

// Look returns the results that the store has of s, and trains nothing. If s is not
// finished, the error wraps [hybridnet.ErrUnfinished], and the rows of a search go
// as far as the round that it is in.
func (f Fitter) Look(s Study) (*Results, error) {
	c, err := f.begin(s)
	if err != nil {
		return nil, err
	}
	err = c.play(func(jobs []*job) (err error) {
		for _, j := range jobs {
			j.look(f.single())
			if !j.reached() {
				err = errLacking
			}
		}
		return err
	})
	if errors.Is(err, errLacking) {
		ended := slices.DeleteFunc(jobsOf(c.asked), func(j *job) bool { return j.state() == Unfinished })
		err = fmt.Errorf("%w: the store has %d of its %s", hybridnet.ErrUnfinished, len(ended),
			describe.Plural(c.trials*c.runsATrial(), "run"))
	}
	return c.end(err)
}

func (f Fitter) begin(s Study) (*course, error) {
	d, err := designOf(s)
	if f.Threads < 0 || f.Workers < 0 {
		err = fmt.Errorf("Fitter.Threads is %d and Workers %d; neither may be negative", f.Threads, f.Workers)
	}
	if err != nil {
		return nil, fmt.Errorf("study: %w", err)
	}
	return &course{design: d}, nil
}

// single is the fitter of one run.
func (f Fitter) single() hybridnet.Fitter {
	return hybridnet.Fitter{Store: cmp.Or(f.Store, store.Default()), Device: f.Device, Threads: f.Threads}
}

// end returns the results of a course that err, or nothing, has stopped.
func (c *course) end(err error) (*Results, error) {
	r := c.results()
	r.Notes = append(r.Notes, r.idle()...)
	if err == nil && !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.State != Failed }) {
		err = fmt.Errorf("every run failed; the first: %w", r.Rows[0].Err)
	}
	if err != nil {
		err = fmt.Errorf("study: %w", err)
	}
	return r, err
}
