package data

import (
	"cmp"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// group is rows that stay in one part.
type group struct {
	key    uint64
	size   int
	counts []classCount
	taken  bool
}

// classCount is how many rows of a group are of one class.
type classCount struct{ class, rows int }

// grouping is some rows' groups, in the order that they are drawn.
type grouping struct {
	rows   []int32
	of     []*group // each row's
	groups []*group
	totals []float64 // of each class
}

// groupsOf groups rows by their keys, in the order of appearance.
func (s *Set) groupsOf(rows []int32, keys []uint64) grouping {
	g := grouping{rows: rows, of: make([]*group, len(rows)), totals: make([]float64, max(len(s.Classes), 1))}
	byKey := map[uint64]*group{}
	for i, row := range rows {
		own, class := byKey[keys[row]], int(s.Labels[row])
		if own == nil {
			own = &group{key: keys[row]}
			byKey[own.key], g.groups = own, append(g.groups, own)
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
	return g
}

// shuffledGroups returns the groups of Set.Groups in a random order.
func (s *Set) shuffledGroups(rows []int32, r *random.Stream) grouping {
	g := s.groupsOf(rows, s.Groups)
	found := slices.Clone(g.groups)
	for i, at := range r.Perm(len(found)) {
		g.groups[i] = found[at]
	}
	return g
}

func (g grouping) parts() (left, taken []int32) {
	return partition(g.rows, func(i int) bool { return g.of[i].taken })
}

// draw takes whole groups that have about k rows, each class in proportion.
// At least one is taken, and spare are left.
func (g grouping) draw(k, spare int) (left, taken []int32) {
	lacking := make([]float64, len(g.totals))
	for c, total := range g.totals {
		lacking[c] = total * float64(k) / float64(len(g.rows))
	}
	if g.takeNearer(lacking, spare) == 0 {
		g.takeSmallest(spare)
	}
	return g.parts()
}

// takeNearer takes each group that brings the rows that the classes lack nearer to none. It returns how many those are.
func (g grouping) takeNearer(lacking []float64, spare int) (count int) {
	for _, own := range g.groups {
		gain := 0.0 // in the sum of squares of what is lacking
		for _, c := range own.counts {
			// the conversion forbids a fused multiply-add
			gain += float64(float64(c.rows) * (lacking[c.class] + lacking[c.class] - float64(c.rows)))
		}
		if gain > 0 && count+spare < len(g.groups) {
			own.take(lacking)
			count++
		}
	}
	return count
}

func (g grouping) takeSmallest(spare int) {
	if len(g.groups) > spare {
		slices.MinFunc(g.groups, func(a, b *group) int { return cmp.Compare(a.size, b.size) }).taken = true
	}
}

func (own *group) take(lacking []float64) {
	own.taken = true
	for _, c := range own.counts {
		lacking[c.class] -= float64(c.rows)
	}
}

// fold takes the spec's fold, or nothing if there are too few groups.
func (g grouping) fold(spec Spec) (left, taken []int32) {
	if spec.Folds <= len(g.groups) {
		g.deal(spec)
	}
	return g.parts()
}

// deal gives the groups, largest first, each to the fold that has the least of its classes, and takes those
// of the spec's.
func (g grouping) deal(spec Spec) {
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
}
