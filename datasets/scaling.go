package datasets

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/data"
)

// Scaling is a way to bring a table's columns to one size. The zero Scaling
// standardises each to mean 0 and deviation 1. Pixels are always divided by 255.
type Scaling string

// The other scalings.
const (
	MinMax   Scaling = "min-max"  // the training rows span 0 to 1, as χ² kernels need
	Log      Scaling = "log"      // sign(x)·log(1 + |x|), then standardised: for long tails
	Quantile Scaling = "quantile" // the rank among the training rows, then standardised: for outliers
	Unscaled Scaling = "unscaled" // the numbers as they are
)

// spec checks the scaling of a source, and returns it as a spec has it.
func (s Scaling) spec(source fmt.Stringer, images bool) (data.Scaling, error) {
	if images && s != "" {
		return "", fmt.Errorf("datasets: Split.Scaling is for tables, and %s is images; leave it out", source)
	}
	if !slices.Contains([]Scaling{"", MinMax, Log, Quantile, Unscaled}, s) {
		return "", fmt.Errorf("datasets: Split.Scaling is %q; use datasets.MinMax, Log, Quantile or Unscaled, or leave it out", s)
	}
	return data.Scaling(s), nil
}

// scalingOf is the inverse of Scaling.spec.
func scalingOf(spec data.Spec) Scaling { return Scaling(spec.Scaling) }
