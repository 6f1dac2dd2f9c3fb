package hybridnet

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/model"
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

	model *model.Model
	core  *model.Predictions
}

func (m *Model) predictionsOf(p *model.Predictions) *Predictions {
	return &Predictions{
		Values: p.Values, Labels: p.Labels, Y: p.Y, Rows: p.Rows, Score: Score(p.Score), Notes: p.Notes, Files: p.Files,
		model: m.core, core: p,
	}
}

// Predictions returns the kept epoch's answers for the validation and test rows.
// They are part of the model, so this needs neither the data nor the weights.
// A part that is [datasets.None] has empty matrices.
func (m *Model) Predictions() (validation, test *Predictions, err error) {
	if m != nil && m.foreign != nil {
		return m.predictionsOf(m.foreign.Validation), m.predictionsOf(m.foreign.Test), nil
	}
	if err := m.check(); err != nil {
		return nil, nil, err
	}
	v, t, err := m.core.Predictions()
	if err != nil {
		return nil, nil, fmt.Errorf("hybridnet: %w", err)
	}
	return m.predictionsOf(v), m.predictionsOf(t), nil
}

// WithThreshold returns a model of two classes that answers with its Positive class wherever that has a probability
// above the threshold. For 0 it takes the one that gives the validation rows the best balanced accuracy.
//
// The probabilities stay as they are. The accuracies, the figures and the predict command follow the threshold,
// and [Model.Save] keeps it. Nothing is trained, and the store still has the model without it.
func (m *Model) WithThreshold(threshold float64) (*Model, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	core, err := m.core.WithThreshold(threshold, decoder{})
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	decided := newModel(core, m.Parent)
	decided.Run.Name, decided.FromStore = m.Run.Name, m.FromStore
	return decided, nil
}

// Evaluate predicts and scores a source's test rows. A source that m was trained
// on is split as it was then, and another split of it is refused. Any other
// [datasets.Matrix] or [datasets.File] is taken for a held-out set, and predicted whole.
//
// A row that m or one of its earlier stages was trained or validated on is predicted but not
// scored, whatever file it is in, and nor is one that shares its identifier. The result's Notes count them.
//
// A file's columns are matched to the model's by name, and it need not have the target.
// A missing input column is an error, unless File.AllowMissingColumns is set.
// The Notes also report the categories that the model never saw.
// A Matrix has rows as [Model.Predict] takes them, and the names that it leaves out are the model's.
func (m *Model) Evaluate(ctx context.Context, src datasets.Source) (p *Predictions, err error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	found, err := m.core.Evaluate(ctx, byValue(src))
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return m.predictionsOf(found), nil
}
