package data

import (
	"fmt"
	"math"
	"slices"
)

// Conformed returns a file's split set with a model's columns and levels in the model's order, and with its
// classes if any are given. It returns s itself if that has them already, or lacks a column, or has another class.
func (s *Set) Conformed(columns []Column, classes []string) (*Set, error) {
	if s.origin.spec.File == nil || !s.origin.spec.ByContent {
		return s, nil
	}
	whole := s.origin.whole.withColumns(columns).withClasses(classes)
	if whole == s.origin.whole {
		return s, nil
	}
	return whole.split(s.origin.spec, s.origin.official, nil)
}

func (s *Set) withColumns(columns []Column) *Set {
	same := func(a, b Column) bool { return a.Name == b.Name && slices.Equal(a.Levels, b.Levels) }
	if len(columns) == 0 || slices.EqualFunc(s.Columns, columns, same) {
		return s
	}
	places := map[string]int{}
	for j, c := range s.Columns {
		places[c.Name] = j
	}
	out := *s
	out.altered, out.Notes = true, slices.Clone(s.Notes)
	out.Columns, out.Exact = make([]Column, len(columns)), make([][]float64, len(columns))
	out.Values = make([]float32, len(s.Labels)*len(columns))
	for j, want := range columns {
		from, found := places[want.Name]
		if !found || (s.Columns[from].Levels == nil) != (want.Levels == nil) {
			return s
		}
		delete(places, want.Name)
		out.takeColumn(j, want.Levels, s, from)
	}
	for _, c := range s.Columns {
		if _, extra := places[c.Name]; extra {
			out.Notes = append(out.Notes,
				fmt.Sprintf("the column %q is passed over, since the model has no such input", c.Name))
		}
	}
	return &out
}

// takeColumn fills column j from a column of another set, whose levels it renumbers.
func (s *Set) takeColumn(j int, levels []string, other *Set, from int) {
	c := other.Columns[from]
	codes := indicesIn(levels, c.Levels)
	if at := slices.Index(codes, -1); at >= 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%q has categories that the model has not, such as %.40q, "+
			"which are taken for missing", c.Name, c.Levels[at]))
	}
	c.Levels = levels
	s.Columns[j] = c
	if other.isExact(from) {
		s.Exact[j] = other.Exact[from]
	}
	for i := range s.Labels {
		x := other.Values[i*len(other.Columns)+from]
		if levels != nil && x >= 0 {
			x = float32(codes[int(x)])
		}
		if levels != nil && x < 0 {
			x = float32(math.NaN())
		}
		s.Values[i*len(s.Columns)+j] = x
	}
}

func (s *Set) withClasses(classes []string) *Set {
	codes := indicesIn(classes, s.Classes)
	if len(codes) == 0 || slices.Equal(s.Classes, classes) || slices.Contains(codes, -1) {
		return s
	}
	out := *s
	out.altered, out.Classes, out.Labels = true, classes, slices.Clone(s.Labels)
	for _, row := range s.Labelled() {
		out.Labels[row] = codes[s.Labels[row]]
	}
	return &out
}

// indicesIn returns where each of words is in a list, or -1.
func indicesIn(list, words []string) []int32 {
	places := map[string]int32{}
	for i, word := range list {
		places[word] = int32(i) + 1
	}
	indices := make([]int32, len(words))
	for i, word := range words {
		indices[i] = places[word] - 1
	}
	return indices
}
