package hybridnet

import (
	"math"

	"github.com/hybridnet-go/lab/internal/data"
	"github.com/hybridnet-go/lab/internal/score"
)

// Score is how well a model does on some rows. What was not measured, or what
// the rows do not define (an AUC with one class), is NaN.
type Score struct {
	Loss     float64 // the mean cross-entropy, without the L2 penalty
	Accuracy float64
	RMSE     float64 // of a regression; 0 for a classifier

	// These are means over the classes, each against the rest. With two classes,
	// AUC and AveragePrecision are those of the second.
	BalancedAccuracy float64 // the mean recall
	AUC              float64 // the area under the ROC curve
	AveragePrecision float64
}

// Metric names one of a Score's fields.
type Metric string

// The metrics.
const (
	Loss             Metric = "loss"
	Accuracy         Metric = "accuracy"
	BalancedAccuracy Metric = "balanced accuracy"
	AUC              Metric = "AUC"
	AveragePrecision Metric = "average precision"
)

func (s *Score) fields() map[Metric]*float64 {
	return map[Metric]*float64{
		Loss: &s.Loss, Accuracy: &s.Accuracy,
		BalancedAccuracy: &s.BalancedAccuracy, AUC: &s.AUC, AveragePrecision: &s.AveragePrecision,
	}
}

// Of returns one of the scores, or NaN if m names none.
func (s Score) Of(m Metric) float64 {
	if x, ok := s.fields()[m]; ok {
		return *x
	}
	return math.NaN()
}

// gain is positive if a is better than b by this metric, and 0 or NaN if neither is.
func (m Metric) gain(a, b Score) float64 {
	if m == Loss {
		return b.Loss - a.Loss
	}
	return a.Of(m) - b.Of(m)
}

func unmeasured() (s Score) {
	for _, x := range s.fields() {
		*x = math.NaN()
	}
	return s
}

func classifierScore(c score.Classes) Score {
	return Score{Loss: c.Loss, Accuracy: c.Accuracy, BalancedAccuracy: c.BalancedAccuracy, AUC: c.AUC, AveragePrecision: c.AveragePrecision}
}

// measure scores the output layer's values for some rows of a set.
func measure(outputs []float32, set *data.Set, rows []int32) Score {
	return classifierScore(score.Classify(outputs, pick(set.Labels, rows), len(set.Classes)))
}

// baseline scores, on some rows of a set, a model that ignores its inputs.
func baseline(set *data.Set, rows []int32) Score {
	return classifierScore(score.Majority(pick(set.Labels, set.Train), pick(set.Labels, rows), len(set.Classes)))
}

func pick(values, at []int32) []int32 {
	picked := make([]int32, len(at))
	for i, j := range at {
		picked[i] = values[j]
	}
	return picked
}
