package hybridnet

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model"
)

// Deviation returns the standard deviation of a new observation, for each target and each row of x.
// Under a head that has no distribution it is the same for every row: the RMSE of the validation rows.
func (m *Model) Deviation(x mat.Matrix) (*mat.Dense, error) { return deviation(m.forecast(x)) }

// Interval returns bounds that hold a new observation with the given probability, such as 0.95, for each target
// and each row of x. They come from the head's distribution, if it has one.
//
// Otherwise they lie as far to either side of the prediction as that share of the validation rows' errors
// reach. That is split conformal prediction, which holds on average over rows like those, but not for each row.
func (m *Model) Interval(x mat.Matrix, level float64) (low, high *mat.Dense, err error) {
	f, err := m.forecast(x)
	return interval(f, level, err)
}

// Quantile returns the values that a new observation stays under with probability p. An [Model.Interval] is two of them.
func (m *Model) Quantile(x mat.Matrix, p float64) (*mat.Dense, error) {
	f, err := m.forecast(x)
	return quantile(f, p, err)
}

// Deviation is [Model.Deviation] for the rows that were predicted.
func (p *Predictions) Deviation() (*mat.Dense, error) { return deviation(p.forecast()) }

// Interval is [Model.Interval] for the rows that were predicted.
func (p *Predictions) Interval(level float64) (low, high *mat.Dense, err error) {
	f, err := p.forecast()
	return interval(f, level, err)
}

// Quantile is [Model.Quantile] for the rows that were predicted.
func (p *Predictions) Quantile(probability float64) (*mat.Dense, error) {
	f, err := p.forecast()
	return quantile(f, probability, err)
}

func (m *Model) forecast(x mat.Matrix) (model.Forecast, error) {
	outputs, err := m.Features(Output, x)
	if err != nil {
		return nil, err
	}
	return prefixed(m.core.Forecast(linalg.Narrow(outputs)))
}

func (p *Predictions) forecast() (model.Forecast, error) {
	if p == nil || p.model == nil {
		return nil, errors.New("hybridnet: only the Predictions that a model has returned know their uncertainty")
	}
	return prefixed(p.model.ForecastOf(p.core))
}

// prefixed puts the package's name before an error.
func prefixed[T any](v T, err error) (T, error) {
	if err != nil {
		err = fmt.Errorf("hybridnet: %w", err)
	}
	return v, err
}

func deviation(f model.Forecast, err error) (*mat.Dense, error) {
	if err != nil {
		return nil, err
	}
	return f.Deviation(), nil
}

func quantile(f model.Forecast, p float64, err error) (*mat.Dense, error) {
	if err != nil {
		return nil, err
	}
	if err := checkProbability("the quantile's probability", p); err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return f.Quantile(p), nil
}

func interval(f model.Forecast, level float64, err error) (low, high *mat.Dense, _ error) {
	if err != nil {
		return nil, nil, err
	}
	if err := checkProbability("the interval's level", level); err != nil {
		return nil, nil, fmt.Errorf("hybridnet: %w", err)
	}
	return f.Quantile((1 - level) / 2), f.Quantile((1 + level) / 2), nil
}

func checkProbability(what string, p float64) error {
	const least = 1e-12
	if p >= least && p <= 1-least {
		return nil
	}
	return fmt.Errorf("%s is %v; give a number between 0 and 1, such as 0.95", what, p)
}
