// Package cores spreads the host's own loops over the processor's cores.
package cores

import (
	"cmp"
	"runtime"
	"sync"
)

// Rows calls work on parts of so many rows, at once if there are enough values
// to be worth it. It returns the error of the first part that has one.
func Rows(rows, cols int, work func(lo, hi int) error) error {
	const fewest = 1 << 15 // values that are worth a goroutine
	parts := min(runtime.GOMAXPROCS(0), rows, rows*cols/fewest)
	if parts <= 1 {
		return work(0, rows)
	}
	var others sync.WaitGroup
	errs := make([]error, parts)
	for i := 1; i < parts; i++ {
		others.Go(func() { errs[i] = work(i*rows/parts, (i+1)*rows/parts) })
	}
	errs[0] = work(0, rows/parts)
	others.Wait()
	return cmp.Or(errs...)
}

// Each is Rows for work that takes a row at a time and cannot fail.
func Each(rows, cols int, work func(row int)) {
	_ = Rows(rows, cols, func(lo, hi int) error {
		for row := lo; row < hi; row++ {
			work(row)
		}
		return nil
	})
}
