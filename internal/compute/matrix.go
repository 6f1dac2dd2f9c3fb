package compute

import "fmt"

// Matrix is a view of float32 values in a device's memory, row by row. The
// zero Matrix is an absent operand.
type Matrix struct {
	Rows, Cols     int
	Offset, Stride int // in elements: (i, j) is at Offset + i·Stride + j
	Memory         any // the device's own handle
}

// Present reports whether m is a matrix at all.
func (m Matrix) Present() bool { return m.Memory != nil }

// MustBe panics unless m has the given shape.
func (m Matrix) MustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic(fmt.Sprintf("compute: an operand is %d×%d, not %d×%d", m.Rows, m.Cols, rows, cols))
	}
}

// MustHold panics unless there is a value for each of m's elements.
func (m Matrix) MustHold(values []float32) {
	if len(values) != m.Rows*m.Cols {
		panic(fmt.Sprintf("compute: %d values for a %d×%d matrix", len(values), m.Rows, m.Cols))
	}
}

// Reshape returns the elements of a matrix of one row as so many rows.
func (m Matrix) Reshape(rows, cols int) Matrix {
	m.MustBe(1, rows*cols)
	m.Rows, m.Cols, m.Stride = rows, cols, cols
	return m
}

// Slice returns rows lo to hi−1. An absent matrix stays absent.
func (m Matrix) Slice(lo, hi int) Matrix {
	if !m.Present() {
		return m
	}
	if lo < 0 || hi < lo || hi > m.Rows {
		panic(fmt.Sprintf("compute: rows %d:%d of a matrix of %d", lo, hi, m.Rows))
	}
	m.Offset += lo * m.Stride
	m.Rows = hi - lo
	return m
}

// Top returns the first n rows.
func (m Matrix) Top(n int) Matrix { return m.Slice(0, n) }

// Columns returns columns lo to hi−1. An absent matrix stays absent.
func (m Matrix) Columns(lo, hi int) Matrix {
	if !m.Present() {
		return m
	}
	if lo < 0 || hi < lo || hi > m.Cols {
		panic(fmt.Sprintf("compute: columns %d:%d of a matrix of %d", lo, hi, m.Cols))
	}
	m.Offset += lo
	m.Cols = hi - lo
	return m
}

// Upload returns a new matrix on d that holds values.
func Upload(d Device, rows, cols int, values []float32) Matrix {
	m := d.Alloc(rows, cols)
	d.Write(m, values)
	return m
}

// Download returns m's values in row order.
func Download(d Device, m Matrix) ([]float32, error) {
	values := make([]float32, m.Rows*m.Cols)
	return values, d.Read(values, m)
}

// Borrow is Download for values that are only read, and only until m next changes. It makes no copy
// of the host's own memory, so there may be gaps between the rows: row i starts at i·stride.
func Borrow(d Device, m Matrix) (values []float32, stride int, err error) {
	memory, onHost := m.Memory.(interface{ Values() []float32 })
	if !onHost || m.Rows == 0 {
		values, err = Download(d, m)
		return values, m.Cols, err
	}
	size := (m.Rows-1)*m.Stride + m.Cols
	return memory.Values()[m.Offset:][:size:size], m.Stride, nil
}

// Arena is a Device that can free all that was allocated through it.
type Arena struct {
	Device
	held []Matrix
}

// Alloc implements Device.
func (a *Arena) Alloc(rows, cols int) Matrix {
	m := a.Device.Alloc(rows, cols)
	a.held = append(a.held, m)
	return m
}

// Table implements Device.
func (a *Arena) Table(t Table) Matrix {
	m := a.Device.Table(t)
	a.held = append(a.held, m)
	return m
}

// Close frees the arena's matrices and leaves the device open.
func (a *Arena) Close() {
	for _, m := range a.held {
		a.Free(m)
	}
	a.held = nil
}
