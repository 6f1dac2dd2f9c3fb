package gp

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Expansions returns new copies of the mean, one for each group of outputs, and the link of a classifier.
func (p *Process) Expansions() (all []kernel.Expansion, link score.Link) {
	for _, part := range p.parts {
		all = append(all, part.expansion())
	}
	return all, p.link
}

func (p *part) expansion() kernel.Expansion {
	e := kernel.Expansion{Centres: p.points, Coefficients: p.coefficients.Clone(), Offset: slices.Clone(p.means)}
	for i := range e.Coefficients.Rows {
		floats.Mul(e.Coefficients.Row(i), p.scales)
	}
	switch c := p.covariance.(type) {
	case general:
		e.Kernel, e.Weights = c.kernel, p.weights
	case radial:
		e.Kernel = kernel.Kernel{Family: kernel.RBF{}, Gamma: 0.5}
		if c.shape != compute.Gaussian {
			e.Kernel = kernel.Kernel{Family: kernel.Matern{Nu: float64(c.shape-compute.Matern12) + 0.5}, Gamma: 1}
		}
		lengths := c.lengthsAt(p.weights)
		e.Centres = inLengths(p.points, make([]float64, len(lengths)), lengths)
		for _, length := range lengths {
			e.Scales = append(e.Scales, 1/length)
		}
	default: // a linear kernel, whose one point is the rows' centre
		for j, centre := range p.points.Row(0) {
			floats.AddScaled(e.Offset, -centre, e.Coefficients.Row(j))
		}
	}
	return e
}
