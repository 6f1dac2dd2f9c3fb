package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Candidates are the rows that a costly choice of landmarks is made among.
type Candidates interface {
	// Gram returns a new matrix of the kernel's values between some of them and some others.
	Gram(d compute.Device, rows, cols Span) compute.Matrix
	// SquaredDistances returns a function that gives those of all the rows from one. No other call may follow it.
	SquaredDistances(d compute.Device) func(from int) []float64
}

// Span is the rows from Lo to Hi−1.
type Span struct{ Lo, Hi int }

// PreciseRows have more digits than a device would keep, and so compare themselves.
type PreciseRows interface {
	Rows
	Candidates(indices []int32) Candidates
}

// onDevice are candidates as a layer's inputs.
type onDevice struct {
	of *nystrom
	x  compute.Matrix
}

func (c onDevice) Gram(d compute.Device, rows, cols Span) compute.Matrix {
	return c.of.gram(d, c.x.Slice(rows.Lo, rows.Hi), c.x.Slice(cols.Lo, cols.Hi))
}

// SquaredDistances uses ‖x‖² + ‖y‖² − 2x·y about the mean, and differences where that has lost half its digits.
func (c onDevice) SquaredDistances(d compute.Device) func(from int) []float64 {
	n, width := c.x.Rows, c.x.Cols
	rows, _ := compute.Download(d, c.x) // a failure waits for the next Read
	row := func(i int) []float32 { return rows[i*width:][:width] }
	moved := c.x // in place
	mean, norms, dots := d.Alloc(1, width), d.Alloc(1, n), d.Alloc(1, n)
	d.SumColumns(mean, c.x, -1/float32(n))
	d.Add(moved, 1, c.x, mean)
	d.DotRows(norms, moved, moved)
	squares := linalg.Fetch(d, norms).RawRowView(0)
	return func(from int) []float64 {
		d.Product(compute.Product{C: dots, A: moved.Slice(from, from+1), B: moved, TransB: true, Reused: true})
		distances := linalg.Fetch(d, dots).RawRowView(0)
		for i, dot := range distances {
			both := squares[i] + squares[from]
			distances[i] = both - 2*dot
			if distances[i] <= compute.CornerShare*both {
				distances[i] = kernel.SquaredDistance(row(i), row(from))
			}
		}
		return distances
	}
}
