package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// A Pruner is a rule for giving up on trials early. Each time that it judges them is a rung.
type Pruner interface {
	check(objective hybridnet.Metric) error

	// rungs is how often a trial is judged, and pause after how many of its epochs.
	rungs() int
	pause(rung, epochs int) int

	drops(standing) bool
}

// A standing is how a trial does at a rung. A merit is a score turned so that higher is better.
type standing struct {
	objective hybridnet.Metric
	merit     float64
	baseline  float64 // the merit of answering with the majority class, or the mean
	rivals    int     // the trials that have been judged at this rung, itself included
	ahead     int     // those of them that beat it
}

// Hopeless is the rule that study.Hopeless documents.
type Hopeless struct {
	Score float64
	After int
}

func (h Hopeless) check(objective hybridnet.Metric) error {
	switch {
	case h.After < 0 || h.Score < 0 && !describe.Signed(objective) || math.IsNaN(h.Score):
		return fmt.Errorf("Hopeless.Score is %v and After %d; neither may be negative or NaN, "+
			"unless the study names an Objective that can be negative", h.Score, h.After)
	case h.Score == 0 && objective == hybridnet.Coverage:
		return errors.New("the baseline's intervals cover as well as any, so Hopeless would prune every trial; " +
			"give it a Score, or the study another Objective")
	}
	return nil
}

func (Hopeless) rungs() int { return 1 }

func (h Hopeless) pause(_, epochs int) int { return cmp.Or(h.After, (epochs+2)/3) }

func (h Hopeless) drops(s standing) bool {
	if h.Score == 0 {
		return s.merit <= s.baseline
	}
	return s.merit <= describe.Merit(s.objective, h.Score)
}

// Halving is the rule that study.Halving documents.
type Halving struct {
	Factor int
	Rungs  int
}

func (h Halving) check(hybridnet.Metric) error {
	if h.Factor < 0 || h.Factor == 1 || h.Rungs < 0 || h.Rungs > 30 {
		return fmt.Errorf("Halving.Factor is %d and Rungs %d; give a Factor of 2 or more and 1 to 30 Rungs, "+
			"or leave them out", h.Factor, h.Rungs)
	}
	return nil
}

func (h Halving) factor() int { return cmp.Or(h.Factor, 3) }
func (h Halving) rungs() int  { return cmp.Or(h.Rungs, 2) }

func (h Halving) pause(rung, epochs int) int {
	for range h.rungs() - rung {
		epochs = (epochs-1)/h.factor() + 1
	}
	return epochs
}

func (h Halving) drops(s standing) bool { return s.ahead > (s.rivals-1)/h.factor() }

// prune takes a round's trials through the rungs, and returns those that are left.
func (c *Course) prune(round []*Trial, advance func([]*Job) error) ([]*Trial, error) {
	if err := findLengths(round, advance); err != nil {
		return nil, err
	}
	left := slices.Clone(round)
	for rung := range c.Pruner.rungs() {
		if err := c.judge(left, rung, advance); err != nil {
			return nil, err
		}
		left = slices.DeleteFunc(left, func(t *Trial) bool { return t.prunedAt > 0 })
	}
	return left, nil
}

// findLengths begins the runs that take their number of epochs from the data, since they tell it only then.
func findLengths(round []*Trial, advance func([]*Job) error) error {
	unknown := slices.DeleteFunc(slices.Clone(round), func(t *Trial) bool { return t.jobs[0].Run.Epochs > 0 })
	for _, t := range unknown {
		t.pauseAt(1)
	}
	if err := advance(jobsOf(unknown)); err != nil {
		return err
	}
	for _, t := range unknown {
		t.pauseAt(0)
	}
	return nil
}

// judge brings a round's trials to a rung, and prunes some.
func (c *Course) judge(round []*Trial, rung int, advance func([]*Job) error) error {
	var due []*Trial
	for _, t := range round {
		t.merits = append(t.merits, math.NaN())
		first := t.jobs[0]
		pause := c.Pruner.pause(rung, first.epochs())
		if pause > first.Pause && pause < first.epochs() {
			t.pauseAt(pause)
			due = append(due, t)
		}
	}
	if err := advance(jobsOf(due)); err != nil {
		return err
	}
	objective := c.Metric()
	for _, t := range due {
		score := t.mean(func(j *Job) float64 { return j.bestSoFar(objective) })
		t.merits[rung] = describe.Merit(objective, score)
		if math.IsNaN(score) {
			t.merits[rung] = math.Inf(-1)
		}
	}
	for _, t := range due {
		if slices.ContainsFunc(t.jobs, (*Job).goesPastPause) && c.Pruner.drops(c.standing(t, rung)) {
			t.prunedAt = t.jobs[0].Pause
			for _, j := range t.jobs {
				j.pruned = j.goesPastPause()
			}
		}
	}
	return nil
}

// standing ranks t among the trials on its data that have been judged at a rung.
// Of two that tie, the earlier is ahead.
func (c *Course) standing(t *Trial, rung int) standing {
	objective := c.Metric()
	s := standing{objective: objective, merit: t.merits[rung]}
	s.baseline = t.mean(func(j *Job) float64 {
		if j.Model == nil {
			return math.NaN()
		}
		return describe.Merit(objective, j.Model.ValidationBaseline.Of(objective))
	})
	earlier := true
	for _, rival := range c.Trials {
		earlier = earlier && rival != t
		otherData := rival.problem != t.problem && rival.problem != 0
		if otherData || len(rival.merits) <= rung || math.IsNaN(rival.merits[rung]) {
			continue
		}
		s.rivals++
		if rival.merits[rung] > s.merit || earlier && rival.merits[rung] == s.merit {
			s.ahead++
		}
	}
	return s
}
