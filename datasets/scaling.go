package datasets

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// Scaling is a way to bring a table's columns to one size. Pixels are always divided by 255.
//
// The zero Scaling standardises an ordinary column, and keeps a few wild values or a long tail from
// flattening the rest. It is linear for about five deviations on each side of the median, and
// draws in what lies beyond. A column that spans orders of magnitude is logarithmic throughout,
// unless a regression's target follows it in a straight line: such a column is linear everywhere.
//
// Under every Scaling, a column that is constant in the training rows is read as that constant in all others.
type Scaling string

// The other scalings.
const (
	Standard Scaling = "standard" // mean 0 and deviation 1, linear everywhere
	MinMax   Scaling = "min-max"  // the training rows span 0 to 1, as χ² kernels need
	Log      Scaling = "log"      // sign(x)·log(1 + |x|), then standardised
	Quantile Scaling = "quantile" // the rank among the training rows, then standardised
	Unscaled Scaling = "unscaled" // the numbers as they are
)

// spec checks the scaling of a source, and returns it as a spec has it.
func (s Scaling) spec(source fmt.Stringer, images bool) (data.Scaling, error) {
	switch {
	case images && s != "":
		return "", fmt.Errorf("datasets: Split.Scaling is for tables, and %s is images; leave it out", source)
	case images:
		return "", nil
	case s == "":
		return data.Robust, nil
	case s == Standard:
		return data.Standard, nil
	case slices.Contains([]Scaling{MinMax, Log, Quantile, Unscaled}, s):
		return data.Scaling(s), nil
	}
	return "", fmt.Errorf("datasets: Split.Scaling is %q; use datasets.Standard, MinMax, Log, Quantile or Unscaled, "+
		"or leave it out", s)
}

// scalingOf is the inverse of Scaling.spec.
func scalingOf(spec data.Spec) Scaling {
	switch {
	case spec.Scaling == data.Robust:
		return ""
	case spec.Scaling == data.Standard && isTable(spec):
		return Standard
	}
	return Scaling(spec.Scaling)
}

// isTable reports whether a spec's source takes a Scaling. Every Matrix does, since its spec does not say
// what it holds.
func isTable(spec data.Spec) bool {
	switch {
	case spec.File != nil:
		return !spec.File.Images
	case spec.Rows > 0:
		return true
	}
	b := benchmarkName(spec.Name).lookUp()
	if b == nil {
		return false
	}
	_, table := b.format.(embeddedTable)
	return table
}
