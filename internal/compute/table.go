package compute

import "fmt"

// Table is a data set's rows on the host. A device may keep the slices.
type Table struct {
	Rows, Cols int
	Values     []float32 // the rows one after another, or
	Bytes      []uint8   // the same as bytes, each standing for its value times
	Scale      float32

	// Runs, from left to right, are columns for which a row of Values has only one code.
	// A view of a table that has any must have all its columns.
	Runs []Run
}

// Run is a category's one-hot columns, one for each level. Its code is a level, from 0, or NoLevel.
// The slices have a value for each level, and one that is nil stands for zeros.
type Run struct {
	First   int       // the column of level 0
	Hot     []float32 // by the code: the value in that level's column
	Cold    []float32 // by the code: the value in the other columns
	Missing []float32 // by the column: the values for NoLevel
}

// NoLevel is the code of a missing value.
const NoLevel = -1

// Stored returns how many values t holds for a row. It panics if the runs do not fit the table.
func (t *Table) Stored() int {
	stored, end := t.Cols, 0
	for _, r := range t.Runs {
		levels := len(r.Hot)
		ragged := r.Cold != nil && len(r.Cold) != levels || r.Missing != nil && len(r.Missing) != levels
		if ragged || levels == 0 || r.First < end || r.First+levels > t.Cols {
			panic(fmt.Sprintf("compute: a run of %d levels at column %d does not fit its table", levels, r.First))
		}
		stored, end = stored-levels+1, r.First+levels
	}
	return stored
}
