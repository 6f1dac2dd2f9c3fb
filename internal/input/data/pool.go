package data

import (
	"errors"
	"math"
	"slices"
)

// poolTest makes the test rows that a file names into rows like the others, for a split that has no test rows.
// Those of a second file may lack what the first file's have.
func (s *Set) poolTest() error {
	s.altered = true
	s.Parts = slices.Clone(s.Parts)
	for row, part := range s.Parts {
		if part == Testing {
			s.Parts[row] = Free
		}
	}
	if s.Groups != nil {
		s.Groups = s.Identifiers[0].Keys // that of File.Group comes first, and covers both files
	}

	const advice = "put all the rows in one file, or set Split.Validation to None too"
	rows := s.Labelled()
	switch {
	case slices.ContainsFunc(s.WeightsOf(rows), math.IsNaN):
		return errors.New("Split.Test is None, so the rows of File.TestPath are trained on, " +
			"but not all of them have a weight; fill in the column of File.Weight there too")
	case !s.origin.drawsValidation():
		return nil
	case s.Times != nil && len(s.Times) < len(s.Labels):
		return errors.New("Split.Test is None, but the rows of File.TestPath have no place in the order of " +
			"File.Time, so no validation rows can be drawn; " + advice)
	case s.Groups != nil && slices.Contains(keysAt(s.Groups, rows), 0):
		return errors.New("Split.Test is None, but not every row of File.TestPath has the column of " +
			"File.Group, so no validation rows can be drawn; " + advice)
	}
	return nil
}
