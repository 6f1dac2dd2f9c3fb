package hybridnet

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/safetensors"
)

// Predictions are a model's answers for some of a source's rows. They are kept as
// float32, so they have seven digits; the Score and Predict have more.
type Predictions struct {
	Values  *mat.Dense // as Predict gives them
	Labels  []int      // the true classes, or
	Targets *mat.Dense // a regression's true values
	Rows    []int      // row numbers in the source
	Score   Score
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
		return nil, nil, fmt.Errorf("hybridnet: the model has no predictions, since its training stopped first (%s)", s.Stop)
	}
	if validation, err = s.Task.readPredictions(m.core.tensors, validationPart, s.History[s.Best].Validation.score()); err == nil {
		test, err = s.Task.readPredictions(m.core.tensors, testPart, s.Test.score())
	}
	if err != nil {
		return nil, nil, fmt.Errorf("hybridnet: %w", err)
	}
	return validation, test, nil
}

// putPredictions adds the answers for some rows of a set, and the truth.
func (m tensorMap) putPredictions(part string, t task, outputs []float32, set *data.Set, rows []int32) {
	matrix := func(values []float64) safetensors.Tensor {
		return safetensors.Tensor{Rows: len(rows), Cols: set.Outputs(), Floats: nn.Narrow(mat.NewDense(len(rows), set.Outputs(), values))}
	}
	m[part+".values"] = matrix(t.convertAll(outputs, set.Outputs()))
	m[part+".rows"] = safetensors.Tensor{Rows: len(rows), Cols: 1, Ints: rows}
	if t.regression() {
		m[part+".targets"] = matrix(set.TargetsOf(rows))
	} else {
		m[part+".labels"] = safetensors.Tensor{Rows: len(rows), Cols: 1, Ints: pick(set.Labels, rows)}
	}
}

func (t task) readPredictions(from tensorSource, part string, s Score) (*Predictions, error) {
	truthName := ".labels"
	if t.regression() {
		truthName = ".targets"
	}
	values, err1 := from(part + ".values")
	truth, err2 := from(part + truthName)
	rows, err3 := from(part + ".rows")
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	if truth.Rows != values.Rows || rows.Rows != values.Rows || slices.ContainsFunc(truth.Ints, func(c int32) bool { return c < 0 || int(c) >= values.Cols }) {
		return nil, fmt.Errorf("%w: the %s predictions do not fit their rows", ErrDamaged, part)
	}
	p := &Predictions{Values: denseOf(values), Score: s}
	if t.regression() {
		p.Targets = denseOf(truth)
	}
	for _, label := range truth.Ints {
		p.Labels = append(p.Labels, int(label))
	}
	for _, row := range rows.Ints {
		p.Rows = append(p.Rows, int(row))
	}
	return p, nil
}

// Evaluate predicts and scores a source's test rows. A source that m was trained
// on is split as it was then, and another split of it is refused. Any other
// [datasets.Matrix] is taken for a held-out set, and scored whole.
func (m *Model) Evaluate(ctx context.Context, src datasets.Source) (*Predictions, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	p, err := m.core.evaluate(ctx, src)
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return p, nil
}

func (c *core) evaluate(ctx context.Context, src datasets.Source) (*Predictions, error) {
	src, err := splitAfter(c.run.Stages(), src)
	if err != nil {
		return nil, err
	}
	spec, err := data.SpecOf(src)
	if err != nil {
		return nil, err
	}
	set, err := data.Open(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	if err := c.accepts(src, set.Schema, true); err != nil {
		return nil, err
	}
	rows, seen := set.Test, func(r Run) bool {
		used, _ := data.SpecOf(r.Data) // it has been resolved
		return used.Digest == spec.Digest
	}
	if spec.Rows > 0 && isBare(spec) && !slices.ContainsFunc(c.run.Stages(), seen) {
		rows = slices.Concat(set.Train, set.Validation, set.Test)
		slices.Sort(rows)
	}
	var logits []float32
	err = c.forward(ctx, len(c.layers)-1, len(rows),
		func(dst []float32, i int) { set.Row(dst, int(rows[i])) },
		func(_ int, outputs []float32) { logits = append(logits, outputs...) })
	if err != nil {
		return nil, err
	}
	tensors, t := tensorMap{}, c.last().Task
	tensors.putPredictions(testPart, t, logits, set, rows)
	return t.readPredictions(tensors.get, testPart, t.measure(logits, set, rows))
}

// accepts checks that a source has the model's inputs, and perhaps its outputs.
func (c *core) accepts(src datasets.Source, got data.Schema, outputs bool) error {
	want := c.last().Schema
	if got.Image != want.Image || !reflect.DeepEqual(got.Columns, want.Columns) {
		return fmt.Errorf("the %d inputs of %v are not the %d of %v, which the model was trained on", got.Inputs(), src, want.Inputs(), c.run.Data)
	}
	if outputs && (!slices.Equal(got.Classes, want.Classes) || !slices.Equal(got.Targets, want.Targets)) {
		return fmt.Errorf("the classes or targets of %v are %q, but the model's are %q; a stage made with Then gets a new output layer",
			src, slices.Concat(got.Classes, got.Targets), slices.Concat(want.Classes, want.Targets))
	}
	return nil
}
