package data

import (
	"fmt"
	"slices"
)

// Placed returns s with the given validation and test rows, as a model of the spec recorded them. The others
// are for training.
func (s *Set) Placed(spec Spec, given HeldOut) (*Set, error) {
	out := *s
	out.Scaling = spec.Scaling
	out.origin = origin{whole: s, spec: spec, content: s.contentOf("")}
	out.byHash = nil
	held := make([]bool, len(s.Labels))
	for _, row := range slices.Concat(given.Validation, given.Test) {
		if row < 0 || int(row) >= len(held) || s.Labels[row] == Unlabelled {
			return nil, fmt.Errorf("%s has changed since the model was trained, and lacks its row %d", spec.Name, row)
		}
		held[row] = true
	}
	rows := s.Labelled()
	out.Train, _ = partition(rows, func(i int) bool { return held[rows[i]] })
	out.Validation, out.Test = given.Validation, given.Test
	if spec.PerClass > 0 {
		out.keepPerClass(spec)
	}
	return &out, nil
}

// HeldOut is the numbers of a model's validation and test rows.
type HeldOut struct{ Validation, Test []int32 }

// Stage is how one of a model's stages had its source.
type Stage struct {
	HeldOut
	Columns []Column
	Classes []string
}

// Grown returns the rows at the start or the end of s that are all those of an earlier spec, or nil.
func (s *Set) Grown(earlier Spec) *Set {
	rows, n := s.Labelled(), earlier.Rows
	if n <= 0 || n > len(rows) {
		return nil
	}
	for _, span := range [][2]int{
		{0, len(s.Labels)}, {0, int(rows[n-1]) + 1}, {int(rows[len(rows)-n]), len(s.Labels)},
	} {
		old := s.slice(span[0], span[1])
		if _, inputs := old.Digest(); inputs == earlier.Inputs {
			return old
		}
	}
	return nil
}

// slice returns the rows from lo to hi−1, with their values as float32.
func (s *Set) slice(lo, hi int) *Set {
	n, targets := s.Inputs(), len(s.Targets)
	out := &Set{Schema: s.Schema, Labels: s.Labels[lo:hi], Y: s.Y[lo*targets : hi*targets]}
	if s.Weights != nil {
		out.Weights = s.Weights[lo:hi]
	}
	if s.Pixels != nil {
		out.Pixels = s.Pixels[lo*n : hi*n]
	} else {
		out.Values = s.Values[lo*n : hi*n]
	}
	return out
}
