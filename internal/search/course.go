package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// A Course is a study on its way. Each decision in it follows from the first epochs of its runs' histories,
// however many more the store has, so it can be taken again at any time. One course serves one call of
// Fit, Look or Due.
type Course struct {
	Design
	Trials []*Trial // those of the rounds so far

	total    int              // of trials, when it is complete
	grid     []*Trial         // a grid's only round
	sampler  *sampler         // nil for a grid
	problems []hybridnet.Run  // a run on each of the trials' data
	watched  hybridnet.Metric // the default objective, once there is a valid run
}

// IsSearch reports whether the trials are drawn, and are not a grid's.
func (c *Course) IsSearch() bool { return c.sampler != nil }

// Widened returns a setting with the range that a further trial would have.
func (c *Course) Widened(setting tpe.Dim) tpe.Dim {
	if !c.IsSearch() {
		return setting
	}
	return c.sampler.widened(setting, math.MaxInt)
}

// Fit follows the course to its end, and trains what the store lacks.
func (c *Course) Fit(ctx context.Context, f Fitter) error {
	p := newPool(f)
	return c.follow(func(jobs []*Job) error {
		p.known = jobsOf(c.Trials)
		p.toCome = (c.total - len(c.Trials)) * c.runsPerTrial()
		return p.train(ctx, jobs)
	})
}

// errLacking ends a course that may not train.
var errLacking = errors.New("a run is lacking")

// Look follows the course as far as the store goes. If that is not to its end, the error
// wraps hybridnet.ErrUnfinished.
func (c *Course) Look(f Fitter) error {
	err := c.follow(func(jobs []*Job) error {
		f.Look(jobs...)
		if !allReached(jobs) {
			return errLacking
		}
		return nil
	})
	if errors.Is(err, errLacking) {
		all := describe.Plural(c.total*c.runsPerTrial(), "run")
		return fmt.Errorf("%w: the store has %d of its %s", hybridnet.ErrUnfinished, countEnded(jobsOf(c.Trials)), all)
	}
	return err
}

// A Round is the jobs that a study needs before it can decide anything further.
type Round struct {
	Jobs []*Job // the finished too, so that a plan of them stays the same while it is trained
	More bool   // others may follow from their results
}

// Due follows the course as far as the store goes, and returns the round that it is in, or its last.
// failure gives the error, if any, with which another process failed to train a key.
func (c *Course) Due(f Fitter, failure func(key string) error) (Round, error) {
	hasTrained := func(j *Job) bool { return j.Model != nil && len(j.Model.History) > 0 }
	var due Round
	err := c.follow(func(jobs []*Job) error {
		f.Look(jobs...)
		due = Round{Jobs: jobs, More: c.Pruner != nil || len(c.Trials) < c.total}

		// The store does not keep failures, and one would hold up all later rounds. But
		// if nothing has trained at all, the fault is the machine's and not a trial's.
		passOver := due.More && slices.ContainsFunc(jobsOf(c.Trials), hasTrained)
		for _, j := range jobs {
			if passOver && !j.Reached() {
				j.Err = cmp.Or(failure(j.Model.Key), j.Err)
			}
		}
		if !allReached(jobs) {
			return errLacking
		}
		return nil
	})
	switch {
	case err == nil:
		due.More = false
	case !errors.Is(err, errLacking):
		return Round{}, err
	}
	return due, nil
}

// follow takes the study round by round. advance must take jobs as far as their pauses, or return an error.
func (c *Course) follow(advance func([]*Job) error) error {
	for len(c.Trials) < c.total {
		round, err := c.nextRound()
		if err != nil {
			return err
		}
		if c.Pruner != nil {
			round, err = c.prune(round, advance)
			if err != nil {
				return err
			}
		}
		for _, t := range round {
			t.pauseAt(0)
		}
		if err := advance(jobsOf(round)); err != nil {
			return err
		}
	}
	return nil
}

// nextRound adds the next trials to the course, with their jobs, and returns them.
func (c *Course) nextRound() ([]*Trial, error) {
	round := c.grid
	if c.IsSearch() {
		round = c.sampler.round(c.Trials, c.Metric())
	}
	for _, t := range round {
		t.jobs = c.jobsFor(t.run)
	}
	if c.Objective == "" && c.watched == "" {
		c.watched = defaultObjective(round)
	}
	for _, t := range round {
		if err := c.admit(t); err != nil {
			return nil, err
		}
		c.label(t)
	}
	c.Trials = append(c.Trials, round...)
	return round, nil
}

// admit refuses a trial that the study cannot go on with, and otherwise gives it its problem.
func (c *Course) admit(t *Trial) (err error) {
	first := t.jobs[0]
	if t.err != nil || first.Err != nil {
		return t.err
	}
	t.problem, err = c.problemOf(first.Run)
	if err != nil {
		return err
	}
	return c.checkObjective(first.Run, c.problems[t.problem-1])
}

// problemOf numbers the data of a valid run from 1, so that runs whose scores can be compared have one number.
func (c *Course) problemOf(r hybridnet.Run) (int, error) {
	i := slices.IndexFunc(c.problems, func(known hybridnet.Run) bool { return describe.SameProblem(known, r) })
	if i >= 0 {
		return i + 1, nil
	}
	if c.IsSearch() && !c.sampler.Random && len(c.problems) > 0 {
		return 0, fmt.Errorf("%s, and a search learns from its best trials; make a Search for each, or set Random",
			Incomparable(c.problems[0], r))
	}
	c.problems = append(c.problems, r)
	return len(c.problems), nil
}

// Incomparable says why the scores of two runs on different problems cannot be compared.
func Incomparable(a, b hybridnet.Run) string {
	if a.Data.String() == b.Data.String() {
		return fmt.Sprintf("the runs have different rows or targets of %v, so their scores cannot be compared", a.Data)
	}
	return fmt.Sprintf("scores on %v and on %v cannot be compared", a.Data, b.Data)
}

// label names a trial's jobs.
func (c *Course) label(t *Trial) {
	values := t.label()
	for _, j := range t.jobs {
		parts := slices.DeleteFunc([]string{c.Name, values}, func(part string) bool { return part == "" })
		if c.Repeats > 1 {
			parts = append(parts, fmt.Sprint("repeat ", j.Repeat))
		}
		if j.Fold > 0 {
			parts = append(parts, fmt.Sprint("fold ", j.Fold))
		}
		j.Label = describe.Line(strings.Join(parts, ", "))
		if j.Label == "" {
			j.Label = describe.Title(j.Run)
		}
	}
}

// jobsOf lists all the trials' first repeats first, so that a study that is cut short has something of each.
func jobsOf(trials []*Trial) (jobs []*Job) {
	for _, t := range trials {
		jobs = append(jobs, t.jobs...)
	}
	slices.SortStableFunc(jobs, func(a, b *Job) int {
		return cmp.Or(cmp.Compare(a.Repeat, b.Repeat), cmp.Compare(a.Fold, b.Fold))
	})
	return jobs
}
