package data

import (
	"math"
	"slices"
)

// At returns the value in row i and column j, before preprocessing.
func (s *Set) At(i, j int) float64 {
	switch {
	case s.Pixels != nil:
		return float64(s.Pixels[i*s.Inputs()+j])
	case s.isExact(j):
		return s.Exact[j][i]
	}
	return float64(s.Values[i*len(s.Columns)+j])
}

func (s *Set) isExact(column int) bool { return column < len(s.Exact) && len(s.Exact[column]) > 0 }

// Row copies row i, before preprocessing, into dst.
func (s *Set) Row(dst []float64, i int) {
	n := s.Inputs()
	if s.Pixels != nil {
		for j, p := range s.Pixels[i*n:][:n] {
			dst[j] = float64(p)
		}
		return
	}
	for j, x := range s.Values[i*n:][:n] {
		dst[j] = float64(x)
	}
	for j, column := range s.Exact {
		if len(column) > 0 {
			dst[j] = column[i]
		}
	}
}

// Blurs reports whether a column's values lie so close together, for their size, that float32
// would keep fewer than five digits of their differences. Such a column belongs in Set.Exact.
func Blurs(rows int, at func(row int) float64) bool {
	var values []float64
	rounds := false
	for _, row := range spreadOver(rows, 256) {
		x := at(row)
		if x != 0 && !math.IsNaN(x) { // among times, 0 often stands for "none"
			values, rounds = append(values, x), rounds || float64(float32(x)) != x
		}
	}
	if !rounds {
		return false
	}
	median := sampleOf(values).at(0.5)
	distances := distancesFrom(median, values)
	if len(distances) == 0 {
		return math.Abs(median) > 1<<24 // where float32 skips whole numbers
	}
	return sampleOf(distances).at(0.5) < math.Abs(median)/256
}

// Complete reports whether a set that was decoded has rows, and all the values of each.
func (s *Set) Complete() bool {
	rows := len(s.Labels)
	cells := len(s.Values)
	if s.Pixels != nil {
		cells = len(s.Pixels)
	}
	partial := func(column []float64) bool { return len(column) > 0 && len(column) != rows }
	return cells > 0 && cells == rows*s.Inputs() && len(s.Y) == rows*len(s.Targets) &&
		len(s.Exact) <= len(s.Columns) && !slices.ContainsFunc(s.Exact, partial) && !partial(s.Weights)
}
