package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A course is a study on its way. Each decision in it follows from the first epochs of
// its runs' histories, however many more the store has, so it can be taken again at any time.
type course struct {
	design
	asked    []*trial
	problems []hybridnet.Run // a run on each of the trials' data
}

// trial is a Trial and what became of it.
type trial struct {
	*Trial
	jobs     []*job
	problem  int       // from 1; 0 if its run is not valid
	merits   []float64 // at each rung that it came to; NaN where it was not judged
	prunedAt int       // the epoch, or 0
}

// errLacking ends a course that may not train.
var errLacking = errors.New("a run is lacking")

// play takes the study round by round. bring must take jobs as far as their pauses, or return an error.
func (c *course) play(bring func([]*job) error) error {
	for len(c.asked) < c.trials {
		round, err := c.nextRound()
		if err != nil {
			return err
		}
		for rung := 0; c.pruner != nil && rung < c.pruner.rungs(); rung++ {
			if err := c.judge(round, rung, bring); err != nil {
				return err
			}
			round = slices.DeleteFunc(round, func(t *trial) bool { return t.prunedAt > 0 })
		}
		for _, t := range round {
			t.pauseAt(0)
		}
		if err := bring(jobsOf(round)); err != nil {
			return err
		}
	}
	return nil
}

func (c *course) nextRound() (round []*trial, err error) {
	for _, asked := range c.next(c.asked, c.metric()) {
		t := &trial{Trial: asked, jobs: c.jobs(asked.run)}
		if err := c.admit(t); err != nil {
			return nil, err
		}
		c.label(t)
		round = append(round, t)
	}
	c.asked = append(c.asked, round...)
	return round, nil
}

// admit refuses a trial that the study cannot go on with, and otherwise gives it its problem.
func (c *course) admit(t *trial) (err error) {
	first := t.jobs[0]
	if t.err != nil || first.err != nil {
		return t.err
	}
	t.problem, err = c.problemOf(first.run)
	return cmp.Or(checkObjective(c.objective, first.run), err)
}

// label names a trial's jobs.
func (c *course) label(t *trial) {
	values := (&Results{Settings: t.asked, Rows: []Row{{Values: t.values}}}).Label()
	for _, j := range t.jobs {
		parts := slices.DeleteFunc([]string{c.name, values}, func(part string) bool { return part == "" })
		if c.repeats > 1 {
			parts = append(parts, fmt.Sprint("repeat ", j.repeat))
		}
		if j.fold > 0 {
			parts = append(parts, fmt.Sprint("fold ", j.fold))
		}
		j.label = describe.Line(strings.Join(parts, ", "))
		if j.label == "" {
			j.label = describe.Title(j.run)
		}
	}
}

// metric is the objective, with its default filled in once there is a valid run.
func (c *course) metric() hybridnet.Metric {
	for _, t := range c.asked {
		if watch := t.jobs[0].objective; watch != "" {
			return cmp.Or(c.objective, watch)
		}
	}
	return cmp.Or(c.objective, hybridnet.Accuracy)
}

// judge brings a round's trials to a rung, and prunes some.
func (c *course) judge(round []*trial, rung int, bring func([]*job) error) error {
	if rung == 0 {
		// A run that takes its length from the data tells it only once it has begun.
		open := slices.DeleteFunc(slices.Clone(round), func(t *trial) bool { return t.jobs[0].run.Epochs > 0 })
		for _, t := range open {
			t.pauseAt(1)
		}
		if err := bring(jobsOf(open)); err != nil {
			return err
		}
		for _, t := range open {
			t.pauseAt(0)
		}
	}
	var due []*trial
	for _, t := range round {
		t.merits = append(t.merits, math.NaN())
		first := t.jobs[0]
		if pause := c.pruner.pause(rung, first.epochs()); pause > first.pause && pause < first.epochs() {
			t.pauseAt(pause)
			due = append(due, t)
		}
	}
	if err := bring(jobsOf(due)); err != nil {
		return err
	}
	objective := c.metric()
	for _, t := range due {
		t.merits[rung] = describe.Merit(objective, t.mean(func(j *job) float64 { return j.bestSoFar(objective) }))
		if math.IsNaN(t.merits[rung]) {
			t.merits[rung] = math.Inf(-1)
		}
	}
	for _, t := range due {
		if slices.ContainsFunc(t.jobs, (*job).goesPastPause) && c.pruner.drops(c.standing(t, rung)) {
			t.prunedAt = t.jobs[0].pause
			for _, j := range t.jobs {
				j.pruned = j.goesPastPause()
			}
		}
	}
	return nil
}

// standing ranks t among the trials on its data that have been judged at a rung. Of two that tie, the earlier is ahead.
func (c *course) standing(t *trial, rung int) standing {
	objective := c.metric()
	s := standing{sign: describe.Merit(objective, 1), merit: t.merits[rung]}
	s.baseline = s.sign * t.mean(func(j *job) float64 {
		if j.model == nil {
			return math.NaN()
		}
		return j.model.ValidationBaseline.Of(objective)
	})
	earlier := true
	for _, rival := range c.asked {
		earlier = earlier && rival != t
		elsewhere := rival.problem != t.problem && rival.problem != 0
		if elsewhere || len(rival.merits) <= rung || math.IsNaN(rival.merits[rung]) {
			continue
		}
		s.rivals++
		if rival.merits[rung] > s.merit || earlier && rival.merits[rung] == s.merit {
			s.ahead++
		}
	}
	return s
}

func (t *trial) pauseAt(epoch int) {
	for _, j := range t.jobs {
		j.pause = epoch
	}
}

func (t *trial) mean(of func(*job) float64) (sum float64) {
	for _, j := range t.jobs {
		sum += of(j)
	}
	return sum / float64(len(t.jobs))
}

// score is NaN if any of the trial's runs failed.
func (t *trial) score(objective hybridnet.Metric) float64 {
	return t.mean(func(j *job) float64 { return j.score(objective) })
}

// jobsOf lists all the trials' first repeats first, so that a study that is cut short has something of each.
func jobsOf(trials []*trial) (jobs []*job) {
	for _, t := range trials {
		jobs = append(jobs, t.jobs...)
	}
	slices.SortStableFunc(jobs,
		func(a, b *job) int { return cmp.Or(cmp.Compare(a.repeat, b.repeat), cmp.Compare(a.fold, b.fold)) })
	return jobs
}
