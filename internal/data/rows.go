package data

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
