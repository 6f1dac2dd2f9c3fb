package hybridnet

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/train"
)

// Quantiles is the head that predicts each target's quantiles at the given levels, by the pinball
// loss (Koenker and Bassett, 1978). They never cross. The default levels are .025, .1, .25, .5, .75, .9 and .975.
//
// [Model.Quantile] gives them and [Model.Interval] pairs them. Other levels are read off a line
// on normal probability paper: between two neighbours, or through the outermost two.
// [Model.Predict] gives the median, or the nearest level's quantile if all lie to one side of it.
// So Quantiles{0.9} predicts just that quantile; with one level, the intervals come from the validation rows' errors.
//
// A quantile that clearly too many validation rows lie beyond is then moved outwards until it holds.
type Quantiles []float64

func (h Quantiles) resolve(bool) (Head, error) {
	const mostLevels = 1000
	if len(h) == 0 {
		return Quantiles{0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975}, nil
	}
	if len(h) > mostLevels {
		return nil, fmt.Errorf("it has %d levels, and may have %d", len(h), mostLevels)
	}
	for _, level := range h {
		if err := checkProbability("a level", level); err != nil {
			return nil, err
		}
	}
	return Quantiles(slices.Compact(slices.Sorted(slices.Values(h)))), nil
}

func (h Quantiles) build(t task) train.Head { return train.Quantiles{Scales: t.scales, Levels: h} }

func (h Quantiles) traits() headTraits {
	several := len(h) > 1
	return headTraits{valuesOnly: true, outputs: fmt.Sprint("quantiles ", []float64(h)), covers: several, noDensity: several}
}

func (h Quantiles) detach() Head { return slices.Clone(h) }
