package hybridnet

import (
	"math"

	"github.com/hybridnet-go/lab/internal/train/score"
)

// Score is how well a model does on some rows. What was not measured, or what
// the rows do not define (an AUC with one class), is NaN. The other task's fields are 0:
// a classifier has no RMSE, and a regression has only Loss and RMSE.
type Score struct {
	Loss     float64 // without the L2 penalty: the cross-entropy, or the mean squared error of standardised targets
	Accuracy float64
	RMSE     float64 // in the targets' own units, over all of them

	// These are means over the classes, each against the rest. With two classes,
	// AUC and AveragePrecision are those of [Model.Positive].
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
	RMSE             Metric = "RMSE"
)

func (s *Score) fields() map[Metric]*float64 {
	return map[Metric]*float64{
		Loss: &s.Loss, Accuracy: &s.Accuracy, RMSE: &s.RMSE,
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
func (m Metric) gain(a, b Score) float64 { return score.Merit(m, a.Of(m)-b.Of(m)) }

func unmeasured() (s Score) {
	for _, x := range s.fields() {
		*x = math.NaN()
	}
	return s
}

func classifierScore(c score.Classes) Score {
	return Score{
		Loss: c.Loss, Accuracy: c.Accuracy, BalancedAccuracy: c.BalancedAccuracy, AUC: c.AUC,
		AveragePrecision: c.AveragePrecision,
	}
}
