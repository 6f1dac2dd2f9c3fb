package data

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// hashSplit draws a user's rows. Each group has a hash of its key and the seed, and that
// alone says where it goes. So it stays there whatever else the file gains or loses.
//
// The parts then have their sizes only on average, and no rule can give both. Where that would
// show, the groups are instead counted off in the order of their hashes, and a few at the ends of a
// part move as the file grows. That is done in a small table, for a class that the hashes treat badly,
// and for a Matrix, whose program may count on the sizes.
type hashSplit struct {
	set    *Set
	keys   []uint64 // of each row's group
	groups int
	tied   bool // a tenth of the rows, or more, share a group with an earlier one
}

const (
	fewGroups  = 200
	fewInAPart = 20
)

// exact reports whether a part of this size is to be counted off.
func (h *hashSplit) exact(fraction float64) bool {
	inMemory := h.set.Decisions == nil
	return inMemory || h.groups <= fewGroups || min(fraction, 1-fraction)*float64(h.groups) <= fewInAPart
}

// take takes about a fraction of rows, and leaves spare groups.
func (h *hashSplit) take(rows []int32, fraction float64, spare int, r *random.Stream) (left, taken []int32) {
	salt := r.Uint64()
	places := make([]int, len(rows)) // 1 is taken
	for i, row := range rows {
		if float64(mix(salt, h.keys[row])>>11) < fraction*(1<<53) {
			places[i] = 1
		}
	}
	exact := h.exact(fraction)
	counted := rows
	if !exact {
		counted = h.misplaced(rows, places, []float64{1 - fraction, fraction})
	}
	g := h.grouping(counted, salt)
	wanted := make([]int, len(g.totals))
	for c, total := range g.totals {
		wanted[c] = int(total)
		if !exact { // a class is rounded by itself, so that the growth of another cannot move it
			wanted[c] = int(max(min(math.Round(fraction*total), total-1), 0))
		}
	}
	if exact {
		wanted = apportion(wanted, len(rows), max(int(math.Round(fraction*float64(len(rows)))), 1), r)
		g.favourRare(wanted, fraction)
	}
	g.fill(wanted, spare)
	g.takeAbsent(wanted, fraction)
	return g.divide(rows, func(i int) bool { return places[i] == 1 })
}

// fold takes the spec's fold from rows.
func (h *hashSplit) fold(rows []int32, spec Spec, r *random.Stream) (left, taken []int32) {
	salt, fraction := r.Uint64(), 1/float64(spec.Folds)
	places := make([]int, len(rows))
	for i, row := range rows {
		place, _ := bits.Mul64(mix(salt, h.keys[row]), uint64(spec.Folds))
		places[i] = int(place)
	}
	counted := rows
	if !h.exact(fraction) {
		counted = h.misplaced(rows, places, slices.Repeat([]float64{fraction}, spec.Folds))
	}
	g := h.grouping(counted, salt)
	if len(counted) == len(rows) && len(g.groups) < spec.Folds {
		return rows, nil
	}
	slices.SortStableFunc(g.groups, func(a, b *group) int { return cmp.Compare(a.counts[0].class, b.counts[0].class) })
	g.deal(spec)
	return g.divide(rows, func(i int) bool { return places[i] == spec.Fold-1 })
}

// misplaced returns the groups of every class that has, in some place, under half its share or over twice it.
func (h *hashSplit) misplaced(rows []int32, places []int, shares []float64) []int32 {
	labels, classes := h.set.Labels, max(len(h.set.Classes), 1)
	totals, counts := make([]float64, classes), make([]float64, classes*len(shares))
	for i, row := range rows {
		totals[labels[row]]++
		counts[places[i]*classes+int(labels[row])]++
	}
	bad := make([]bool, classes)
	for at, count := range counts {
		class := at % classes
		want := shares[at/classes] * totals[class]
		if count < math.Floor(want/2) || count > math.Ceil(2*want) || count == 0 && want >= 0.5 {
			bad[class] = true
		}
	}
	groups := map[uint64]bool{}
	for _, row := range rows {
		if bad[labels[row]] {
			groups[h.keys[row]] = true
		}
	}
	_, found := partition(rows, func(i int) bool { return groups[h.keys[rows[i]]] })
	return found
}

// grouping returns the groups of rows in the order of their hashes.
func (h *hashSplit) grouping(rows []int32, salt uint64) grouping {
	g := h.set.groupsOf(rows, h.keys)
	for _, own := range g.groups {
		own.key = mix(salt, own.key)
	}
	slices.SortFunc(g.groups, func(a, b *group) int { return cmp.Compare(a.key, b.key) })
	return g
}

// favourRare gives a row to each class that is due half a row and has none, from the class that has the most.
func (g grouping) favourRare(wanted []int, fraction float64) {
	for c, total := range g.totals {
		if wanted[c] > 0 || total < 2 || fraction*total < 0.5 {
			continue
		}
		richest := slices.Index(wanted, slices.Max(wanted))
		if wanted[richest] > 1 {
			wanted[richest], wanted[c] = wanted[richest]-1, 1
		}
	}
}

// takeAbsent takes a group of each wanted class that is due half a group and has none. It is of at most their
// mean size.
func (g grouping) takeAbsent(wanted []int, fraction float64) {
	groups, present := make([]float64, len(wanted)), make([]bool, len(wanted))
	for _, own := range g.groups {
		for _, c := range own.counts {
			groups[c.class]++
			present[c.class] = present[c.class] || own.taken
		}
	}
	for _, own := range g.groups {
		for _, c := range own.counts {
			due := wanted[c.class] > 0 && groups[c.class] >= 3 && fraction*groups[c.class] >= 0.5
			if due && !present[c.class] && float64(c.rows)*groups[c.class] <= g.totals[c.class] {
				own.taken, present[c.class] = true, true
			}
		}
	}
}

// fill takes groups until each class has about the rows that are wanted of it, and leaves spare.
func (g grouping) fill(wanted []int, spare int) {
	lacking, short := make([]float64, len(wanted)), 0
	for c, n := range wanted {
		lacking[c] = float64(n)
		short += n
	}
	if short == 0 {
		return
	}
	count := g.takeNearer(lacking, spare)
	for _, own := range g.groups {
		if own.taken {
			short -= own.size
		}
	}
	// Where a group is more than any class wants, some classes take one for the others.
	for _, own := range g.groups {
		if !own.taken && own.size < 2*short && lacking[own.counts[0].class] > 0 && count+spare < len(g.groups) {
			own.take(lacking)
			short, count = short-own.size, count+1
		}
	}
	if count == 0 {
		g.takeSmallest(spare)
	}
}

// divide divides rows, of which g's are some, in their order. A test of its position places each of the others.
func (g grouping) divide(rows []int32, take func(i int) bool) (left, taken []int32) {
	next := 0
	return partition(rows, func(i int) bool {
		if next == len(g.rows) || g.rows[next] != rows[i] {
			return take(i)
		}
		next++
		return g.of[next-1].taken
	})
}
