package data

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

func (s *Set) isExact(column int) bool { return column < len(s.Exact) && s.Exact[column] != nil }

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
		if column != nil {
			dst[j] = column[i]
		}
	}
}
