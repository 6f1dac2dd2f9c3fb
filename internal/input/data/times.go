package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// window returns, of rows put in order of time, those before position from and
// those from there to position to. Rows of one instant stay together.
func (s *Set) window(rows []int32, from, to int) (before, within []int32) {
	times := make([]float64, len(rows))
	for i, row := range rows {
		times[i] = s.Times[row]
	}
	slices.Sort(times)
	// The first instant is never cut off, so that there is something to train on.
	cut := func(at int) int {
		for at < len(times) && times[at] == times[0] {
			at++
		}
		return at
	}
	from, to = cut(from), cut(to)
	for _, row := range rows {
		switch t := s.Times[row]; {
		case from == len(times) || t < times[from]:
			before = append(before, row)
		case to == len(times) || t < times[to]:
			within = append(within, row)
		}
	}
	return before, within
}

// spans says when each part of a split by time begins and ends.
func (s *Set) spans() (notes []string) {
	if s.Times == nil {
		return nil
	}
	form := time.DateOnly
	if slices.ContainsFunc(s.Times, func(t float64) bool { return math.Mod(t, day) != 0 }) {
		form = time.DateTime
	}
	text := func(t float64) string {
		if s.Calendar {
			return time.Unix(int64(math.Floor(t)), 0).UTC().Format(form)
		}
		return strconv.FormatFloat(t, 'f', -1, 64)
	}
	span := func(rows []int32) string {
		first, last := math.Inf(1), math.Inf(-1)
		for _, row := range rows {
			if int(row) >= len(s.Times) && row == rows[0] {
				return "in a file of their own"
			}
			if int(row) >= len(s.Times) {
				return "from " + text(first) + " on, with those of the test file"
			}
			first, last = min(first, s.Times[row]), max(last, s.Times[row])
		}
		return "from " + text(first) + " to " + text(last)
	}
	note := "the training rows are " + span(s.Train)
	switch {
	case len(s.Validation) > 0 && len(s.Test) > 0:
		note += fmt.Sprintf(", the validation rows %s, and the test rows %s", span(s.Validation), span(s.Test))
	case len(s.Validation) > 0:
		note += ", and the validation rows " + span(s.Validation)
	case len(s.Test) > 0:
		note += ", and the test rows " + span(s.Test)
	}
	return []string{note}
}
