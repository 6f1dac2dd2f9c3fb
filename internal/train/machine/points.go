package machine

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// points are rows on the host, in a device's precision.
type points struct {
	rows, cols int
	values     []float32
}

func newPoints(rows, cols int) points { return points{rows, cols, make([]float32, rows*cols)} }

func (p points) row(i int) []float32 { return p.values[i*p.cols:][:p.cols] }

func (p points) slice(lo, hi int) points {
	return points{hi - lo, p.cols, p.values[lo*p.cols : hi*p.cols]}
}

// top returns the first n rows, or all if there are fewer.
func (p points) top(n int) points { return p.slice(0, min(n, p.rows)) }

func (p points) pick(rows []int32) points {
	picked := newPoints(len(rows), p.cols)
	for i, at := range rows {
		copy(picked.row(i), p.row(int(at)))
	}
	return picked
}

func (p points) upload(d compute.Device) compute.Matrix {
	return compute.Upload(d, p.rows, p.cols, p.values)
}

func (p points) wide() *mat.Dense { return linalg.Widen(p.rows, p.cols, p.values) }

func narrow(m cpu.Dense) points {
	p := newPoints(m.Rows, m.Cols)
	for i := range m.Rows {
		linalg.Convert(p.row(i), m.Row(i))
	}
	return p
}

// fetch sets dst to a device's matrix.
func fetch(d compute.Device, dst cpu.Dense, src compute.Matrix) error {
	values, stride, err := compute.Borrow(d, src)
	if err != nil {
		return err
	}
	for i := range dst.Rows {
		linalg.Convert(dst.Row(i), values[i*stride:][:dst.Cols])
	}
	return nil
}

// rowOf returns a view of values as one row.
func rowOf(values ...float64) cpu.Dense {
	return cpu.Dense{Rows: 1, Cols: len(values), Stride: len(values), Data: values}
}

// spans yields consecutive ranges of at most the given size that cover 0 to n−1.
func spans(n, size int) func(yield func(lo, hi int) bool) {
	return func(yield func(lo, hi int) bool) {
		for lo := 0; lo < n; lo += size {
			if !yield(lo, min(lo+size, n)) {
				return
			}
		}
	}
}
