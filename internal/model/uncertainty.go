package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Forecast says where new observations of a regression's targets may lie, at some rows.
type Forecast interface {
	Deviation() *mat.Dense
	// Quantile returns the values that they stay under with probability p, which is between 0 and 1.
	Quantile(p float64) *mat.Dense
}

// distributionOf returns a head's own distribution, if it has one. One quantile alone is none.
func distributionOf(head train.Head) (train.Distribution, bool) {
	if q, ok := head.(train.Quantiles); ok && len(q.Levels) == 1 {
		return nil, false
	}
	d, ok := head.(train.Distribution)
	return d, ok
}

// Forecast returns that of rows whose outputs are given, one row after another.
func (m *Model) Forecast(outputs []float32) (Forecast, error) {
	width := m.Schema.Outputs()
	values := train.EachRow(m.Head, outputs, width, m.Head.Predict)
	return m.ForecastOf(&Predictions{Values: mat.NewDense(len(values)/width, width, values), outputs: outputs})
}

// ForecastOf returns that of the rows of some of m's predictions.
func (m *Model) ForecastOf(p *Predictions) (Forecast, error) {
	if len(m.Schema.Targets) == 0 {
		return nil, errors.New("the model is a classifier, and only a regression has deviations and intervals; " +
			"Predict gives its probabilities")
	}
	if p.Values.IsEmpty() {
		return nil, errors.New("the part has no rows, since the data's Split has datasets.None for it")
	}
	if d, ok := distributionOf(m.Head); ok {
		return ownForecast{d, p.outputs, len(m.Schema.Targets)}, nil
	}
	errs, err := m.heldOutErrors()
	if err != nil {
		return nil, err
	}
	if errs == nil {
		return nil, errors.New("the model has no validation predictions to measure its errors on, " +
			"and its head has no distribution; keep some validation rows, or give the run a Head " +
			"such as hybridnet.GP{} or MeanVariance{}")
	}
	return conformalForecast{p.Values, errs}, nil
}

// ownForecast is a head's own distribution at some rows.
type ownForecast struct {
	head    train.Distribution
	outputs []float32
	targets int
}

func (f ownForecast) Deviation() *mat.Dense { return f.each(f.head.Deviation) }

func (f ownForecast) Quantile(p float64) *mat.Dense { return f.each(train.QuantileAt(f.head, p)) }

func (f ownForecast) each(method func([]float64, []float32)) *mat.Dense {
	values := train.EachRow(f.head, f.outputs, f.targets, method)
	return mat.NewDense(len(values)/f.targets, f.targets, values)
}

// conformalForecast lays the errors on held-out rows around each prediction, to either side.
type conformalForecast struct {
	values *mat.Dense
	errors []score.Errors // by target
}

func (f conformalForecast) Deviation() *mat.Dense {
	return f.byTarget(0, score.Errors.Deviation)
}

func (f conformalForecast) Quantile(p float64) *mat.Dense {
	return f.byTarget(1, func(e score.Errors) float64 { return math.Copysign(e.Reach(math.Abs(2*p-1)), p-0.5) })
}

// byTarget returns the values times a factor, plus a number for each target.
func (f conformalForecast) byTarget(factor float64, number func(score.Errors) float64) *mat.Dense {
	numbers := make([]float64, len(f.errors))
	for j, e := range f.errors {
		numbers[j] = number(e)
	}
	var m mat.Dense
	m.Apply(func(_, j int, value float64) float64 { return factor*value + numbers[j] }, f.values)
	return &m
}

// heldOutErrors returns each target's errors on the validation rows. They are nil if there
// are none, or if the head has no use for them.
func (m *Model) heldOutErrors() ([]score.Errors, error) {
	if !needsErrors(m.Head, m.Schema) || !m.Scored() || slices.Contains(m.record.last().Empty, validationPart) {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.errors == nil {
		p, err := m.storedPredictions(validationPart)
		if err != nil {
			return nil, err
		}
		if len(m.Members) > 0 { // its own predictions are by weights that those rows chose
			heldOut, err := m.tensors(heldOutName)
			if err != nil {
				return nil, err
			}
			if heldOut.Rows != len(p.Rows) {
				return nil, fmt.Errorf("%w: %s does not fit its rows", safetensors.ErrDamaged, heldOutName)
			}
			p.Values = Dense(heldOut)
		}
		m.errors = score.ErrorsOf(p.Values.RawMatrix().Data, p.Y.RawMatrix().Data, len(m.Schema.Targets))
	}
	return m.errors, nil
}

// errorsOf is heldOutErrors for a stage that has just been trained.
func errorsOf(head train.Head, outputs []float32, set *data.Set, rows []int32) []score.Errors {
	if !needsErrors(head, set.Schema) || len(rows) == 0 {
		return nil
	}
	width := len(set.Targets)
	return score.ErrorsOf(train.EachRow(head, outputs, width, head.Predict), set.TargetsOf(rows), width)
}

// needsErrors reports whether a head is a regression's that has no distribution of its own.
func needsErrors(head train.Head, schema data.Schema) bool {
	_, own := distributionOf(head)
	return len(schema.Targets) > 0 && !own
}

// scoreWith is a head's Score on rows that have chosen nothing. If the head has no distribution, the
// log-likelihood and the coverage are those of the errors on the validation rows, or NaN if those are nil.
func scoreWith(errs []score.Errors, head train.Head, outputs []float32, set *data.Set, rows []int32) score.Score {
	s := head.Score(outputs, set, rows)
	if !needsErrors(head, set.Schema) {
		return s
	}
	s.LogLikelihood, s.Coverage = math.NaN(), math.NaN()
	if errs == nil || len(rows) == 0 {
		return s
	}
	values, truth := train.EachRow(head, outputs, len(errs), head.Predict), set.TargetsOf(rows)
	f := conformalForecast{mat.NewDense(len(rows), len(errs), values), errs}
	low, high := f.Quantile((1-score.Level)/2), f.Quantile((1+score.Level)/2)
	s.Coverage = score.Covered(low.RawMatrix().Data, high.RawMatrix().Data, truth)
	s.LogLikelihood = score.NormalLogLikelihood(values, f.Deviation().RawMatrix().Data, truth, len(errs))
	return s
}
