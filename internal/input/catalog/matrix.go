package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// Matrix has the fields of a datasets.Matrix, which documents them.
type Matrix struct {
	Name                      string
	X, Y                      mat.Matrix
	Rows                      [][]float64
	Image                     data.Shape
	Labels                    []int
	Weights                   []float64
	Columns, Classes, Targets []string
}

// OfMatrix checks, copies and hashes rows in memory.
func OfMatrix(m Matrix) (*Entry, error) {
	set, err := m.copy()
	if err != nil {
		return nil, fmt.Errorf("datasets: %s: %w", m.Name, err)
	}
	digest, inputs := set.Digest()
	return &Entry{
		name: m.Name, digest: digest, inputs: inputs, rows: len(set.Labels), classes: len(set.Classes), table: true,
		format: inMemory{set: set, regression: set.Y != nil, several: len(set.Targets) > 1, weighted: set.Weights != nil},
	}, nil
}

func (m Matrix) copy() (*data.Set, error) {
	if m.Rows != nil {
		if m.X != nil {
			return nil, errors.New("give either Matrix.X or Matrix.Rows")
		}
		i := slices.IndexFunc(m.Rows, func(row []float64) bool { return len(row) != len(m.Rows[0]) })
		if i >= 0 {
			return nil, fmt.Errorf("row %d of Matrix.Rows has %d values, but the first has %d; "+
				"put NaN for those that are missing", i, len(m.Rows[i]), len(m.Rows[0]))
		}
		if len(m.Rows) == 0 || len(m.Rows[0]) == 0 {
			return nil, errors.New("Matrix.Rows is empty")
		}
		m.X = mat.NewDense(len(m.Rows), len(m.Rows[0]), slices.Concat(m.Rows...))
	}
	if m.X == nil {
		return nil, errors.New("Matrix.X is nil; give the rows")
	}
	rows, cols := m.X.Dims()
	if rows == 0 || cols == 0 {
		return nil, errors.New("Matrix.X is empty")
	}
	if (m.Labels == nil) == (m.Y == nil) {
		return nil, errors.New("give either Matrix.Labels, to classify, or Matrix.Y, for a regression")
	}
	set := &data.Set{Labels: make([]int32, rows)}
	copyInputs := m.copyValues
	if m.Image != (data.Shape{}) {
		copyInputs = m.copyPixels
	}
	if err := copyInputs(set, rows, cols); err != nil {
		return nil, err
	}
	if err := m.copyWeights(set); err != nil {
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
	set.Image, set.Pixels = s, make([]uint8, 0, rows*cols)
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
			return fmt.Errorf("the label of row %d is %d; number the classes from 0, with none above %d",
				i, label, most-1)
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
	i := slices.IndexFunc(set.Y, func(y float64) bool { return !(math.Abs(y) <= math.MaxFloat32) })
	if i >= 0 {
		return fmt.Errorf("Matrix.Y has %v in row %d, column %d; a target must be a number that fits a float32",
			set.Y[i], i/cols, i%cols)
	}
	set.Targets, err = namesOf("Targets", m.Targets, "y", cols)
	return err
}

func (m Matrix) copyWeights(set *data.Set) error {
	if m.Weights == nil {
		return nil
	}
	if len(m.Weights) != len(set.Labels) {
		return fmt.Errorf("there are %d Weights for the %d rows of X", len(m.Weights), len(set.Labels))
	}
	for i, w := range m.Weights {
		if !data.IsWeight(w) {
			return fmt.Errorf("Matrix.Weights has %v in row %d; give a number that is 0 or more and fits a float32",
				w, i)
		}
	}
	if slices.Max(m.Weights) == 0 {
		return errors.New("Matrix.Weights are all 0, so there is nothing to learn from")
	}
	set.Weights = slices.Clone(m.Weights)
	return nil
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

// inMemory is the format of a Matrix. One that a model file names has no set.
type inMemory struct {
	set        *data.Set
	regression bool
	several    bool // targets
	weighted   bool
}

// describe adds to a spec what is particular to a Matrix.
func (f inMemory) describe(spec *data.Spec, e *Entry) {
	spec.Held, spec.Rows = e, e.rows
	spec.Regression, spec.Several, spec.Weighted = f.regression, f.several, f.weighted
	spec.Images = f.set != nil && f.set.Pixels != nil
}

func (f inMemory) read(context.Context, *Entry, func(string)) (*data.Set, error) {
	if f.set == nil {
		return nil, errors.New("its rows were in another program's memory, and a model file does not hold them; " +
			"give the same datasets.Matrix again")
	}
	return f.set, nil
}

// matrixEntry returns the Matrix of a spec, or what stands for it.
func matrixEntry(spec data.Spec) *Entry {
	if e, ok := spec.Held.(*Entry); ok {
		return e
	}
	return &Entry{
		name: spec.Name, digest: spec.Digest, inputs: spec.Inputs, rows: spec.Rows, classes: spec.Classes, table: true,
		format: inMemory{regression: spec.Regression, several: spec.Several, weighted: spec.Weighted},
	}
}
