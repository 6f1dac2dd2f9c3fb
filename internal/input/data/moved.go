package data

// Moved returns s with each of its file's paths, if it has any, changed by move.
func (s Spec) Moved(move func(path string) string) Spec {
	if s.File == nil {
		return s
	}
	f := *s.File
	for _, path := range []*string{&f.Path, &f.TestPath, &f.LabelsPath, &f.TestLabelsPath} {
		if *path != "" {
			*path = move(*path)
		}
	}
	s.File = &f
	return s
}
