// Package tpe proposes trials by the tree-structured Parzen estimator of Bergstra,
// Bardenet, Bengio and Kégl (2011), with kernels over all the settings at once.
//
// The trials so far are divided into the good and the rest, and each group is smoothed into a
// density, l and g. Candidates are drawn from l, and the one with the highest l/g is proposed.
// A candidate is made by calling the function that defines the space, so settings may depend on each other in any way.
//
// Trials that have the same settings are a branch. Left alone, the first branch to be tuned would
// hold all the good trials for ever, so some proposals go to another, and learn from its trials only.
package tpe

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

const (
	startup    = 10  // trials drawn at random
	candidates = 24  // drawn at a time
	goodShare  = 0.1 // of the trials so far
	mostGood   = 25
	rivalShare = 0.2 // of the proposals, where there are several branches
)

// A candidate is what the function that defines the space made of a point.
type candidate[T any] struct {
	made  T
	point Point
}

// Propose returns the next trial, and adds it to h. try must make one from the values that draw gives it:
// for a range a number, and for a choice an index. Unless learn is set, it is drawn at random.
//
// A trial that is in the history is proposed again only if no candidate is new.
func Propose[T any](s *random.Stream, h *History, learn bool, try func(draw func(Dim) float64) T) T {
	learn = learn && len(h.ranked) >= startup && h.scored > 0
	var best candidate[T]
	found := false
	if learn && h.hasRivals() && s.Float64() < rivalShare {
		for _, rival := range h.rivals() {
			best, found = choose(s, h, rival, true, h.points[rival.trials[0]].sameBranch, try)
			if found {
				break
			}
		}
	}
	if !found {
		best, _ = choose(s, h, h.all(), learn, func(Point) bool { return true }, try)
	}
	h.add(best.point)
	return best.made
}

// choose returns the best of the candidates that are wanted and new, or else the first that it drew.
func choose[T any](
	s *random.Stream, h *History, from group, learn bool, wanted func(Point) bool, try func(draw func(Dim) float64) T,
) (best candidate[T], found bool) {
	var good, bad parzen
	if learn {
		n := min(int(math.Ceil(goodShare*float64(from.ranked))), mostGood, from.scored)
		good = newParzen(h, from.trials[:n], len(from.trials), true)
		bad = newParzen(h, from.trials[n:], len(from.trials), false)
	}
	top := math.Inf(-1)
	for i := range candidates {
		var dims []Dim
		c := candidate[T]{point: Point{}}
		centre := good.pick(s)
		c.made = try(func(d Dim) float64 {
			x := good.draw(s, centre, d)
			dims = append(dims, d)
			c.point[d.Name] = d.Value(x)
			return x
		})
		if i == 0 {
			best = c
		}
		if !wanted(c.point) {
			continue
		}
		ratio := 0.0
		if learn {
			logGood := good.logDensity(dims, c.point, math.Inf(1))
			ratio = logGood - bad.logDensity(dims, c.point, logGood-top)
		}
		if ratio > top && !h.tried[c.point.text()] {
			best, found = c, true
			top = ratio
			if !learn {
				break
			}
		}
	}
	return best, found
}
