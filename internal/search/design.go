package search

import (
	"cmp"
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// MostRuns is far beyond what a store can hold, so a study that has more is a slip.
const MostRuns = 100_000

// A Design is what grids and searches have in common. Its fields are as in study.Grid.
type Design struct {
	Name      string
	Run       func(*Trial) hybridnet.Run
	Repeats   int
	Resplit   bool
	Folds     int
	Objective hybridnet.Metric // empty for the default
	Pruner    Pruner           // nil for none
}

// check refuses a design that cannot be carried out for so many trials.
func (d Design) check(trials int) error {
	runs := float64(trials) * float64(max(d.Repeats, 1)) * float64(max(d.Folds, 1)) // an int could overflow
	switch {
	case d.Repeats < 0:
		return fmt.Errorf("there cannot be %d Repeats; give 1 or more", d.Repeats)
	case d.Folds < 0 || d.Folds == 1:
		return fmt.Errorf("a cross-validation cannot have %d Folds; give 2 or more, or 0 for none", d.Folds)
	case runs > MostRuns:
		return fmt.Errorf("the study has over %d runs; give it fewer trials, Repeats or Folds", MostRuns)
	case d.Objective != "" && math.IsNaN(hybridnet.Score{}.Of(d.Objective)):
		return fmt.Errorf("the Objective is %q; use one of hybridnet's metrics, such as hybridnet.Accuracy or Loss",
			d.Objective)
	case d.Pruner != nil:
		return d.Pruner.check(d.Objective)
	}
	return nil
}

func (d Design) runsPerTrial() int { return max(d.Repeats, 1) * max(d.Folds, 1) }

// jobsFor returns a trial's repeats, fold by fold. A run that is not valid is a job that has failed.
func (c *Course) jobsFor(written hybridnet.Run) (jobs []*Job) {
	resolved, invalid := written.Resolve()
	objective := objectiveOf(written, resolved)
	for repeat := range max(c.Repeats, 1) {
		for fold := min(c.Folds, 1); fold <= c.Folds; fold++ {
			j := &Job{Run: written, Repeat: repeat, Fold: fold, Err: invalid, objective: objective}
			if invalid == nil {
				j.Run = c.vary(resolved, uint64(repeat), fold)
				_, j.Err = j.Run.Resolve()
			}
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// vary returns one repeat of a resolved run, on a fold from 1, or 0 for none.
func (c *Course) vary(r hybridnet.Run, repeat uint64, fold int) hybridnet.Run {
	if repeat > 0 {
		r = r.Reseed(r.Seed + repeat)
	}
	if fold == 0 && (repeat == 0 || !c.Resplit) {
		return r
	}
	return r.Edit(func(stage *hybridnet.Run) {
		split, ok := stage.Data.(datasets.Split) // which, once resolved, holds no other
		if !ok {
			split = datasets.Split{Source: stage.Data}
		}
		if c.Resplit {
			split.Seed += repeat
		}
		if fold > 0 && c.IsSearch() { // or one fold would choose by the rows that another tests on
			spec, _ := sources.SpecOf(stage.Data) // it has been resolved
			split.Test = spec.Test
			split.Validation = 0
		}
		split.Folds = cmp.Or(c.Folds, split.Folds)
		split.Fold = cmp.Or(fold, split.Fold)
		stage.Data = split
	})
}
