package linalg

// This file factors and solves large symmetric systems in float64. Nearly all of the work is products of
// blocks. A symmetric matrix is given by its upper triangle, and what is below the diagonal may be overwritten.

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// ErrNotPositive is the error of a matrix that is not positive definite, to working precision.
var ErrNotPositive = errors.New("the matrix is not positive definite")

// Upper is the triangle U of a Cholesky factorisation, A = UᵀU.
type Upper struct{ cpu.Dense }

// blockFor returns how many rows of a triangle to take at a time.
func blockFor(n int) int {
	switch {
	case n <= 5*cpu.Grain:
		return cpu.Grain
	case n <= 2000:
		return 5 * cpu.Grain
	}
	return cpu.MostSubstituted
}

// FactorBlocked overwrites a with its Cholesky factor. It returns ErrNotPositive or the error of d's context.
func FactorBlocked(d cpu.Double, a cpu.Dense) (Upper, error) {
	n := a.Rows
	if n <= cpu.Grain {
		return Upper{a}, factorSmall(a)
	}
	step := blockFor(n)
	for lo := 0; lo < n; lo += step {
		hi := min(lo+step, n)
		corner, err := FactorBlocked(d.Serial(), a.Block(lo, hi, lo, hi))
		if err != nil {
			return Upper{}, err
		}
		right := a.Block(lo, hi, hi, n)
		d.Substitute(corner.Dense, right, true)
		AddGram(d, a.Block(hi, n, hi, n), -1, right)
		if err := d.Err(); err != nil {
			return Upper{}, err
		}
	}
	return Upper{a}, nil
}

func factorSmall(a cpu.Dense) error {
	for i := range a.Rows {
		row := a.Row(i)
		if !(row[i] > 0 && row[i] <= math.MaxFloat64) {
			return ErrNotPositive
		}
		pivot := math.Sqrt(row[i])
		row[i] = pivot
		for j := i + 1; j < len(row); j++ {
			row[j] /= pivot
		}
		for j := i + 1; j < len(row); j++ {
			below := a.Row(j)[j:]
			for k, x := range row[j:] {
				below[k] -= row[j] * x
			}
		}
	}
	return nil
}

// AddGram adds scale·XᵀX to the symmetric matrix a.
func AddGram(d cpu.Double, a cpu.Dense, scale float64, x cpu.Dense) {
	d.Product(cpu.DoubleProduct{C: a, A: x, TransA: true, B: x, Scale: scale, Add: true, Upper: true})
}

// LogDet returns the logarithm of A's determinant.
func (u Upper) LogDet() float64 {
	var sum float64
	for i := range u.Rows {
		sum += math.Log(u.Row(i)[i])
	}
	return 2 * sum
}

// Whiten replaces b by U⁻ᵀb, whose Gram matrix is bᵀA⁻¹b.
func (u Upper) Whiten(d cpu.Double, b cpu.Dense) {
	step := blockFor(u.Rows)
	for lo := 0; lo < u.Rows; lo += step {
		u.eliminate(d, b, lo, min(lo+step, u.Rows), false)
	}
}

// eliminate solves for rows lo to hi−1 of U⁻ᵀb, and takes their part out of the later rows.
func (u Upper) eliminate(d cpu.Double, b cpu.Dense, lo, hi int, lower bool) {
	solved := b.Slice(lo, hi)
	d.Substitute(u.Block(lo, hi, lo, hi), solved, true)
	d.Product(cpu.DoubleProduct{
		C: b.Slice(hi, u.Rows), A: u.Block(lo, hi, hi, u.Rows), TransA: true, B: solved,
		Scale: -1, Add: true, LowerB: lower,
	})
}

// BackSubstitute replaces b by U⁻¹b.
func (u Upper) BackSubstitute(d cpu.Double, b cpu.Dense) {
	step := blockFor(u.Rows)
	for hi := u.Rows; hi > 0; hi -= step {
		lo := max(0, hi-step)
		solved := b.Slice(lo, hi)
		d.Substitute(u.Block(lo, hi, lo, hi), solved, false)
		d.Product(cpu.DoubleProduct{C: b.Slice(0, lo), A: u.Block(0, lo, lo, hi), B: solved, Scale: -1, Add: true})
	}
}

// Solve replaces b by A⁻¹b.
func (u Upper) Solve(d cpu.Double, b cpu.Dense) {
	if b.Cols <= fewColumns {
		u.solveFew(b)
		return
	}
	u.Whiten(d, b)
	u.BackSubstitute(d, b)
}

// fewColumns is the most that are solved more quickly as vectors than by products, whose tiles they would not fill.
const fewColumns = 3

// solveFew is Solve that reads each row of U once on the way down and once on the way up.
func (u Upper) solveFew(b cpu.Dense) {
	columns := cpu.NewDense(b.Cols, b.Rows)
	for i := range b.Rows {
		for j, x := range b.Row(i) {
			columns.Row(j)[i] = x
		}
	}
	for i := range u.Rows {
		row := u.Row(i)[i:]
		for j := range b.Cols {
			x := columns.Row(j)[i:]
			x[0] /= row[0]
			floats.AddScaled(x[1:], -x[0], row[1:])
		}
	}
	for i := u.Rows - 1; i >= 0; i-- {
		row := u.Row(i)[i:]
		for j := range b.Cols {
			x := columns.Row(j)[i:]
			x[0] = (x[0] - floats.Dot(x[1:], row[1:])) / row[0]
			b.Row(i)[j] = x[0]
		}
	}
}

// Whitener sets dst to the lower triangle U⁻ᵀ, with zeros above it.
func (u Upper) Whitener(d cpu.Double, dst cpu.Dense) {
	for i := range u.Rows {
		clear(dst.Row(i))
		dst.Row(i)[i] = 1
	}
	step := blockFor(u.Rows)
	for lo := 0; lo < u.Rows; lo += step {
		hi := min(lo+step, u.Rows)
		u.eliminate(d, dst.Columns(0, hi), lo, hi, true)
	}
}

// Invert overwrites U with the symmetric matrix A⁻¹. It needs room of the same size.
func (u Upper) Invert(d cpu.Double, room cpu.Dense) {
	u.Whitener(d, room)
	d.Product(cpu.DoubleProduct{C: u.Dense, A: room, TransA: true, B: room, Upper: true, LowerB: true})
}
