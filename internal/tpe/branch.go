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

// within returns the history of a trial's branch.
func (h History) within(branch Point) History {
	own := func(points []Point) []Point {
		return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !branch.sameBranch(p) })
	}
	return History{own(h.Ranked), len(own(h.Ranked[:h.Scored])), own(h.Pending)}
}

// rivals returns the history of each branch that has a score but not the best one. They come in the order
// of their claim to a trial: the runner-up is due twice as many as the next, and three times as many as the one after.
func (h History) rivals() []History {
	var heads []Point
	for _, p := range h.Ranked[:h.Scored] {
		if !slices.ContainsFunc(heads, p.sameBranch) {
			heads = append(heads, p)
		}
	}
	var rivals []History
	for place := 1; place < len(heads); place++ {
		rivals = append(rivals, h.within(heads[place]))
	}
	served := func(r History) int {
		return slices.IndexFunc(heads, r.Ranked[0].sameBranch) * (len(r.Ranked) + len(r.Pending))
	}
	slices.SortStableFunc(rivals, func(a, b History) int { return cmp.Compare(served(a), served(b)) })
	return rivals
}
