package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Quantiles is the head of quantile regression (Koenker and Bassett, 1978). Its outputs z are the standardised
// targets' quantiles at the first level, then at the second, and so on. A row's loss is the mean of the pinball losses
//
//	max(τ·(y − z), (τ − 1)·(y − z)).
//
// A target's outputs are sorted before they are used, so they never cross. That can only lower the loss.
type Quantiles struct {
	Scales Scales
	Levels []float64 // τ, ascending
}

func (h Quantiles) objective() objective {
	var levels []float64
	for _, level := range h.Levels {
		levels = append(levels, slices.Repeat([]float64{level}, len(h.Scales))...)
	}
	return objective{
		text:    "max(tau*(y - z), (tau - 1)*(y - z))",
		outputs: []string{"z"}, width: h.Outputs(), constants: map[string][]float64{"tau": levels},
	}
}

// Outputs implements Head.
func (h Quantiles) Outputs() int { return len(h.Levels) * len(h.Scales) }

// Targets implements Head.
func (h Quantiles) Targets(set *data.Set) (compute.Table, error) {
	return h.Scales.table(set, len(h.Levels)), nil
}

// Loss implements Head.
func (h Quantiles) Loss(d compute.Device, batch int) Loss { return h.objective().loss(d, batch, false) }

// sorted returns one target's quantiles, from a row of outputs.
func (h Quantiles) sorted(outputs []float32, target int) []float32 {
	quantiles := make([]float32, len(h.Levels))
	for i := range quantiles {
		quantiles[i] = outputs[i*len(h.Scales)+target]
	}
	slices.Sort(quantiles)
	return quantiles
}

// Predict implements Head. It gives the median, or the nearest level's quantile if all lie to one side of that.
func (h Quantiles) Predict(dst []float64, outputs []float32) { h.Quantile(dst, outputs, h.centre()) }

func (h Quantiles) centre() float64 { return min(max(0.5, h.Levels[0]), h.Levels[len(h.Levels)-1]) }

// CentreWeights returns the share that each of the sorted quantiles has in what Predict gives.
func (h Quantiles) CentreWeights() []float64 {
	weights := make([]float64, len(h.Levels))
	below, above, share := h.between(h.centre())
	weights[below] += 1 - share
	weights[above] += share
	return weights
}

// between returns the levels that the quantile of p is taken from, and its share of the way from one to the other.
func (h Quantiles) between(p float64) (below, above int, share float64) {
	last := len(h.Levels) - 1
	above, exact := slices.BinarySearch(h.Levels, p)
	below = above - 1
	switch {
	case exact:
		below = above
	case above == 0 || above > last:
		below, above = 0, last
	}
	if below != above {
		from, to := score.Probit(h.Levels[below]), score.Probit(h.Levels[above])
		share = (score.Probit(p) - from) / (to - from)
	}
	return below, above, share
}

// Quantile implements Distribution. Between two levels it is linear in the normal
// distribution's own quantile. Beyond them all it follows the line through the outermost two.
func (h Quantiles) Quantile(dst []float64, outputs []float32, p float64) {
	below, above, share := h.between(p)
	for j, e := range h.Scales {
		q := h.sorted(outputs, j)
		low, high := float64(q[below]), float64(q[above])
		dst[j] = e.Mean + e.Deviation*(low+share*(high-low))
	}
}

// Deviation implements Distribution. It is that of the normal distribution that has the outermost two quantiles.
func (h Quantiles) Deviation(dst []float64, outputs []float32) {
	last := len(h.Levels) - 1
	span := score.Probit(h.Levels[last]) - score.Probit(h.Levels[0])
	for j, e := range h.Scales {
		q := h.sorted(outputs, j)
		dst[j] = e.Deviation * float64(q[last]-q[0]) / span
	}
}

// Score implements Head. Quantiles have no density, and so no log-likelihood.
func (h Quantiles) Score(outputs []float32, set *data.Set, rows []int32) score.Score {
	s := h.Scales.score(EachRow(h, outputs, len(h.Scales), h.Predict), set, rows)
	s.Loss = h.loss(outputs, set, rows)
	if len(h.Levels) > 1 {
		s.LogLikelihood, s.Coverage = math.NaN(), coverage(h, outputs, set, rows)
	}
	return s
}

func (h Quantiles) loss(outputs []float32, set *data.Set, rows []int32) float64 {
	outputs = slices.Clone(outputs)
	for row := range slices.Chunk(outputs, h.Outputs()) {
		for j := range h.Scales {
			for i, q := range h.sorted(row, j) {
				row[i*len(h.Scales)+j] = q
			}
		}
	}
	targets := func(rows []int32) []float64 { return h.Scales.standardised(set, rows, len(h.Levels)) }
	return meanLoss(h.objective().losses(outputs, rows, targets), set, rows)
}

// Baseline implements Head. It is the score of the training rows' quantiles.
func (h Quantiles) Baseline(set *data.Set, rows []int32) score.Score {
	outputs := make([]float32, h.Outputs())
	all, column := h.Scales.standardised(set, set.Train, 1), make([]float64, len(set.Train))
	for j := range h.Scales {
		for i := range column {
			column[i] = all[i*len(h.Scales)+j]
		}
		slices.Sort(column)
		for i, level := range h.Levels {
			outputs[i*len(h.Scales)+j] = float32(stat.Quantile(level, stat.Empirical, column, nil))
		}
	}
	return h.Score(slices.Repeat(outputs, len(rows)), set, rows)
}

// TrialLoss implements Head. Its square grows with the errors as a squared error does.
func (h Quantiles) TrialLoss(outputs []float32, set *data.Set) float64 {
	return math.Pow(h.loss(outputs, set, set.Validation), 2)
}

// UntrainedLoss implements Head.
func (Quantiles) UntrainedLoss(*data.Set) float64 { return 1 }
