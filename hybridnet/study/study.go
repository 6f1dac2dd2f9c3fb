package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// Study is a [Grid] or a [Search].
type Study interface{ design() (design, error) }

// design is what grids and searches have in common.
type design struct {
	name           string
	search         bool
	learns         bool // it proposes trials by comparing scores
	repeats, folds int
	resplit        bool
	objective      hybridnet.Metric
	pruner         Pruner

	trials int
	next   func(done []*trial, objective hybridnet.Metric) []*Trial // the next round
	widest func(Setting) Setting                                    // a setting with its latest range; may be nil
}

func errNoFunction(kind string) error {
	return fmt.Errorf("%s.Run is nil; give it a func(t *study.Trial) hybridnet.Run", kind)
}

func isNil(v any) bool {
	p := reflect.ValueOf(v)
	return v == nil || p.Kind() == reflect.Pointer && p.IsNil()
}

func designOf(s Study) (design, error) {
	if isNil(s) {
		return design{}, errors.New("the study is nil; give a Grid or a Search")
	}
	d, err := s.design()
	switch {
	case err != nil:
		return d, err
	case d.repeats < 0:
		return d, fmt.Errorf("there cannot be %d Repeats; give 1 or more", d.repeats)
	case d.folds < 0 || d.folds == 1:
		return d, fmt.Errorf("a cross-validation cannot have %d Folds; give 2 or more, or 0 for none", d.folds)
	case float64(d.trials)*float64(max(d.repeats, 1))*float64(max(d.folds, 1)) > mostRuns:
		return d, fmt.Errorf("the study has over %d runs; give it fewer trials, Repeats or Folds", mostRuns)
	case d.objective != "" && math.IsNaN(hybridnet.Score{}.Of(d.objective)):
		return d, fmt.Errorf("the Objective is %q; use one of hybridnet's metrics, such as hybridnet.Accuracy or Loss",
			d.objective)
	case isNil(d.pruner):
		d.pruner = nil
		return d, nil
	}
	return d, d.pruner.check()
}

func (d design) runsATrial() int { return max(d.repeats, 1) * max(d.folds, 1) }

// jobs returns a trial's repeats, fold by fold. A run that is not valid is a job that has failed.
func (d design) jobs(written hybridnet.Run) (jobs []*job) {
	resolved, invalid := written.Resolve()
	for repeat := range max(d.repeats, 1) {
		for fold := min(d.folds, 1); fold <= d.folds; fold++ {
			j := &job{run: written, err: invalid, repeat: repeat, fold: fold, objective: objectiveOf(written, resolved)}
			if invalid == nil {
				j.run = d.vary(resolved, uint64(repeat), fold)
				_, j.err = j.run.Resolve()
			}
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// objectiveOf is what a run watches. But a classifier that names nothing is judged by its
// accuracy even where the loss picks its epoch, so that a pruner's Score means one thing.
func objectiveOf(written, resolved hybridnet.Run) hybridnet.Metric {
	spec, _ := sources.SpecOf(resolved.Data) // a run that does not resolve watches nothing
	if written.Watch == "" && resolved.Watch == hybridnet.Loss && !spec.Regression {
		return hybridnet.Accuracy
	}
	return cmp.Or(resolved.Watch, written.Watch)
}

// vary returns one repeat of a resolved run, on a fold from 1, or 0 for none.
func (d design) vary(r hybridnet.Run, repeat uint64, fold int) hybridnet.Run {
	if repeat > 0 {
		r = r.Reseed(r.Seed + repeat)
	}
	if fold == 0 && (repeat == 0 || !d.resplit) {
		return r
	}
	return r.Edit(func(stage *hybridnet.Run) {
		split, ok := stage.Data.(datasets.Split) // which, once resolved, holds no other
		if !ok {
			split = datasets.Split{Source: stage.Data}
		}
		if d.resplit {
			split.Seed += repeat
		}
		if fold > 0 && d.search { // or one fold would choose by the rows that another tests on
			spec, _ := sources.SpecOf(stage.Data) // it has been resolved
			split.Test, split.Validation = spec.Test, 0
		}
		split.Folds, split.Fold = cmp.Or(d.folds, split.Folds), cmp.Or(fold, split.Fold)
		stage.Data = split
	})
}

// checkObjective refuses a score that a resolved run does not have.
func checkObjective(objective hybridnet.Metric, r hybridnet.Run) error {
	spec, _ := sources.SpecOf(r.Data)
	if slices.Contains([]hybridnet.Metric{"", hybridnet.Loss}, objective) ||
		spec.Regression == (objective == hybridnet.RMSE) {
		return nil
	}
	return fmt.Errorf("the Objective is %s, which a run on %v does not have; leave it out, or use hybridnet.Loss",
		objective, r.Data)
}
