package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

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

	// These name X's columns, the classes and Y's columns. The default is their numbers.
	Columns, Classes, Targets []string
}

// String returns the name.
func (m Matrix) String() string { return cmp.Or(m.Name, "matrix") }

func (m Matrix) asSplit() Split       { return Split{Source: m} }
func (m Matrix) defaultTest() float64 { return defaultTest }

func (m Matrix) load(context.Context) (*benchmark, error) {
	set, err := m.copy()
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", m, err)
	}
	digest, inputs := set.Digest()
	return &benchmark{
		name: benchmarkName(m.String()), digest: digest, rows: len(set.Labels), classes: len(set.Classes),
		format: inMemory{set, inputs, set.Y != nil, len(set.Targets) > 1},
	}, nil
}

// absent reports whether x is nil, or holds a nil pointer.
func absent(x any) bool {
	v := reflect.ValueOf(x)
	return x == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

func (m Matrix) copy() (*data.Set, error) {
	if m.Rows != nil {
		if !absent(m.X) {
			return nil, errors.New("give either Matrix.X or Matrix.Rows")
		}
		if i := slices.IndexFunc(m.Rows, func(row []float64) bool { return len(row) != len(m.Rows[0]) }); i >= 0 {
			return nil, fmt.Errorf("row %d of Matrix.Rows has %d values, but the first has %d; "+
				"put NaN for those that are missing", i, len(m.Rows[i]), len(m.Rows[0]))
		}
		if len(m.Rows) == 0 || len(m.Rows[0]) == 0 {
			return nil, errors.New("Matrix.Rows is empty")
		}
		m.X = mat.NewDense(len(m.Rows), len(m.Rows[0]), slices.Concat(m.Rows...))
	}
	if absent(m.X) {
		return nil, errors.New("Matrix.X is nil; give the rows")
	}
	rows, cols := m.X.Dims()
	if rows == 0 || cols == 0 {
		return nil, errors.New("Matrix.X is empty")
	}
	if (m.Labels == nil) == absent(m.Y) {
		return nil, errors.New("give either Matrix.Labels, to classify, or Matrix.Y, for a regression")
	}
	set, copyInputs := &data.Set{Labels: make([]int32, rows)}, m.copyValues
	if m.Image != (Shape{}) {
		copyInputs = m.copyPixels
	}
	if err := copyInputs(set, rows, cols); err != nil {
		return nil, err
	}
	if m.Labels == nil {
		return set, m.copyTargets(set)
	}
	return set, m.copyLabels(set)
}

func (m Matrix) copyPixels(set *data.Set, rows, cols int) error {
	s := m.Image
	if min(s.Height, s.Width, s.Channels) < 1 ||
		float64(s.Height)*float64(s.Width)*float64(s.Channels) != float64(cols) {
		return fmt.Errorf("Matrix.Image is %d×%d×%d, but a row has %d values", s.Height, s.Width, s.Channels, cols)
	}
	if len(m.Columns) > 0 {
		return errors.New("pixels have no names; leave out Matrix.Columns or Matrix.Image")
	}
	set.Image, set.Pixels = data.Shape(s), make([]uint8, 0, rows*cols)
	row := make([]float64, cols)
	for i := range rows {
		for j, x := range mat.Row(row, i, m.X) {
			if x < 0 || x > 255 || x != math.Round(x) {
				return fmt.Errorf("Matrix.X has %v in row %d, column %d; a pixel is a whole number from 0 to 255, "+
					"so scale and round them", x, i, j)
			}
			set.Pixels = append(set.Pixels, uint8(x))
		}
	}
	return nil
}

func (m Matrix) copyValues(set *data.Set, rows, cols int) error {
	names, err := namesOf("Columns", m.Columns, "x", cols)
	if err != nil {
		return err
	}
	set.Values = make([]float32, 0, rows*cols)
	for _, name := range names {
		set.Columns = append(set.Columns, data.Column{Name: name})
	}
	row := make([]float64, cols)
	for i := range rows {
		for j, x := range mat.Row(row, i, m.X) {
			if math.Abs(x) > math.MaxFloat32 {
				return fmt.Errorf("Matrix.X has %v in row %d, column %d; give a number that fits a float32, "+
					"or NaN if it is missing", x, i, j)
			}
			set.Values = append(set.Values, float32(x))
		}
	}
	for j := range cols {
		if !data.Blurs(rows, func(i int) float64 { return m.X.At(i, j) }) {
			continue
		}
		if set.Exact == nil {
			set.Exact = make([][]float64, cols)
		}
		set.Exact[j] = mat.Col(nil, j, m.X)
	}
	return nil
}

func (m Matrix) copyLabels(set *data.Set) (err error) {
	if len(m.Labels) != len(set.Labels) {
		return fmt.Errorf("there are %d Labels for the %d rows of X", len(m.Labels), len(set.Labels))
	}
	if len(m.Targets) > 0 {
		return errors.New("Matrix.Targets names the columns of Y; name the Labels in Matrix.Classes")
	}
	most := cmp.Or(len(m.Classes), len(m.Labels))
	for i, label := range m.Labels {
		if label < 0 || label >= most {
			return fmt.Errorf("the label of row %d is %d; number the classes from 0, with none above %d", i,
				label, most-1)
		}
		set.Labels[i] = int32(label)
	}
	if slices.Min(m.Labels) == slices.Max(m.Labels) {
		return fmt.Errorf("every label is %d; a classifier needs two classes", m.Labels[0])
	}
	if len(m.Classes) == 0 && slices.Min(m.Labels) > 0 {
		set.Notes = append(set.Notes, "Matrix.Labels count from 0, and no row has that, so the first class is empty")
	}
	set.Target = "class"
	set.Classes, err = namesOf("Classes", m.Classes, "", cmp.Or(len(m.Classes), slices.Max(m.Labels)+1))
	return err
}

func (m Matrix) copyTargets(set *data.Set) (err error) {
	if len(m.Classes) > 0 {
		return errors.New("a regression has no Matrix.Classes; name Y's columns in Matrix.Targets, " +
			"or give Labels instead of Y")
	}
	rows, cols := m.Y.Dims()
	if rows != len(set.Labels) || cols == 0 {
		return fmt.Errorf("Matrix.Y is %d×%d, but X has %d rows", rows, cols, len(set.Labels))
	}
	set.Y = mat.DenseCopyOf(m.Y).RawMatrix().Data
	if i := slices.IndexFunc(set.Y, func(y float64) bool { return !(math.Abs(y) <= math.MaxFloat32) }); i >= 0 {
		return fmt.Errorf("Matrix.Y has %v in row %d, column %d; a target must be a number that fits a float32",
			set.Y[i], i/cols, i%cols)
	}
	set.Targets, err = namesOf("Targets", m.Targets, "y", cols)
	return err
}

// namesOf checks n names, or makes them from a prefix.
func namesOf(field string, names []string, prefix string, n int) (made []string, err error) {
	if len(names) == 0 {
		for i := range n {
			made = append(made, prefix+strconv.Itoa(i))
		}
		return made, nil
	}
	if len(names) != n {
		return nil, fmt.Errorf("the Matrix.%s list has %d names for %d columns", field, len(names), n)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != n {
		return nil, fmt.Errorf("the Matrix.%s list has the same name twice", field)
	}
	return slices.Clone(names), nil
}

// held is a Matrix that has been copied and hashed, or a File that has been hashed.
type held struct{ b *benchmark }

func (h held) String() string                           { return h.b.name.String() }
func (h held) asSplit() Split                           { return Split{Source: h} }
func (h held) defaultTest() float64                     { return h.b.defaultTest() }
func (h held) load(context.Context) (*benchmark, error) { return h.b, nil }

// inMemory is the format of a Matrix. One that a file names has no set.
type inMemory struct {
	set        *data.Set
	inputs     string // their digest
	regression bool
	several    bool // targets
}

func (f inMemory) read(context.Context, *benchmark, func(string)) (*data.Set, error) {
	if f.set == nil {
		return nil, errors.New("its rows were in another program's memory, and a model file does not hold them; " +
			"give the same datasets.Matrix again")
	}
	return f.set, nil
}

// heldRows returns the Matrix of a spec, or what stands for it.
func heldRows(spec data.Spec) *benchmark {
	if b, ok := spec.Held.(*benchmark); ok {
		return b
	}
	return &benchmark{
		name: benchmarkName(spec.Name), digest: spec.Digest, rows: spec.Rows, classes: spec.Classes, format: inMemory{
			inputs: spec.Inputs, regression: spec.Regression, several: spec.Several,
		},
	}
}
