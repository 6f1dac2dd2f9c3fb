package data

import (
	"slices"
	"sort"
)

// knots is how many quantiles a model keeps of a column: every half per cent.
const knots = 201

// quantiles returns evenly spaced quantiles of values, from the least to the greatest.
func quantiles(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	q := make([]float64, max(min(knots, len(sorted)), 2))
	for i := range q {
		q[i] = sorted[i*(len(sorted)-1)/(len(q)-1)]
	}
	return q
}

// rank returns where x lies among the quantiles q, from 0 to 1: linear between
// two of them, and the middle of a run that equals x.
func rank(q []float64, x float64) float64 {
	last := len(q) - 1
	lo, found := slices.BinarySearch(q, x)
	switch {
	case found:
		hi := sort.Search(len(q), func(i int) bool { return q[i] > x }) - 1
		return float64(lo+hi) / float64(2*last)
	case lo == 0:
		return 0
	case lo > last:
		return 1
	}
	below, above := q[lo-1], q[lo]
	return (float64(lo-1) + (x-below)/(above-below)) / float64(last)
}
