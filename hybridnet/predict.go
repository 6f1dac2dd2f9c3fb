package hybridnet

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/ingest"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model"
)

// Predict returns the classes' probabilities, or a regression's values, for each row of x.
// The rows are given before preprocessing, in the order of m.Columns or as m.Image's pixels. [Model.Rows] makes them from names.
func (m *Model) Predict(x mat.Matrix) (*mat.Dense, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	q := model.Query{Layer: len(m.core.Layers) - 1, PredictOnly: true}
	return m.apply(q, x, m.core.Schema.Outputs(), m.core.Head.Predict)
}

// Rows returns the matrix that [Model.Predict] and [Model.Interval] take, with a row for each record of named values:
//
//	x, err := m.Rows(map[string]any{"age": 54, "ward": "east", "admitted": time.Now(), "weight": nil})
//
// A value is a number, a category's name, a time.Time, text as the model's file had it, or nil if it is missing.
// Every column must be given, and other names are passed over. A category that the data did not have is an error.
func (m *Model) Rows(records ...map[string]any) (*mat.Dense, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	columns := m.core.Schema.Columns
	if len(records) == 0 || len(columns) == 0 {
		return nil, errors.New("hybridnet: Rows takes one or more records, for a model of a table")
	}
	values, err := ingest.Named(columns, records)
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return mat.NewDense(len(records), len(columns), values), nil
}

// Features returns a layer's outputs for rows as Predict takes them. Those of
// [Output] are what the head takes: by default the logits, or the standardised targets.
func (m *Model) Features(layer int, x mat.Matrix) (*mat.Dense, error) {
	layer, err := m.layer(layer)
	if err != nil {
		return nil, err
	}
	return m.apply(model.Query{Layer: layer}, x, m.core.Sizes[layer].Outputs.Values(), linalg.Convert)
}

// apply returns what convert makes of the outputs of a query's layer for each row of x, which is so many values.
func (m *Model) apply(
	q model.Query, x mat.Matrix, width int, convert func([]float64, []float32),
) (*mat.Dense, error) {
	if byValue(x) == nil {
		return nil, errors.New("hybridnet: the matrix of rows is nil")
	}
	rows, cols := x.Dims()
	if want := m.core.Inputs(); cols != want || rows == 0 {
		return nil, fmt.Errorf("hybridnet: the matrix is %d×%d, but the model takes rows of %d values", rows, cols, want)
	}
	dense, result := linalg.AsDense(x), mat.NewDense(rows, width, nil)
	q.Rows = rows
	q.Get = func(raw []float64, i int) { copy(raw, dense.RawRowView(i)) }
	q.Put = func(i int, outputs []float32) { convert(result.RawRowView(i), outputs) }
	if err := m.core.Forward(context.Background(), q); err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return result, nil
}
