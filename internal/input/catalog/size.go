package catalog

import (
	"context"
	"fmt"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/filestamp"
)

// Size is about how large a split source is.
type Size struct {
	Rows    int        // that are trained on
	Width   int        // of a table's rows, with an input for each level of a category
	Numbers int        // how many of its columns are no categories
	Image   data.Shape // of images
}

// SizeOf returns that of a spec. It downloads nothing, and reads a large file only the first time that it meets it.
func SizeOf(spec data.Spec) (Size, error) {
	e, err := OfSpec(spec)
	if err != nil {
		return Size{}, err
	}
	s, key := Size{Image: e.image}, "size of "+e.digest
	if e.image == (data.Shape{}) && !filestamp.Recall(key, &s) {
		set, err := e.format.read(context.Background(), e, func(string) {})
		if err != nil {
			return s, fmt.Errorf("datasets: %s: %w", e.name, err)
		}
		s.Image = set.Image
		for _, c := range set.Columns {
			s.Width += max(len(c.Levels), 1)
			if len(c.Levels) == 0 {
				s.Numbers++
			}
		}
		if spec.File != nil {
			filestamp.Remember(key, s, int64(len(set.Pixels)+8*len(set.Values)))
		}
	}
	s.Rows, _, _, err = spec.Sizes(e.rows, e.official)
	if spec.PerClass > 0 {
		s.Rows = min(s.Rows, spec.TrainingRows())
	}
	return s, err
}
