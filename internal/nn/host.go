package nn

import (
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
)

// ToHost returns a float64 copy of m, which must not be empty.
func ToHost(d compute.Device, m compute.Matrix) (*mat.Dense, error) {
	values, err := compute.Download(d, m)
	return Widen(m.Rows, m.Cols, values), err
}

// Widen returns a float64 matrix of values, which are in row order.
func Widen(rows, cols int, values []float32) *mat.Dense {
	wide := make([]float64, len(values))
	for i, x := range values {
		wide[i] = float64(x)
	}
	return mat.NewDense(rows, cols, wide)
}

// Narrow returns m's values in row order, as float32.
func Narrow(m mat.Matrix) []float32 {
	rows, cols := m.Dims()
	values, row := make([]float32, 0, rows*cols), make([]float64, cols)
	for i := range rows {
		for _, x := range mat.Row(row, i, m) {
			values = append(values, float32(x))
		}
	}
	return values
}

// fetch is ToHost within an Op, where a failure waits for the next Read to report it.
func fetch(d compute.Device, m compute.Matrix) *mat.Dense {
	host, _ := ToHost(d, m)
	return host
}
