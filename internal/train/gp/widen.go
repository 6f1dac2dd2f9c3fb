package gp

import (
	"cmp"
	"math"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// widen multiplies a part's variances by the validation rows' mean of the squared error over the variance, if that
// is above 1 by more than its standard error under the process. Lengths, and still more layers, that have been
// fitted to the training rows make those look easier than new ones. Below layers any excess counts.
func (f *fit) widen(p *Process) error {
	if f.Pilot != nil {
		for k, part := range p.parts {
			part.widened = f.Pilot.parts[k].widened
			part.amplitude *= cmp.Or(part.widened, 1)
		}
		return nil
	}
	const enough = 4000
	sums, totals, counts := make([]float64, len(p.parts)), make([]float64, len(p.parts)), make([]float64, len(p.parts))
	err := f.Validation.each(f.d, 0, func(x, y cpu.Dense, first int) (bool, error) {
		predicted, err := p.Predict(f.d, x)
		if err != nil {
			return false, err
		}
		for k, part := range p.parts {
			for i := range x.Rows {
				weight := f.Validation.weight(first + i)
				for j := part.first; j < part.first+part.outputs() && weight > 0; j++ {
					miss := y.Row(i)[j] - predicted.Mean.Row(i)[j]
					sums[k] += weight * miss * miss / (predicted.Variance.Row(i)[j] + predicted.Noise.Row(i)[j])
					totals[k] += weight
					counts[k]++
				}
			}
		}
		return first+x.Rows < enough, nil
	})
	for k, part := range p.parts {
		ratio, chance := sums[k]/totals[k], math.Sqrt(2/counts[k])
		if f.Deep {
			chance = 0
		}
		if counts[k] >= fewestWidening && ratio > 1+chance && finite([]float64{ratio}) {
			part.amplitude, part.widened = part.amplitude*ratio, ratio
		}
	}
	return err
}

// fewestWidening is how many held-out values it takes to widen the variances.
const fewestWidening = 10
