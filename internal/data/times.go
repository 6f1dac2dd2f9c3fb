package data

import "slices"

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
