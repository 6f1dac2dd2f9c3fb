package ingest

import (
	"math"
	"slices"
	"strings"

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

// noteOtherTarget points out a column that is named like a target, if the last was taken for want of a choice.
func (r *reading) noteOtherTarget() {
	likely := func(c *table.Column) bool {
		return slices.Contains([]string{"label", "class", "target", "outcome"}, strings.ToLower(c.Name)) && r.told[c] == ""
	}
	if r.Target != "" || len(r.Targets) > 0 || r.labels != nil || len(r.table.Targets) > 0 || slices.ContainsFunc(r.targets, likely) {
		return
	}
	if i := slices.IndexFunc(r.table.Columns, likely); i >= 0 {
		note(r.set, "the target is the last column, %q; if it should be %q, name that in File.Target", r.targets[0].Name, r.table.Columns[i].Name)
	}
}
