package nn

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// Given is a copy of a user's matrix, which is never changed.
type Given struct {
	Rows, Cols int
	Values     []float64
	Digest     string
}

// NewGiven returns the matrix of the given values, which it keeps.
func NewGiven(rows, cols int, values []float64) *Given {
	h := sha256.New()
	_, _ = fmt.Fprintln(h, rows, cols) // a hash never fails
	_, _ = safetensors.Exactly(rows, cols, values).WriteTo(h)
	return &Given{rows, cols, values, hex.EncodeToString(h.Sum(nil)[:16])}
}

// Take copies m, unless it is a copy already. It returns nil for nil.
func Take(m mat.Matrix) *Given {
	if g, ok := m.(*Given); ok {
		return g
	}
	if Absent(m) {
		return nil
	}
	rows, cols := m.Dims()
	if rows == 0 || cols == 0 {
		return NewGiven(rows, cols, nil)
	}
	return NewGiven(rows, cols, mat.DenseCopyOf(m).RawMatrix().Data)
}

// Check refuses an empty matrix, and one with a value that is not finite. NaN may be allowed.
func (g *Given) Check(field string, missing bool) error {
	if g == nil {
		return nil
	}
	if len(g.Values) == 0 {
		return fmt.Errorf("%s is an empty matrix", field)
	}
	row := make([]float32, g.Cols)
	for i := range g.Rows {
		linalg.Convert(row, g.Values[i*g.Cols:][:g.Cols])
		if err := CheckRow(field, i, row, missing); err != nil {
			return err
		}
	}
	return nil
}

// CheckLandmarks refuses a matrix whose rows are not as wide as the data's.
func CheckLandmarks(given mat.Matrix, width int) error {
	_, cols := given.Dims()
	if cols != width {
		return fmt.Errorf("the given landmarks have %d columns, but a row of the data has %d; give a landmark a row",
			cols, width)
	}
	return nil
}

// CheckRow is Check for row i of a matrix.
func CheckRow(field string, i int, row []float32, missing bool) error {
	for j, x := range row {
		notFinite := math.Float32bits(x)<<1 >= 0xff<<24 // by the quickest test
		if notFinite && (!missing || !math.IsNaN(float64(x))) {
			return fmt.Errorf("%s has %v in row %d, column %d; give finite numbers that fit a float32", field, x, i, j)
		}
	}
	return nil
}

// Matrix returns g in an interface that is nil if g is.
func (g *Given) Matrix() mat.Matrix {
	if g == nil {
		return nil
	}
	return g
}

// Dims implements mat.Matrix.
func (g *Given) Dims() (r, c int) { return g.Rows, g.Cols }

// At implements mat.Matrix.
func (g *Given) At(i, j int) float64 { return g.Values[i*g.Cols:][:g.Cols][j] }

// T implements mat.Matrix.
func (g *Given) T() mat.Matrix { return mat.Transpose{Matrix: g} }
