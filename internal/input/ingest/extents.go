package ingest

import (
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/table"
)

// Extents returns what each input and numeric target of a file's set holds, by its name.
func Extents(set *data.Set, f data.File) map[string]data.Extent {
	kept := append([]string{f.Time}, f.Numbers...)
	extents := map[string]data.Extent{}
	for j, e := range extentsOf(set.Values, len(set.Columns)) {
		c := set.Columns[j]
		e.Unmarked = c.Levels != nil || c.Date || isNamed(c.Name, kept)
		extents[c.Name] = e
	}
	for j, e := range extentsOf(set.Y, len(set.Targets)) {
		e.Unmarked = isNamed(set.Targets[j], kept)
		extents[set.Targets[j]] = e
	}
	return extents
}

// extentsOf measures the columns of values that lie row by row.
func extentsOf[T float32 | float64](values []T, columns int) []data.Extent {
	extents, filled := make([]data.Extent, columns), make([]int, columns)
	for row := range slices.Chunk(values, max(columns, 1)) {
		for j, value := range row {
			e, x := &extents[j], float32(value)
			if math.IsNaN(float64(x)) {
				continue
			}
			if filled[j] == 0 {
				e.Low, e.High = x, x
			}
			e.Low, e.High = min(e.Low, x), max(e.High, x)
			filled[j]++
		}
	}
	for j, n := range filled {
		extents[j].Gaps = 1 - float32(n)/float32(len(values)/columns)
	}
	return extents
}

// mayHaveMarks reports whether a column has numbers beyond the first file's, and no setting keeps them.
func (m *matching) mayHaveMarks(c *table.Column, name string) bool {
	first, known := m.Extents[name]
	within := known && float32(c.Low) >= first.Low && float32(c.High) <= first.High
	return !within && !first.Unmarked && !isNamed(name, m.file.Numbers)
}

// compare checks an input against the first file's. It blanks new marks, and refuses a column that is empty
// beyond chance.
func (m *matching) compare(c *table.Column, name string) error {
	const chance, leastGaps = 1e-6, 0.25 // so it takes ten rows at least
	first, known := m.Extents[name]
	if c == nil || !known {
		return nil
	}
	if m.mayHaveMarks(c, name) {
		blank(m.set, c, newMarks(c, float64(first.Low), float64(first.High)))
	}
	if missingIn(c) < c.Rows() || math.Pow(max(float64(first.Gaps), leastGaps), float64(c.Rows())) > chance {
		return nil
	}
	if !m.file.AllowMissingColumns {
		return fmt.Errorf("its column %q is missing in all %d rows; "+
			"fill it in, or set File.AllowMissingColumns to predict without it", c.Name, c.Rows())
	}
	note(m.set, "%q is missing in every row, which makes the predictions worse", c.Name)
	return nil
}
