package tpe

import (
	"cmp"
	"maps"
	"slices"
)

// sameBranch reports whether two trials have the same settings, whatever their values.
func (p Point) sameBranch(q Point) bool {
	return maps.EqualFunc(p, q, func(Value, Value) bool { return true })
}

// hasRivals reports whether more than one branch has a score.
func (h *History) hasRivals() bool {
	otherBranch := func(trial int) bool { return h.branch[trial] != h.branch[h.ranked[0]] }
	return slices.ContainsFunc(h.ranked[:h.scored], otherBranch)
}

// rivals returns the trials of each branch that has a score but not the best one. They come in the order
// of their claim to a trial: the runner-up is due twice as many as the next, and three times as many as the one after.
func (h *History) rivals() []group {
	groups := make([]group, len(h.branches))
	place := make([]int, len(h.branches)) // by its best score, from 0
	var scored []int
	for i, trial := range h.all().trials {
		b := h.branch[trial]
		groups[b].trials = append(groups[b].trials, trial)
		if i < len(h.ranked) {
			groups[b].ranked++
		}
		if i < h.scored {
			if groups[b].scored == 0 {
				place[b] = len(scored)
				scored = append(scored, b)
			}
			groups[b].scored++
		}
	}
	served := func(b int) int { return place[b] * len(groups[b].trials) }
	behind := scored[1:]
	slices.SortStableFunc(behind, func(a, b int) int { return cmp.Compare(served(a), served(b)) })
	var rivals []group
	for _, b := range behind {
		rivals = append(rivals, groups[b])
	}
	return rivals
}
