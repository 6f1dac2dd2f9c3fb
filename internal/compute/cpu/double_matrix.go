package cpu

import (
	"fmt"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Dense is a view of float64 values, row by row. Unlike gonum's it may be empty, and slicing it allocates nothing.
type Dense blas64.General

// NewDense returns a matrix of zeros with no gaps between its rows.
func NewDense(rows, cols int) Dense {
	return Dense{Rows: rows, Cols: cols, Stride: cols, Data: make([]float64, rows*cols)}
}

// DenseOf returns a view of m.
func DenseOf(m *mat.Dense) Dense { return Dense(m.RawMatrix()) }

// Mat returns a view of m, which must not be empty, as gonum's matrix.
func (m Dense) Mat() *mat.Dense {
	var view mat.Dense
	view.SetRawMatrix(blas64.General(m))
	return &view
}

// Row returns a view of row i.
func (m Dense) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// Slice returns rows lo to hi−1.
func (m Dense) Slice(lo, hi int) Dense { return m.Block(lo, hi, 0, m.Cols) }

// Columns returns columns lo to hi−1.
func (m Dense) Columns(lo, hi int) Dense { return m.Block(0, m.Rows, lo, hi) }

// Block returns rows top to bottom−1 of columns left to right−1.
func (m Dense) Block(top, bottom, left, right int) Dense {
	if top < 0 || bottom < top || bottom > m.Rows || left < 0 || right < left || right > m.Cols {
		panic(fmt.Sprintf("cpu: [%d:%d, %d:%d] of a %d×%d matrix", top, bottom, left, right, m.Rows, m.Cols))
	}
	if top == bottom || left == right {
		return Dense{Rows: bottom - top, Cols: right - left}
	}
	data := m.Data[top*m.Stride+left : (bottom-1)*m.Stride+right]
	return Dense{Rows: bottom - top, Cols: right - left, Stride: m.Stride, Data: data}
}

// Clear sets every element to 0.
func (m Dense) Clear() {
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// Copy sets m to src, which has the same shape.
func (m Dense) Copy(src Dense) {
	for i := range m.Rows {
		copy(m.Row(i), src.Row(i))
	}
}

// Clone returns a copy with no gaps between its rows.
func (m Dense) Clone() Dense {
	c := NewDense(m.Rows, m.Cols)
	c.Copy(m)
	return c
}
