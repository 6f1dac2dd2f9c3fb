package data

// PositiveClass returns the number of the one of two classes that is to be found: the second, unless Positive
// names the first.
func (s Schema) PositiveClass() int {
	if len(s.Classes) == 2 && s.Positive != "" && s.Positive == s.Classes[0] {
		return 0
	}
	return 1
}
