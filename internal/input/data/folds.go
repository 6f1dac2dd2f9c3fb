package data

import (
	"cmp"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/random"
)

func (s Spec) rotatesTest() bool       { return s.Folds > 0 && s.Validation != 0 }
func (s Spec) rotatesValidation() bool { return s.Folds > 0 && s.Validation == 0 }

// foldSize returns how many of n rows the spec's fold has.
func (s Spec) foldSize(n int) int { return (n + s.Folds - s.Fold) / s.Folds }

// fold takes the spec's fold from rows. Both results keep the order of rows.
func (s *Set) fold(rows []int32, spec Spec) (left, taken []int32) {
	r := random.New(spec.Seed, "split/folds")
	switch {
	case s.Times != nil:
		// Time is cut into one more span than there are folds, and a fold learns only from the spans before its own.
		return s.window(rows, spec.Fold*len(rows)/(spec.Folds+1), (spec.Fold+1)*len(rows)/(spec.Folds+1))
	case s.byHash != nil:
		return s.byHash.fold(rows, spec, r)
	case s.Groups != nil:
		return s.shuffledGroups(rows, r).fold(spec)
	}
	// Dealing the shuffled rows class after class leaves both the folds and their shares of a class within one row.
	order := r.Perm(len(rows))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(s.Labels[rows[a]], s.Labels[rows[b]]) })
	chosen := make([]bool, len(rows))
	for i := spec.Fold - 1; i < len(order); i += spec.Folds {
		chosen[order[i]] = true
	}
	return partition(rows, func(i int) bool { return chosen[i] })
}

// partition divides rows by a test of their positions.
func partition(rows []int32, take func(i int) bool) (left, taken []int32) {
	left = make([]int32, 0, len(rows))
	for i, row := range rows {
		if take(i) {
			taken = append(taken, row)
		} else {
			left = append(left, row)
		}
	}
	return left, taken
}
