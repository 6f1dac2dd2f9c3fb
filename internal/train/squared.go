package train

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Scales has the mean and deviation of each of a regression's targets. A net learns them standardised.
type Scales []data.Encoding

// Squared is the head of a regression. Its outputs z are the standardised targets, and a row's loss
// is the mean of (zⱼ − yⱼ)².
type Squared struct{ Scales Scales }

// Outputs implements Head.
func (h Squared) Outputs() int { return len(h.Scales) }

// Targets implements Head.
func (h Squared) Targets(set *data.Set) (compute.Table, error) {
	t := compute.Table{Rows: len(set.Train), Cols: len(h.Scales)}
	t.Values = make([]float32, t.Rows*t.Cols)
	for i, y := range set.TargetsOf(set.Train) {
		e := &h.Scales[i%t.Cols]
		t.Values[i] = float32((y - e.Mean) / e.Deviation)
	}
	return t, nil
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
func (h Squared) Score(outputs []float32, set *data.Set, rows []int32) (s score.Score) {
	deviations := make([]float64, len(h.Scales))
	for j, e := range h.Scales {
		deviations[j] = e.Deviation
	}
	s.Loss, s.RMSE = score.Regress(PredictAll(h, outputs, len(h.Scales)), set.TargetsOf(rows), deviations)
	return s
}

// Baseline implements Head. It is the score of the training rows' means.
func (h Squared) Baseline(set *data.Set, rows []int32) score.Score {
	var means []float32
	for j, own := range data.TargetScales(set) {
		means = append(means, float32((own.Mean-h.Scales[j].Mean)/h.Scales[j].Deviation))
	}
	return h.Score(slices.Repeat(means, len(rows)), set, rows)
}

// TrialLoss implements Head.
func (h Squared) TrialLoss(outputs []float32, set *data.Set) float64 {
	return h.Score(outputs, set, set.Validation).Loss
}

// UntrainedLoss implements Head. It is that of the standardised targets' mean.
func (Squared) UntrainedLoss(*data.Set) float64 { return 1 }
