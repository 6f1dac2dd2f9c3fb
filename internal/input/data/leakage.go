package data

import (
	"fmt"
	"slices"
)

// Leaks returns warnings of test and validation rows that the training rows give away.
func (s *Set) Leaks() (warnings []string) {
	for _, id := range s.Identifiers {
		counts := s.shared(func(row int32) uint64 { return id.Keys[row] })
		if counts != "" {
			advice := fmt.Sprintf("set File.Group to %q to keep each one's rows together", id.Name)
			if s.Parts != nil || s.Times != nil || s.Groups != nil {
				advice = "check that the split is meant to share them"
			}
			warnings = append(warnings, fmt.Sprintf("possible leakage: the identifier %q repeats, "+
				"and %s share theirs with a training row, so the scores may be too good; %s", id.Name, counts, advice))
		}
	}
	if counts := s.duplicates(); counts != "" {
		warnings = append(warnings, fmt.Sprintf("possible leakage: %s are duplicates of a training row; "+
			"if they are copies, and not alike by chance, the scores are too good, so remove them", counts))
	}
	return warnings
}

// duplicates says how many scored rows repeat a training row. Where a split by content has
// drawn all the parts, any that do are alike by chance, and are not counted.
func (s *Set) duplicates() string {
	spec, c := s.origin.spec, s.origin.content
	if c == nil {
		c = s.contentOf(spec.Digest)
	} else if spec.ValidationRows == 0 && (spec.TestRows == 0 || spec.Test == None) {
		return ""
	}
	rare := map[uint64]bool{}
	for _, row := range s.Train {
		if c.rare[row] {
			rare[c.inputs[row]] = true
		}
	}
	return s.shared(func(row int32) uint64 {
		if rare[c.inputs[row]] {
			return c.inputs[row]
		}
		return c.whole[row]
	})
}

// leaveOutCopies takes from the drawn validation and test rows each copy of a row in an earlier part.
// There are such only where copies cannot stay together: in a split by time, or across groups.
func (s *Set) leaveOutCopies() (notes []string) {
	c := s.origin.content
	if s.Times != nil && !s.targetsRepeat(c) {
		return nil
	}
	earlier, count := map[uint64]bool{}, 0
	parts := []struct {
		rows  *[]int32
		given bool
	}{
		{&s.Train, true},
		{&s.Validation, s.origin.givenValidation()},
		{&s.Test, s.origin.givenTest()},
	}
	for _, part := range parts {
		rows := *part.rows
		kept, copies := partition(rows, func(i int) bool { return !part.given && earlier[c.copies[rows[i]]] })
		*part.rows = kept
		count += len(copies)
		for _, row := range kept {
			if key := c.copies[row]; key != 0 {
				earlier[key] = true
			}
		}
	}
	if count == 0 {
		return nil
	}
	return []string{
		fmt.Sprintf("validation and test rows that are copies of a row in an earlier part are left out: %d", count),
	}
}

// targetsRepeat reports whether nine in ten copies have the target of their first. If they have
// not, the same inputs at a later time are no copy, but the same thing observed again.
func (s *Set) targetsRepeat(c *content) bool {
	first := map[uint64]int32{}
	copies, agreeing := 0, 0
	for row, key := range c.copies {
		if original, found := first[key]; found {
			copies++
			if s.sameTarget(original, int32(row)) {
				agreeing++
			}
		} else if key != 0 {
			first[key] = int32(row)
		}
	}
	return 10*agreeing >= 9*copies
}

// shared says how many rows have the key of a training row, if any has. The key 0 matches none.
func (s *Set) shared(key func(row int32) uint64) string {
	trained := make([]uint64, len(s.Train))
	for i, row := range s.Train {
		trained[i] = key(row)
	}
	slices.Sort(trained)
	count := func(rows []int32) (n int) {
		for _, row := range rows {
			k := key(row)
			if _, found := slices.BinarySearch(trained, k); found && k != 0 {
				n++
			}
		}
		return n
	}
	test, validation := count(s.Test), count(s.Validation)
	switch {
	case test+validation == 0:
		return ""
	case len(s.Validation) == 0:
		return fmt.Sprintf("%d of %d test rows", test, len(s.Test))
	case len(s.Test) == 0:
		return fmt.Sprintf("%d of %d validation rows", validation, len(s.Validation))
	}
	return fmt.Sprintf("%d of %d test rows and %d of %d validation rows",
		test, len(s.Test), validation, len(s.Validation))
}
