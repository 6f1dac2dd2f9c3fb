package hybridnet

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
)

// Predictions are a model's answers for some of a source's rows. Probabilities are kept as
// float32, so they have seven digits. A regression's values and targets are kept in full.
type Predictions struct {
	Values *mat.Dense // as Predict gives them
	Labels []int      // the true classes, or
	Y      *mat.Dense // a regression's true values
	Rows   []int      // row numbers in the source
	Score  Score

	// Of a file that [Model.Evaluate] predicted whole. A row without a target has the
	// label -1, or NaN, and is not scored; if no row has one, Labels and Y are nil and the Score is NaN.
	Notes []string // what did not match the model
	Files []string // each row's image, if the file is a folder
}

// The parts whose predictions a model keeps.
const (
	validationPart = "validation"
	testPart       = "test"
)

// Predictions returns the kept epoch's answers for the validation and test rows.
// They are part of the model, so this needs neither the data nor the weights.
func (m *Model) Predictions() (validation, test *Predictions, err error) {
	if err := m.check(); err != nil {
		return nil, nil, err
	}
	s := m.core.last()
	if !s.scored() {
		return nil, nil, fmt.Errorf("hybridnet: the model has no predictions, since its training stopped first (%s)",
			s.Stop)
	}
	validation, err = s.Task.readPredictions(m.core.tensors, validationPart, s.validation())
	if err == nil {
		test, err = s.Task.readPredictions(m.core.tensors, testPart, s.Test.score())
	}
	if err != nil {
		return nil, nil, fmt.Errorf("hybridnet: %w", err)
	}
	return validation, test, nil
}

// putPredictions adds the answers for some rows of a set, and the truth.
func (m tensorMap) putPredictions(part string, t task, outputs []float32, set *data.Set, rows []int32) {
	n, width := len(rows), set.Outputs()
	m[part+".rows"] = safetensors.Tensor{Rows: n, Cols: 1, Ints: rows}
	if t.regression() {
		m[part+".values"] = safetensors.Tensor{Rows: n, Cols: width, Doubles: t.convertAll(outputs, width)}
		m[part+".targets"] = safetensors.Tensor{Rows: n, Cols: width, Doubles: set.TargetsOf(rows)}
		return
	}
	probabilities, row := make([]float32, len(outputs)), make([]float64, width)
	for at := 0; at < len(outputs); at += width {
		t.convert(row, outputs[at:][:width])
		linalg.Convert(probabilities[at:], row)
	}
	m[part+".values"] = safetensors.Tensor{Rows: n, Cols: width, Floats: probabilities}
	m[part+".labels"] = safetensors.Tensor{Rows: n, Cols: 1, Ints: pick(set.Labels, rows)}
}

func (t task) readPredictions(from tensorSource, part string, s Score) (*Predictions, error) {
	values, err1 := from(part + ".values")
	truth, err2 := from(part + t.truthName())
	rows, err3 := from(part + ".rows")
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	if truth.Rows != values.Rows || rows.Rows != values.Rows || slices.ContainsFunc(truth.Ints,
		func(c int32) bool { return c < 0 || int(c) >= values.Cols }) {
		return nil, fmt.Errorf("%w: the %s predictions do not fit their rows", ErrDamaged, part)
	}
	p := t.predictionsOf(values, truth, rows)
	p.Score = s
	return p, nil
}

func (t task) truthName() string {
	if t.regression() {
		return ".targets"
	}
	return ".labels"
}

func (t task) predictionsOf(values, truth, rows safetensors.Tensor) *Predictions {
	p := &Predictions{Values: denseOf(values)}
	if t.regression() {
		p.Y = denseOf(truth)
	}
	for _, label := range truth.Ints {
		p.Labels = append(p.Labels, int(label))
	}
	for _, row := range rows.Ints {
		p.Rows = append(p.Rows, int(row))
	}
	return p
}

// addPredictionShapes lists the tensors that putPredictions makes. No rows means any number.
func (t task) addPredictionShapes(shapes map[string]safetensors.Shape, outputs int) {
	for _, part := range []string{validationPart, testPart} {
		shapes[part+".values"] = safetensors.Shape{Cols: outputs}
		shapes[part+".rows"] = safetensors.Shape{Cols: 1, Ints: true}
		if t.regression() {
			shapes[part+".targets"] = safetensors.Shape{Cols: outputs}
		} else {
			shapes[part+".labels"] = safetensors.Shape{Cols: 1, Ints: true}
		}
	}
}
