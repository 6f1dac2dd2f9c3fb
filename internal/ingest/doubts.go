package ingest

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/table"
)

// placeholders are what loggers and surveys write for a missing number.
var placeholders = []float32{-99, -999, -9999, -99999, -99.9, -99.99, -999.9, -999.99, 999, 9999, 99999, 999.9, 9999.9}

// notePlaceholder points out a column's least or greatest number if it is such a one,
// and lies further from all the others than those do from each other.
func (r *reading) notePlaceholder(c *table.Column) {
	for _, end := range []float32{c.Min, c.Max} {
		if !slices.Contains(placeholders, end) {
			continue
		}
		low, high, rows := float32(math.Inf(1)), float32(math.Inf(-1)), 0
		for i := range r.table.Rows {
			if x := c.At(i); x == end {
				rows++
			} else if !math.IsNaN(float64(x)) {
				low, high = min(low, x), max(high, x)
			}
		}
		if low < high && max(low-end, end-high) > high-low {
			note(r.set, "%q is %v in %s and otherwise from %v to %v; if that means missing, list it in File.Missing", c.Name, end, plural(rows, "row"), low, high)
		}
	}
}

// blurred reports whether rounding to float32 has cost a column over a hundredth of its range, as it does an hour's Unix times.
func blurred(c *table.Column) bool {
	const step = 0x1p-23 // between neighbouring float32s, at most, as a share of either
	return c.Low < c.High && c.High-c.Low < 100*step*math.Abs(c.High) && (c.Low != float64(c.Min) || c.High != float64(c.Max))
}
