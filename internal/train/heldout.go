package train

import (
	"cmp"
	"slices"
)

// rank orders the training rows' places so that the last are the latest, or else whole groups.
// It is nil if the rows are independent, so that any of them, held out, is as good as a new one.
func (f *Fit) rank() func(place int) float64 {
	set, groups, key := f.Set, f.Set.Tied(), f.Scope.Key("held-out groups")
	switch {
	case set.Times != nil:
		return func(place int) float64 { return set.Times[set.Train[place]] }
	case groups != nil:
		return func(place int) float64 { return float64(key.Block(groups[set.Train[place]], 0)[0]) }
	}
	return nil
}

// holdOut divides some places among the training rows by their ranks, and holds out about so many.
// Rows of one rank stay together, unless that leaves none to learn from.
func holdOut(places []int32, count int, rank func(place int) float64) (kept, held []int32) {
	order := func(a, b int32) int { return cmp.Compare(rank(int(a)), rank(int(b))) }
	slices.SortStableFunc(places, order)
	cut := len(places) - count
	if count > 0 {
		first, _ := slices.BinarySearchFunc(places, places[cut], order)
		cut = cmp.Or(first, cut)
	}
	return places[:cut], places[cut:]
}

// lend returns the trials' rows. If the stage has too few validation rows to choose by, training rows join them.
func (f *Fit) lend() (training, validation []int32) {
	training, validation = f.Set.Train, f.Set.Validation
	if canChoose(f.Set) {
		return training, validation
	}
	wanted := max(fewestValidationRows, len(training)/5) - len(validation)
	lent := min(wanted, len(training)/3)
	places := f.Scope.Stream("rows lent to trials").Perm(len(training))
	kept, held := places[:len(places)-lent], places[len(places)-lent:]
	if rank := f.rank(); rank != nil {
		kept, held = holdOut(places, lent, rank)
	}
	return Pick(training, kept), slices.Concat(Pick(training, held), validation)
}
