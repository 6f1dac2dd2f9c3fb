package table

import (
	"errors"
	"fmt"
)

// The limits, which docs/files.md states.
const (
	maxColumns = 200_000
	maxRows    = 50_000_000    // each costs tens of bytes, however narrow it is
	maxCells   = 2_000_000_000 // values or pixels
	maxLine    = 32 << 20      // bytes of one row of text

	// What is packed or sparse may grow to freeBytes, and maxGrowth times its own size more.
	freeBytes = 256 << 20
	maxGrowth = 250
)

var (
	errNoRows = errors.New("it has no rows of data")
	errGrew   = errors.New("it grew while it was read; try again once it is written")
	errBomb   = fmt.Errorf("it unpacks to over %d times its size, which data seldom does; "+
		"if it is sound, unpack it or save it without compression", maxGrowth)
)

func checkSize(rows, columns int64) error {
	switch {
	case columns > maxColumns:
		return fmt.Errorf("it has %d columns, and the limit is %d", columns, maxColumns)
	case rows > maxRows:
		return fmt.Errorf("it has more rows than the limit of %d; use a sample of them", maxRows)
	case rows > maxCells/max(columns, 1):
		return fmt.Errorf("it has %d rows of %d values, and the limit is %d values in all; use a sample of its rows",
			rows, columns, maxCells)
	}
	return nil
}

// overgrown reports whether packed bytes have become too many.
func overgrown(packed, unpacked int64) bool { return unpacked > freeBytes+maxGrowth*packed }
