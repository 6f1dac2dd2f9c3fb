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
)

// Fields returns the address of each of s's values.
func (s *Score) Fields() map[Metric]*float64 {
	return map[Metric]*float64{
		Loss: &s.Loss, Accuracy: &s.Accuracy, RMSE: &s.RMSE,
		BalancedAccuracy: &s.BalancedAccuracy, AUC: &s.AUC, AveragePrecision: &s.AveragePrecision,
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
	case RMSE:
		return regression
	case Accuracy, BalancedAccuracy, AUC, AveragePrecision:
		return !regression
	}
	return false
}

// Gain is positive if a is better than b by this metric, and 0 or NaN if neither is.
func (m Metric) Gain(a, b Score) float64 { return Merit(m, a.Of(m)-b.Of(m)) }

// Merit signs a metric's value so that higher is better.
func Merit[Name ~string](metric Name, x float64) float64 {
	if m := Metric(metric); m == Loss || m == RMSE {
		return -x
	}
	return x
}

// Score returns a classifier's scores among the others.
func (c Classes) Score() Score {
	return Score{
		Loss: c.Loss, Accuracy: c.Accuracy,
		BalancedAccuracy: c.BalancedAccuracy, AUC: c.AUC, AveragePrecision: c.AveragePrecision,
	}
}
