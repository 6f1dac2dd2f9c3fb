package study

import (
	"cmp"
	"fmt"
	"math"
)

// Pruner is a rule for giving up on trials early: [Hopeless] or [Halving].
//
// It judges a run's last stage by the best validation score up to some epoch. A
// pruned trial is only paused: fitting its run goes on from that epoch.
type Pruner interface {
	check() error

	// rungs is how often a trial is judged, and pause after how many of its epochs.
	rungs() int
	pause(rung, epochs int) int

	drops(standing) bool
}

// standing is how a trial does at a rung. Merits are scores signed so that higher is better.
type standing struct {
	sign, merit, baseline float64
	ahead, rivals         int // the trials so far at this rung: those that beat it, and all
}

// Hopeless prunes a trial that is no better than always answering with the majority class,
// or the mean, after a third of its epochs. The thesis's rule is Hopeless{Score: 0.5, After: 50}.
type Hopeless struct {
	Score float64 // the objective to beat instead of the baseline's
	After int     // the number of epochs instead of a third
}

func (h Hopeless) check() error {
	if h.After < 0 || h.Score < 0 || math.IsNaN(h.Score) {
		return fmt.Errorf("Hopeless.Score is %v and After %d; neither may be negative or NaN", h.Score, h.After)
	}
	return nil
}

func (Hopeless) rungs() int { return 1 }

func (h Hopeless) pause(_, epochs int) int { return cmp.Or(h.After, (epochs+2)/3) }

func (h Hopeless) drops(s standing) bool { return s.merit <= cmp.Or(s.sign*h.Score, s.baseline) }

// Halving is successive halving. By default trials are judged after a ninth and
// after a third of their epochs, and one goes on if it is among the best third of
// those on its data that have got so far, in its round and the rounds before.
type Halving struct {
	Factor int // one in so many goes on, for so many times the epochs; default 3
	Rungs  int // how often a trial is judged; default 2
}

func (h Halving) check() error {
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
