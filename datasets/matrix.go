package datasets

import (
	"cmp"
	"context"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/catalog"
	"github.com/hybridnet-go/lab/internal/input/data"
)

// Matrix is a [Source] of rows that the program holds. With Labels it is a
// classification, and with Y a regression.
//
// It is copied and hashed when a run on it is fitted, so a changed value is a new
// run. A model file does not hold it: to train a loaded model further, give the Matrix again.
type Matrix struct {
	Name string      // a label; default "matrix"
	X    mat.Matrix  // a row an example; NaN is missing
	Rows [][]float64 // instead of X

	// Image, if it is set, makes each row an image of that shape: whole numbers
	// from 0 to 255, pixel by pixel from the top left, with the channels last.
	Image Shape

	Labels []int      // each row's class, from 0, or
	Y      mat.Matrix // each row's targets, a column each

	// Weights, if they are set, multiply the rows' training losses. None is negative. Scores are not weighted.
	Weights []float64

	// These name X's columns, the classes and Y's columns. The default is their numbers.
	Columns, Classes, Targets []string
}

// String returns the name.
func (m Matrix) String() string { return cmp.Or(m.Name, "matrix") }

func (m Matrix) asSplit() Split       { return Split{Source: m} }
func (m Matrix) defaultTest() float64 { return data.DefaultTest }

func (m Matrix) entry(context.Context) (*catalog.Entry, error) {
	if absent(m.X) {
		m.X = nil
	}
	if absent(m.Y) {
		m.Y = nil
	}
	return catalog.OfMatrix(catalog.Matrix{
		Name: m.String(), X: m.X, Rows: m.Rows, Image: data.Shape(m.Image),
		Labels: m.Labels, Y: m.Y, Weights: m.Weights,
		Columns: m.Columns, Classes: m.Classes, Targets: m.Targets,
	})
}

// absent reports whether x is nil, or holds a nil pointer.
func absent(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || v.Kind() == reflect.Pointer && v.IsNil()
}
