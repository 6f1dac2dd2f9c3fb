package data

import "fmt"

// absentClasses returns a note for each part that lacks some class.
func (s *Set) absentClasses() (notes []string) {
	const listed = 3
	for _, part := range []struct {
		rows         []int32
		name, result string
	}{
		{s.Train, "training", "the model cannot learn"},
		{s.Validation, "validation", "their scores leave out"},
		{s.Test, "test", "their scores leave out"},
	} {
		absent := s.classesNotIn(part.rows)
		names := "the class " + quoteAll(absent[:min(len(absent), 1)])
		switch {
		case len(absent) == 0 || len(part.rows) == 0:
			continue
		case len(absent) > listed:
			names = fmt.Sprintf("%s and %d others", names, len(absent)-1)
		case len(absent) > 1:
			names = "the classes " + quoteAll(absent)
		}
		notes = append(notes, fmt.Sprintf("the %s rows lack %s, which %s", part.name, names, part.result))
	}
	return notes
}

func (s *Set) classesNotIn(rows []int32) (absent []string) {
	found := make([]bool, max(len(s.Classes), 1))
	for _, row := range rows {
		found[s.Labels[row]] = true
	}
	for class, name := range s.Classes {
		if !found[class] {
			absent = append(absent, name)
		}
	}
	return absent
}
