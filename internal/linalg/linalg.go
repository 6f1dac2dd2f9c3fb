// Package linalg has the factorisations and solvers, and the means to move
// matrices between a device's float32 and the host's float64.
package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
)

// EigenFloor is the share of the largest eigenvalue under which one counts as
// zero. Smaller ones would magnify the float32 rounding of a kernel's values.
const EigenFloor = 1e-6

// ErrNotFinite is the error for a matrix that cannot be factored.
var ErrNotFinite = errors.New("the kernel's values are not all finite; check its settings and the layer's inputs")

// AllFinite reports whether m's values, and their sum, are neither infinite nor NaN.
func AllFinite(m mat.Matrix) bool { return math.Abs(mat.Sum(m)) <= math.MaxFloat64 }

// Symmetric returns a view of a square matrix's upper triangle. The matrix must have no gaps between its rows.
func Symmetric(m *mat.Dense) *mat.SymDense {
	return mat.NewSymDense(m.RawMatrix().Rows, m.RawMatrix().Data)
}

// Rows returns a view of rows lo to hi−1.
func Rows(m *mat.Dense, lo, hi int) *mat.Dense {
	return m.Slice(lo, hi, 0, m.RawMatrix().Cols).(*mat.Dense)
}
