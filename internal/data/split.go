package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/random"
)

// Sizes returns how many rows the spec puts in each part, for a set of the given
// size whose last official rows are its official test set. No part may be empty.
func (s Spec) Sizes(rows, official int) (train, validation, test int, err error) {
	test = official
	if s.Test != 0 {
		test = int(math.Round(s.Test * float64(rows)))
	}
	if s.rotatesTest() {
		test = s.foldSize(rows)
	}
	rest := rows - test
	validation = int(math.Round(s.Validation * float64(rest)))
	shared := rows
	if s.rotatesValidation() {
		validation, shared = s.foldSize(rest), rest
	}
	train = rest - validation
	switch {
	case s.Folds > shared:
		err = fmt.Errorf("Split.Folds is %d, but %s has only %d rows to share among them; lower it", s.Folds, s.Name, shared)
	case test < 1:
		err = fmt.Errorf("Split.Test is %v, which leaves none of %s's %d rows to test on; raise it", s.Test, s.Name, rows)
	case rest < 2:
		err = fmt.Errorf("Split.Test is %v, which leaves %d of %s's %d rows for training and validation; lower it", s.Test, rest, s.Name, rows)
	case validation < 1:
		err = fmt.Errorf("Split.Validation is %v, which leaves none of %s's %d rows outside the test set to validate on; raise it", s.Validation, s.Name, rest)
	case train < 1:
		err = fmt.Errorf("Split.Validation is %v, which leaves none of %s's %d rows outside the test set to train on; lower it", s.Validation, s.Name, rest)
	}
	return train, validation, test, err
}

// SameSplit reports whether two specs of one source put the same rows in each part.
func (s Spec) SameSplit(t Spec) bool {
	return s.Test == t.Test && s.Validation == t.Validation && s.Seed == t.Seed && s.Folds == t.Folds && s.Fold == t.Fold
}

// Split returns a set that shares s's rows and has the parts that spec draws,
// each in ascending order. The last official rows of s are its official test set.
func (s *Set) Split(spec Spec, official int) (*Set, error) {
	n := len(s.Labels)
	_, validation, test, err := spec.Sizes(n, official)
	if err != nil {
		return nil, err
	}
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	// The draws have a stream each, so the test rows do not depend on Validation.
	out := *s
	out.Scaling = spec.Scaling
	switch {
	case spec.rotatesTest():
		rows, out.Test = s.fold(rows, spec)
	case spec.Test == 0:
		rows, out.Test = rows[:n-test], slices.Clone(rows[n-test:])
	default:
		rows, out.Test = s.draw(rows, test, random.New(spec.Seed, "split/test"))
	}
	if spec.rotatesValidation() {
		out.Train, out.Validation = s.fold(rows, spec)
	} else {
		out.Train, out.Validation = s.draw(rows, validation, random.New(spec.Seed, "split/validation"))
	}
	return &out, nil
}

// draw takes k of rows at random, each class in proportion. Both results keep the order of rows.
func (s *Set) draw(rows []int32, k int, r *random.Stream) (left, taken []int32) {
	counts := make([]int, max(len(s.Classes), 1))
	for _, row := range rows {
		counts[s.Labels[row]]++
	}
	wanted := apportion(counts, len(rows), k, r)
	left, taken = make([]int32, 0, len(rows)-k), make([]int32, 0, k)
	// Selection sampling (Knuth's algorithm S) within each class makes every subset equally likely.
	for _, row := range rows {
		c := s.Labels[row]
		if r.IntN(counts[c]) < wanted[c] {
			taken = append(taken, row)
			wanted[c]--
		} else {
			left = append(left, row)
		}
		counts[c]--
	}
	return left, taken
}

// apportion shares k places among classes whose counts sum to n. Each gets
// k·count/n rounded down, and the places left go to the largest remainders,
// ties by lot. A class gives up its last row only when no other can round up.
func apportion(counts []int, n, k int, r *random.Stream) []int {
	shares := make([]int, len(counts))
	claims := make([]int64, len(counts))
	spare := k
	for c, count := range counts {
		exact := int64(k) * int64(count)
		shares[c], claims[c] = int(exact/int64(n)), exact%int64(n)
		if claims[c] > 0 && shares[c]+1 < count {
			claims[c] += int64(n)
		}
		spare -= shares[c]
	}
	order := r.Perm(len(counts))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(claims[b], claims[a]) })
	for _, c := range order[:spare] {
		shares[c]++
	}
	return shares
}
