package blend

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

// groups returns the places among the validation rows of each group's. A row that has no group is one of its own.
func (p Problem) groups() (groups [][]int32) {
	numbers, keys := map[uint64]int{}, p.Set.Tied()
	for place, row := range p.Set.Validation {
		key := uint64(place)
		if keys != nil {
			key = keys[row]
		}
		number, seen := numbers[key]
		if !seen {
			number, numbers[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[number] = append(groups[number], int32(place))
	}
	return groups
}

// halves divides the validation rows' places at random, and keeps each group whole if there are enough of them.
func (p Problem) halves(groups [][]int32, r *random.Stream) (halves [2][]int32) {
	if len(groups) < FewestRows {
		order := r.Perm(len(p.Set.Validation))
		return [2][]int32{order[:len(order)/2], order[len(order)/2:]}
	}
	for i, number := range r.Perm(len(groups)) {
		half := min(i/(len(groups)/2), 1)
		halves[half] = append(halves[half], groups[number]...)
	}
	return halves
}

// worth returns how many independent rows would tell the members apart as well as the validation rows do.
// A group on all of whose rows the members differ alike is worth one row (Kish's design effect).
func (p Problem) worth() float64 {
	groups, rows, width := p.groups(), len(p.Set.Validation), p.Head.Outputs()
	if len(groups) == rows {
		return float64(rows)
	}
	var byRows, byGroups float64 // two estimates of the variance of a sum of differences
	differences := make([]float64, rows)
	for _, terms := range p.Terms[1:] {
		all := floats.SubTo(slices.Clone(terms), terms, p.Terms[0])
		for output := range width {
			for place := range differences {
				differences[place] = all[place*width+output]
			}
			floats.AddConst(-stat.Mean(differences, nil), differences)
			byRows += floats.Dot(differences, differences)
			for _, group := range groups {
				var sum float64
				for _, place := range group {
					sum += differences[place]
				}
				byGroups += sum * sum
			}
		}
	}
	if byGroups > byRows {
		return float64(rows) * byRows / byGroups
	}
	return float64(rows)
}
