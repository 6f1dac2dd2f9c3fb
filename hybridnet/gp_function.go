package hybridnet

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/train"
)

// FunctionDeviation is [Model.Deviation] without the noise: how well a [GP] knows the function itself at each row of x.
func (m *Model) FunctionDeviation(x mat.Matrix) (*mat.Dense, error) {
	p, features, inputs, err := m.posteriorAt(x)
	if err != nil {
		return nil, err
	}
	return prefixed(p.FunctionDeviation(context.Background(), features, inputs))
}

// The most rows that a function is drawn at, since that costs their cube, and the most values of all the functions.
const (
	mostSampledRows   = 5000
	mostSampledValues = 1e8
)

// Samples draws so many functions from a [GP]'s posterior, without the noise. Each is given at the
// rows of x, of which there may be 5,000, as Predict gives their mean. A seed always draws the same ones.
func (m *Model) Samples(x mat.Matrix, count int, seed uint64) ([]*mat.Dense, error) {
	var rows int
	if byValue(x) != nil {
		rows, _ = x.Dims()
	}
	if rows > mostSampledRows {
		return nil, fmt.Errorf("hybridnet: drawing a function at %d rows costs their cube; give at most %d",
			rows, mostSampledRows)
	}
	p, features, inputs, err := m.posteriorAt(x)
	if err != nil {
		return nil, err
	}
	most := mostSampledValues / (max(rows, 100) * m.core.Schema.Outputs())
	if count < 1 || count > most {
		return nil, fmt.Errorf("hybridnet: %d functions are to be drawn at %d rows; give from 1 to %d", count, rows, most)
	}
	return prefixed(p.Samples(context.Background(), features, inputs, count, seed))
}

// posteriorAt returns m's Gaussian process, what that takes for some rows, and what the first layer does.
func (m *Model) posteriorAt(x mat.Matrix) (p *train.Posterior, features, inputs *mat.Dense, err error) {
	if err := m.check(); err != nil {
		return nil, nil, nil, err
	}
	if _, ok := m.core.Head.(train.ProcessOfValues); !ok {
		return nil, nil, nil, errors.New("hybridnet: only a regression whose Head is a GP " +
			"tells the function from the noise; another regression has Deviation and Interval")
	}
	solution, err := prefixed(m.core.OpenSolution())
	if err != nil {
		return nil, nil, nil, err
	}
	site := m.core.Site()
	inputs, err = m.apply(model.Query{Layer: -1}, x, site.Inputs, linalg.Convert)
	if err != nil {
		return nil, nil, nil, err
	}
	features, err = m.apply(model.Query{Layer: len(m.core.Layers) - 2}, x, site.Features, linalg.Convert)
	return solution.(*train.Posterior), features, inputs, err
}
