package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Predictions are a model's answers for some rows. Its fields are as in hybridnet.Predictions.
type Predictions struct {
	Values *mat.Dense
	Labels []int
	Y      *mat.Dense
	Rows   []int
	Score  score.Score

	Notes, Files []string

	outputs []float32 // of a head that has a distribution
}

// The parts whose predictions a model keeps.
const (
	validationPart = "validation"
	testPart       = "test"
)

// Predictions returns the kept weights' answers for the validation and test rows.
func (m *Model) Predictions() (validation, test *Predictions, err error) {
	if !m.Scored() {
		return nil, nil, fmt.Errorf("the model has no predictions, since its training stopped first (%s)", m.Stop)
	}
	if validation, err = m.storedPredictions(validationPart); err != nil {
		return nil, nil, err
	}
	if test, err = m.storedPredictions(testPart); err != nil {
		return nil, nil, err
	}
	if slices.Contains(validation.Labels, data.Unlabelled) || slices.Contains(test.Labels, data.Unlabelled) {
		return nil, nil, fmt.Errorf("%w: its predictions do not fit their rows", safetensors.ErrDamaged)
	}
	validation.Score, test.Score = m.Kept(), m.Test
	return validation, test, nil
}

func (m *Model) storedPredictions(part string) (*Predictions, error) {
	if !slices.Contains(m.record.last().Empty, part) {
		return readPredictions(m.tensors, part, m.Head, m.Schema)
	}
	return noPredictions(m.Schema), nil
}

// noPredictions returns those of an empty part.
func noPredictions(schema data.Schema) *Predictions {
	p := &Predictions{Values: &mat.Dense{}}
	if len(schema.Targets) > 0 {
		p.Y = &mat.Dense{}
	}
	return p
}

// predictRows predicts some rows of a set, and scores those that have a target.
func (m *Model) predictRows(ctx context.Context, set *data.Set, rows []int32) (*Predictions, error) {
	if len(rows) == 0 {
		return nil, errors.New("it has no test rows, since its Split has Test: datasets.None; evaluate other data")
	}
	width := m.Head.Outputs()
	outputs := make([]float32, len(rows)*width)
	err := m.Forward(ctx, Query{
		Layer: len(m.Layers) - 1, Rows: len(rows),
		Get: func(raw []float64, i int) { set.Row(raw, int(rows[i])) },
		Put: func(i int, values []float32) { copy(outputs[i*width:], values) },
	})
	if err != nil {
		return nil, err
	}
	tensors := safetensors.Map{}
	putPredictions(tensors, testPart, m.Head, outputs, set, rows)
	p, err := readPredictions(tensors.Get, testPart, m.Head, set.Schema)
	if err != nil {
		return nil, err
	}

	var scored []float32
	var labelled []int32
	for i, row := range rows {
		if set.Labels[row] != data.Unlabelled {
			scored = append(scored, outputs[i*width:][:width]...)
			labelled = append(labelled, row)
		}
	}
	if len(labelled) == 0 {
		p.Labels, p.Y, p.Score = nil, nil, score.Unmeasured()
		return p, nil
	}
	named := *set
	named.Positive = m.Schema.Positive // whichever class is the rarer here
	errs, err := m.heldOutErrors()
	if err != nil {
		return nil, err
	}
	p.Score = scoreWith(errs, m.Head, scored, &named, labelled)
	if m.Threshold() != UsualThreshold {
		p.Score = p.scoreAt(m.Threshold(), m.Schema.PositiveClass())
	}
	return p, nil
}

// keepPredictions adds those of a stage's validation and test rows, and notes a part that has none.
func (s *stageRecord) keepPredictions(to safetensors.Map, head train.Head, set *data.Set, validation, test []float32) {
	keep := func(part string, outputs []float32, rows []int32) {
		if len(rows) == 0 {
			s.Empty = append(s.Empty, part)
			return
		}
		putPredictions(to, part, head, outputs, set, rows)
	}
	keep(validationPart, validation, set.Validation)
	keep(testPart, test, set.Test)
}

// putPredictions adds the answers for some rows of a set, and the truth.
func putPredictions(to safetensors.Map, part string, head train.Head, outputs []float32, set *data.Set, rows []int32) {
	n, width := len(rows), set.Outputs()
	to[part+".rows"] = safetensors.Tensor{Rows: n, Cols: 1, Ints: rows}
	if _, ok := distributionOf(head); ok {
		to[part+".outputs"] = safetensors.Tensor{Rows: n, Cols: head.Outputs(), Floats: outputs}
	}
	if len(set.Targets) > 0 {
		values := train.EachRow(head, outputs, width, head.Predict)
		to[part+".values"] = safetensors.Tensor{Rows: n, Cols: width, Doubles: values}
		to[part+".targets"] = safetensors.Tensor{Rows: n, Cols: width, Doubles: set.TargetsOf(rows)}
		return
	}
	probabilities, row := make([]float32, n*width), make([]float64, width)
	for i := range rows {
		head.Predict(row, outputs[i*head.Outputs():][:head.Outputs()])
		linalg.Convert(probabilities[i*width:], row)
	}
	to[part+".values"] = safetensors.Tensor{Rows: n, Cols: width, Floats: probabilities}
	to[part+".labels"] = safetensors.Tensor{Rows: n, Cols: 1, Ints: train.Pick(set.Labels, rows)}
}

// readPredictions is the inverse of putPredictions.
func readPredictions(from safetensors.Source, part string, head train.Head, schema data.Schema) (*Predictions, error) {
	regression := len(schema.Targets) > 0
	truthName := ".labels"
	if regression {
		truthName = ".targets"
	}
	values, err1 := from(part + ".values")
	truth, err2 := from(part + truthName)
	rows, err3 := from(part + ".rows")
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	unknown := func(class int32) bool { return class < data.Unlabelled || int(class) >= values.Cols }
	if truth.Rows != values.Rows || rows.Rows != values.Rows || slices.ContainsFunc(truth.Ints, unknown) {
		return nil, fmt.Errorf("%w: the %s predictions do not fit their rows", safetensors.ErrDamaged, part)
	}

	p := &Predictions{Values: Dense(values)}
	if regression {
		p.Y = Dense(truth)
	}
	if _, ok := distributionOf(head); ok {
		outputs, err := from(part + ".outputs")
		if err != nil {
			return nil, err
		}
		if len(outputs.Floats) != values.Rows*head.Outputs() {
			return nil, fmt.Errorf("%w: the %s outputs do not fit their rows", safetensors.ErrDamaged, part)
		}
		p.outputs = outputs.Floats
	}
	for _, label := range truth.Ints {
		p.Labels = append(p.Labels, int(label))
	}
	for _, row := range rows.Ints {
		p.Rows = append(p.Rows, int(row))
	}
	return p, nil
}

// addPredictionShapes lists the tensors that putPredictions makes. No rows means any number.
func (m *Model) addPredictionShapes() {
	shapes, schema := m.shapes, m.Schema
	for _, part := range []string{validationPart, testPart} {
		if slices.Contains(m.record.last().Empty, part) {
			continue
		}
		if _, ok := distributionOf(m.Head); ok {
			shapes[part+".outputs"] = safetensors.Shape{Cols: m.Head.Outputs()}
		}
		shapes[part+".values"] = safetensors.Shape{Cols: schema.Outputs()}
		shapes[part+".rows"] = safetensors.Shape{Cols: 1, Ints: true}
		if len(schema.Targets) > 0 {
			shapes[part+".targets"] = safetensors.Shape{Cols: schema.Outputs()}
		} else {
			shapes[part+".labels"] = safetensors.Shape{Cols: 1, Ints: true}
		}
	}
}

// Dense returns a copy of a tensor as a gonum matrix.
func Dense(t safetensors.Tensor) *mat.Dense { return mat.NewDense(t.Rows, t.Cols, t.Float64s()) }
