package data

import (
	"fmt"
	"math"
	"slices"
)

// Leaks returns warnings of test and validation rows that the training rows give away.
func (s *Set) Leaks() (warnings []string) {
	for _, id := range s.Identifiers {
		if counts := s.shared(func(row int32) uint64 { return id.Keys[row] }); counts != "" {
			advice := fmt.Sprintf("set File.Group to %q to keep each one's rows together", id.Name)
			if s.Parts != nil || s.Times != nil || s.Groups != nil {
				advice = "check that the split is meant to share them"
			}
			warnings = append(warnings, fmt.Sprintf("possible leakage: the identifier %q repeats, and %s share theirs with a training row, so the scores may be too good; %s", id.Name, counts, advice))
		}
	}
	if counts := s.shared(s.hashRow); counts != "" {
		warnings = append(warnings, fmt.Sprintf("possible leakage: %s are duplicates of a training row; if they are copies, and not alike by chance, the scores are too good, so remove them", counts))
	}
	return warnings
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
	if test+validation == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d test rows and %d of %d validation rows", test, len(s.Test), validation, len(s.Validation))
}

// hashRow hashes a row's inputs and target. It takes a number at a time, where package hash takes bytes.
func (s *Set) hashRow(row int32) uint64 {
	h, n, i := uint64(s.Labels[row])+1, s.Inputs(), int(row)
	mix := func(x uint64) {
		h = (h ^ x) * 0x9e3779b97f4a7c15
		h ^= h >> 32
	}
	mix(0)
	if s.Pixels != nil {
		for _, x := range s.Pixels[i*n:][:n] {
			mix(uint64(x))
		}
	} else {
		for _, x := range s.Values[i*n:][:n] {
			mix(uint64(math.Float32bits(x)))
		}
	}
	for _, y := range s.Y[i*len(s.Targets):][:len(s.Targets)] {
		mix(math.Float64bits(y))
	}
	return h
}
