package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Metric is the objective, with its default filled in once there is a valid run.
func (c *Course) Metric() hybridnet.Metric { return cmp.Or(c.Objective, c.watched, hybridnet.Accuracy) }

// objectiveOf is what a run watches. But a classifier that names nothing is judged by its
// accuracy even where the loss picks its epoch, so that a pruner's Score means one thing.
func objectiveOf(written, resolved hybridnet.Run) hybridnet.Metric {
	spec, _ := sources.SpecOf(resolved.Data) // a run that does not resolve watches nothing
	if written.Watch == "" && resolved.Watch == hybridnet.Loss && !spec.Regression {
		return hybridnet.Accuracy
	}
	return cmp.Or(resolved.Watch, written.Watch)
}

// defaultObjective is that of a round's first run that has one. If that
// is a loss which another of the runs has not, it is a score that they all have.
func defaultObjective(round []*Trial) hybridnet.Metric {
	i := slices.IndexFunc(round, func(t *Trial) bool { return t.jobs[0].objective != "" })
	if i < 0 {
		return ""
	}
	first := round[i].jobs[0]
	differs := func(t *Trial) bool { return t.jobs[0].Err == nil && !describe.SameLoss(first.Run, t.jobs[0].Run) }
	if first.objective != hybridnet.Loss || first.Err != nil || !slices.ContainsFunc(round, differs) {
		return first.objective
	}
	spec, _ := sources.SpecOf(first.Run.Data) // it has been resolved
	if spec.Regression {
		return hybridnet.RMSE
	}
	return hybridnet.Accuracy
}

// checkObjective refuses a resolved run that the study cannot rank beside another on the same problem.
func (c *Course) checkObjective(r, other hybridnet.Run) error {
	spec, _ := sources.SpecOf(r.Data)
	switch {
	case (c.Pruner != nil || c.IsSearch()) && !describe.Validated(r):
		return fmt.Errorf("%v has no validation rows, which a search or a pruner goes by; "+
			"set Validation to None only for the run that you choose", r.Data)
	case c.Metric() == hybridnet.Loss && !describe.SameLoss(r, other):
		return fmt.Errorf("the objective is the loss, but the runs' heads or rows' weights give them different "+
			"losses (%s, and %s); name an Objective that they share, such as hybridnet.RMSE, MAE or Accuracy",
			describe.Value(other.Head), describe.Value(r.Head))
	case c.Objective == "":
		return nil
	case !score.Metric(c.Objective).Applies(spec.Regression):
		return fmt.Errorf("the Objective is %s, which a run on %v does not have; leave it out, or use hybridnet.Loss",
			c.Objective, r.Data)
	case c.Objective != hybridnet.Coverage && c.Objective != hybridnet.LogLikelihood:
		return nil
	}
	// Which heads have these two on the validation rows is known to Resolve.
	r.Watch = c.Objective
	if _, err := r.Resolve(); err != nil {
		return fmt.Errorf("the Objective is %s, which %s has not on its validation rows; name another, "+
			"or give the runs a Head that has it, such as hybridnet.MeanVariance{}", c.Objective, describe.Layers(r))
	}
	return nil
}
