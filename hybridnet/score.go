package hybridnet

import (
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

// Of returns one of the scores, or NaN if m names none.
func (s Score) Of(m Metric) float64 { return score.Score(s).Of(score.Metric(m)) }
