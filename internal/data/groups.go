package data

import (
	"cmp"
	"slices"

	"github.com/hybridnet-go/lab/internal/random"
)

// group is the rows that share a value of Set.Groups.
type group struct {
	size   int
	counts []classCount
	taken  bool
}

type classCount struct{ class, rows int }

// grouping is some rows' groups, in a random order.
type grouping struct {
	rows   []int32
	of     []*group // each row's
	groups []*group
	totals []float64 // of each class
}

func (s *Set) grouping(rows []int32, r *random.Stream) grouping {
	g := grouping{rows: rows, of: make([]*group, len(rows)), totals: make([]float64, max(len(s.Classes), 1))}
	byKey := map[uint64]*group{}
	var found []*group
	for i, row := range rows {
		own, class := byKey[s.Groups[row]], int(s.Labels[row])
		if own == nil {
			own = &group{}
			byKey[s.Groups[row]], found = own, append(found, own)
		}
		at := slices.IndexFunc(own.counts, func(c classCount) bool { return c.class == class })
		if at < 0 {
			at, own.counts = len(own.counts), append(own.counts, classCount{class: class})
		}
		own.counts[at].rows++
		own.size++
		g.totals[class]++
		g.of[i] = own
	}
	for _, at := range r.Perm(len(found)) {
		g.groups = append(g.groups, found[at])
	}
	return g
}

func (g grouping) parts() (left, taken []int32) {
	return partition(g.rows, func(i int) bool { return g.of[i].taken })
}

// draw takes whole groups that have about k rows, each class in proportion. A
// group is taken if that brings the classes' counts nearer to those wanted.
// At least one is taken, and spare are left.
func (g grouping) draw(k, spare int) (left, taken []int32) {
	lacking := make([]float64, len(g.totals))
	for c, total := range g.totals {
		lacking[c] = total * float64(k) / float64(len(g.rows))
	}
	count := 0
	for _, own := range g.groups {
		gain := 0.0 // in the sum of squares of what is lacking
		for _, c := range own.counts {
			gain += float64(float64(c.rows) * (lacking[c.class] + lacking[c.class] - float64(c.rows))) // the conversion forbids a fused multiply-add
		}
		if own.taken = gain > 0 && count+spare < len(g.groups); own.taken {
			count++
			for _, c := range own.counts {
				lacking[c.class] -= float64(c.rows)
			}
		}
	}
	if count == 0 && len(g.groups) > spare {
		slices.MinFunc(g.groups, func(a, b *group) int { return cmp.Compare(a.size, b.size) }).taken = true
	}
	return g.parts()
}

// fold deals the groups, largest first, each to the fold that has the least of its classes.
func (g grouping) fold(spec Spec) (left, taken []int32) {
	if spec.Folds > len(g.groups) {
		return g.rows, nil
	}
	slices.SortStableFunc(g.groups, func(a, b *group) int { return cmp.Compare(b.size, a.size) })
	classes := len(g.totals)
	held, sizes := make([]int, spec.Folds*classes), make([]int, spec.Folds)
	for _, own := range g.groups {
		best, least := 0, 0.0
		for f := range sizes {
			cost := 0.0
			for _, c := range own.counts {
				cost += float64(held[f*classes+c.class]*c.rows) / g.totals[c.class]
			}
			if f == 0 || cost < least || cost == least && sizes[f] < sizes[best] {
				best, least = f, cost
			}
		}
		for _, c := range own.counts {
			held[best*classes+c.class] += c.rows
		}
		sizes[best] += own.size
		own.taken = best == spec.Fold-1
	}
	return g.parts()
}
