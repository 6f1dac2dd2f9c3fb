// Package tpe proposes trials by the tree-structured Parzen estimator of Bergstra,
// Bardenet, Bengio and Kégl (2011), with kernels over all the settings at once.
//
// The trials so far are divided into the good and the rest, and each lot is smoothed into a
// density, l and g. Candidates are drawn from l, and the one with the highest l/g is proposed.
// A candidate is made by calling the function that defines the space, so settings may depend on each other in any way.
//
// Trials that have the same settings are a branch. Left alone, the first branch to be tuned would
// hold all the good trials for ever, so some proposals go to another, and learn from its trials only.
package tpe

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/random"
)

const (
	startup    = 10  // trials drawn at random
	candidates = 24  // drawn at a time
	goodShare  = 0.1 // of the trials so far
	mostGood   = 25
	rivalShare = 0.2 // of the proposals, where there are several branches
)

// History is what a proposal knows.
type History struct {
	Ranked  []Point // the trials so far, from the best to the worst
	Scored  int     // how many of those, from the first, have a score; the others failed
	Pending []Point // proposed and not yet run. They count among the bad, which spreads a round out
}

// Propose returns the next trial. try must make one from the values that draw gives it:
// for a range a number, and for a choice an index. Unless learn is set, it is drawn at random.
//
// A trial that is in the history is proposed again only if no candidate is new.
func Propose[T any](s *random.Stream, h History, learn bool, try func(draw func(Dim) float64) T) T {
	learn = learn && len(h.Ranked) >= startup && h.Scored > 0
	var rivals []History
	if learn {
		rivals = h.rivals()
	}
	if len(rivals) > 0 && s.Float64() < rivalShare {
		for _, r := range rivals {
			if best, found := choose(s, r, true, r.Ranked[0].sameBranch, try); found {
				return best
			}
		}
	}
	best, _ := choose(s, h, learn, func(Point) bool { return true }, try)
	return best
}

// choose returns the best of the candidates that are wanted and new, or else the first that it drew.
func choose[T any](s *random.Stream, h History, learn bool, wanted func(Point) bool, try func(draw func(Dim) float64) T) (best T, found bool) {
	var good, bad parzen
	all := slices.Concat(h.Ranked, h.Pending)
	if learn {
		n := min(int(math.Ceil(goodShare*float64(len(h.Ranked)))), mostGood, h.Scored)
		good, bad = newParzen(all[:n], len(all), true), newParzen(all[n:], len(all), false)
	}
	top := math.Inf(-1)
	for i := range candidates {
		var dims []Dim
		point, centre := Point{}, good.pick(s)
		candidate := try(func(d Dim) float64 {
			x := good.draw(s, centre, d)
			dims, point[d.Name] = append(dims, d), d.Value(x)
			return x
		})
		if i == 0 {
			best = candidate
		}
		ratio := 0.0
		if learn {
			ratio = good.logDensity(dims, point) - bad.logDensity(dims, point)
		}
		if ratio > top && wanted(point) && !slices.ContainsFunc(all, func(p Point) bool { return same(p, point, dims) }) {
			if best, top, found = candidate, ratio, true; !learn {
				break
			}
		}
	}
	return best, found
}

func same(a, b Point, dims []Dim) bool {
	return len(a) == len(b) && !slices.ContainsFunc(dims, func(d Dim) bool { return a[d.Name] != b[d.Name] })
}
