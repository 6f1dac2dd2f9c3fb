package linalg

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// ToHost returns a float64 copy of m, which must not be empty.
func ToHost(d compute.Device, m compute.Matrix) (*mat.Dense, error) {
	values, err := compute.Download(d, m)
	return Widen(m.Rows, m.Cols, values), err
}

// Fetch is ToHost in the midst of a device's work, where a failure waits for the next Read to report it.
func Fetch(d compute.Device, m compute.Matrix) *mat.Dense {
	host, _ := ToHost(d, m)
	return host
}

// ToDevice returns a new matrix on d that holds m's values.
func ToDevice(d compute.Device, m mat.Matrix) compute.Matrix {
	rows, cols := m.Dims()
	return compute.Upload(d, rows, cols, Narrow(m))
}

// Widen returns a float64 matrix of values, which are in row order.
func Widen(rows, cols int, values []float32) *mat.Dense {
	wide := make([]float64, len(values))
	cores.Each(rows, cols, func(i int) { Convert(wide[i*cols:], values[i*cols:][:cols]) })
	return mat.NewDense(rows, cols, wide)
}

// Narrow returns m's values in row order, as float32.
func Narrow(m mat.Matrix) []float32 {
	rows, cols := m.Dims()
	if rows == 0 || cols == 0 {
		return nil
	}
	values, dense := make([]float32, rows*cols), AsDense(m)
	cores.Each(rows, cols, func(i int) { Convert(values[i*cols:], dense.RawRowView(i)) })
	return values
}

// AsDense returns m, or a copy of it, in a form that several goroutines may read.
func AsDense(m mat.Matrix) *mat.Dense {
	if dense, ok := m.(*mat.Dense); ok {
		return dense
	}
	return mat.DenseCopyOf(m)
}

// Convert sets the first of dst to src.
func Convert[To, From float32 | float64](dst []To, src []From) {
	dst = dst[:len(src)]
	for ; len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[3], dst[2], dst[1], dst[0] = To(src[3]), To(src[2]), To(src[1]), To(src[0])
	}
	for i, x := range src {
		dst[i] = To(x)
	}
}
