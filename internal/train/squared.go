package train

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Squared is the head of a regression. Its outputs z are the standardised targets, and a row's loss
// is the mean of (zⱼ − yⱼ)².
type Squared struct{ Scales Scales }

// Outputs implements Head.
func (h Squared) Outputs() int { return len(h.Scales) }

// Targets implements Head.
func (h Squared) Targets(set *data.Set) (compute.Table, error) {
	return h.Scales.table(set, 1), nil
}

// Loss implements Head.
func (Squared) Loss(d compute.Device, _ int) Loss {
	return func(b Batch) {
		loss := b.fused()
		loss.Squared = true
		d.Loss(loss)
	}
}

// Predict implements Head.
func (h Squared) Predict(dst []float64, outputs []float32) {
	for j := range h.Scales {
		dst[j] = h.Scales[j].Mean + h.Scales[j].Deviation*float64(outputs[j])
	}
}

// Score implements Head.
func (h Squared) Score(outputs []float32, set *data.Set, rows []int32) score.Score {
	values := EachRow(h, outputs, len(h.Scales), h.Predict)
	s := h.Scales.score(values, set, rows)
	if set.Weights != nil {
		losses := make([]float64, len(rows))
		for i, y := range set.TargetsOf(rows) {
			e := (values[i] - y) / h.Scales[i%len(h.Scales)].Deviation
			losses[i/len(h.Scales)] += e * e / float64(len(h.Scales))
		}
		s.Loss = meanLoss(losses, set, rows)
	}
	return s
}

// Baseline implements Head. It is the score of the training rows' means.
func (h Squared) Baseline(set *data.Set, rows []int32) score.Score {
	s := h.Score(slices.Repeat(h.Scales.means(set), len(rows)), set, rows)
	normal := Normal(h).Baseline(set, rows)
	s.LogLikelihood, s.Coverage = normal.LogLikelihood, normal.Coverage
	return s
}

// TrialLoss implements Head.
func (h Squared) TrialLoss(outputs []float32, set *data.Set) float64 {
	return h.Score(outputs, set, set.Validation).Loss
}

// UntrainedLoss implements Head. It is that of the standardised targets' mean.
func (Squared) UntrainedLoss(*data.Set) float64 { return 1 }
