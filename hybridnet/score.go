package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Score is how well a model does on some rows. What was not measured, or what the rows
// do not define (an AUC with one class), is NaN. So are a classifier's last four fields.
// A classifier's RMSE is 0, as are a regression's Accuracy and the means over the classes.
type Score struct {
	// Loss is the head's, without the L2 penalty: by default the cross-entropy, or the mean
	// squared error of standardised targets. It is the only score that heeds the weights of rows.
	Loss     float64
	Accuracy float64
	RMSE     float64 // in the targets' own units, over all of them

	// These are means over the classes, each against the rest. With two classes,
	// AUC and AveragePrecision are those of [Model.Positive].
	BalancedAccuracy float64 // the mean recall
	AUC              float64 // the area under the ROC curve
	AveragePrecision float64

	MAE float64 // the mean absolute error, in the targets' own units
	R2  float64 // the share of the rows' variance that is explained, as a mean over the targets

	// LogLikelihood is a row's mean log density, in the targets' own units, under a normal distribution
	// of [Model.Deviation]. Coverage is the share of the targets that lie in their 95% [Model.Interval].
	// Intervals that the validation rows' errors set have a Coverage only on other rows.
	LogLikelihood float64
	Coverage      float64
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
	MAE              Metric = "MAE"
	R2               Metric = "R²"
	LogLikelihood    Metric = "log-likelihood"
	Coverage         Metric = "coverage" // the nearer to 0.95, the better
)

// Of returns one of the scores, or NaN if m names none.
func (s Score) Of(m Metric) float64 { return score.Score(s).Of(score.Metric(m)) }
