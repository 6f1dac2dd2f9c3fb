package score

import "math"

// Score is a hybridnet.Score, which documents its fields.
type Score struct {
	Loss     float64
	Accuracy float64
	RMSE     float64

	BalancedAccuracy float64
	AUC              float64
	AveragePrecision float64

	MAE           float64
	R2            float64
	LogLikelihood float64
	Coverage      float64
}

// Metric names one of a Score's fields, as files and hybridnet.Metric do.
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
	Coverage         Metric = "coverage"
)

// Level is that of the intervals whose Coverage is scored.
const Level = 0.95

// Fields returns the address of each of s's values.
func (s *Score) Fields() map[Metric]*float64 {
	return map[Metric]*float64{
		Loss: &s.Loss, Accuracy: &s.Accuracy, RMSE: &s.RMSE,
		BalancedAccuracy: &s.BalancedAccuracy, AUC: &s.AUC, AveragePrecision: &s.AveragePrecision,
		MAE: &s.MAE, R2: &s.R2, LogLikelihood: &s.LogLikelihood, Coverage: &s.Coverage,
	}
}

// Of returns one of the scores, or NaN if m names none.
func (s Score) Of(m Metric) float64 {
	if x, ok := s.Fields()[m]; ok {
		return *x
	}
	return math.NaN()
}

// Unmeasured returns the score that is NaN throughout.
func Unmeasured() (s Score) {
	for _, x := range s.Fields() {
		*x = math.NaN()
	}
	return s
}

// Applies reports whether a regression, or else a classifier, has this metric.
func (m Metric) Applies(regression bool) bool {
	switch m {
	case Loss:
		return true
	case RMSE, MAE, R2, LogLikelihood, Coverage:
		return regression
	case Accuracy, BalancedAccuracy, AUC, AveragePrecision:
		return !regression
	}
	return false
}

// Gain is positive if a is better than b by this metric, and 0 or NaN if neither is.
func (m Metric) Gain(a, b Score) float64 { return Merit(m, a.Of(m)) - Merit(m, b.Of(m)) }

// Merit turns a metric's value into one of which more is better. The best coverage is the intervals' own level.
func Merit[Name ~string](metric Name, x float64) float64 {
	switch Metric(metric) {
	case Loss, RMSE, MAE:
		return -x
	case Coverage:
		return -math.Abs(x - Level)
	}
	return x
}

// Score returns a classifier's scores among the others.
func (c Classes) Score() Score {
	s := Unmeasured()
	s.Loss, s.Accuracy, s.RMSE = c.Loss, c.Accuracy, 0
	s.BalancedAccuracy, s.AUC, s.AveragePrecision = c.BalancedAccuracy, c.AUC, c.AveragePrecision
	return s
}
