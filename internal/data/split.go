package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/random"
)

// The fractions of a bare source's split.
const (
	DefaultTest       = 0.1
	DefaultValidation = 0.2
)

// Sizes returns how many rows the spec puts in each part, for a set of the given
// size whose last official rows are its official test set. No part may be empty.
// A split by groups or times comes only near these sizes.
func (s Spec) Sizes(rows, official int) (train, validation, test int, err error) {
	test = max(official, s.TestRows)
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
	if s.ValidationRows > 0 && !s.rotatesValidation() {
		validation = s.ValidationRows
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

// SameSplit reports whether two specs of one source put the same rows in each part, before PerClass narrows one.
func (s Spec) SameSplit(t Spec) bool {
	return s.Test == t.Test && s.Validation == t.Validation && s.Seed == t.Seed && s.Folds == t.Folds && s.Fold == t.Fold
}

// Split returns a set that shares s's rows and has the parts that spec draws,
// each in ascending order. The last official rows of s are its official test set.
func (s *Set) Split(spec Spec, official int) (*Set, error) {
	out := *s
	out.Scaling = spec.Scaling
	rows := s.Labelled()
	_, validation, test, err := spec.Sizes(len(rows), official)
	if err != nil {
		return nil, err
	}
	named := func(p Part) (left, taken []int32) {
		return partition(rows, func(i int) bool { return s.Parts[rows[i]] == p })
	}
	// The draws have a stream each, so the test rows do not depend on Validation.
	switch {
	case spec.TestRows > 0:
		rows, out.Test = named(Testing)
	case spec.ValidationRows > 0:
		free, fixed := named(Validating)
		if rows, out.Test = s.takeTest(free, spec, min(test, len(free))); spec.Folds > 0 && s.Times != nil {
			return nil, fmt.Errorf("%s names its validation rows and no test rows, so it has no folds in time; leave out File.Part or Split.Folds", spec.Name)
		}
		rows = slices.Sorted(slices.Values(append(rows, fixed...)))
	case spec.Test == 0 && !spec.rotatesTest():
		rows, out.Test = rows[:len(rows)-test], slices.Clone(rows[len(rows)-test:])
	default:
		rows, out.Test = s.takeTest(rows, spec, test)
	}
	if s.Groups != nil || s.Times != nil { // the test rows were not as many as asked for
		validation = max(int(math.Round(spec.Validation*float64(len(rows)))), 1)
	}
	switch {
	case len(rows) < 2:
	case spec.rotatesValidation():
		out.Train, out.Validation = s.fold(rows, spec)
	case spec.ValidationRows > 0:
		out.Train, out.Validation = named(Validating)
	default:
		out.Train, out.Validation = s.take(rows, validation, 1, random.New(spec.Seed, "split/validation"))
	}
	if len(out.Train) == 0 || len(out.Validation) == 0 || len(out.Test) == 0 {
		return nil, fmt.Errorf("too few groups, times or rows to fill the split, which has %d training, %d validation and %d test rows; "+
			"look at the column that File.Group, Time or Part names, or use fewer Split.Folds", len(out.Train), len(out.Validation), len(out.Test))
	}
	if spec.PerClass > 0 {
		out.Notes = slices.Concat(out.narrow(spec), s.Notes)
	}
	if spec.Rows > 0 {
		out.Notes = slices.Concat(out.Leaks(), out.Notes)
	}
	return &out, nil
}

// Labelled returns the numbers of the rows that have a target.
func (s *Set) Labelled() []int32 {
	rows := make([]int32, 0, len(s.Labels))
	for i, label := range s.Labels {
		if label != Unlabelled {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

func (s *Set) takeTest(rows []int32, spec Spec, k int) (left, taken []int32) {
	if spec.rotatesTest() {
		return s.fold(rows, spec)
	}
	return s.take(rows, k, 2, random.New(spec.Seed, "split/test"))
}

// take takes about k of rows: the latest, whole groups of which spare are left, or any.
func (s *Set) take(rows []int32, k, spare int, r *random.Stream) (left, taken []int32) {
	switch {
	case len(rows) == 0:
		return nil, nil
	case s.Times != nil:
		return s.window(rows, len(rows)-k, len(rows))
	case s.Groups != nil:
		return s.grouping(rows, r).draw(k, spare)
	}
	return s.draw(rows, k, r)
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
