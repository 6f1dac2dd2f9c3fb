package data

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Scaling is what becomes of a table's numbers. Package datasets documents each.
type Scaling string

// The scalings.
const (
	Standard Scaling = ""
	MinMax   Scaling = "min-max"
	Log      Scaling = "log"
	Quantile Scaling = "quantile"
	Unscaled Scaling = "unscaled"
)

// learn sets a number's encoding from its training values, which it may change.
func (e *Encoding) learn(values []float32, scaling Scaling) {
	if e.Log = scaling == Log; scaling == Quantile {
		e.Quantiles = quantiles(values)
	}
	for i, x := range values {
		values[i] = e.reshape(x)
	}
	mean, deviation := moments(values)
	switch {
	case scaling == Unscaled:
		e.Mean, e.Deviation = 0, 1
	case scaling == MinMax && len(values) > 0:
		e.Mean = float64(slices.Min(values))
		e.Deviation = cmp.Or(float64(slices.Max(values))-e.Mean, 1)
	default:
		e.Mean, e.Deviation = mean, deviation
	}
	e.Missing = float32((mean - e.Mean) / e.Deviation)
}

// reshape is what comes before a number is standardised.
func (e *Encoding) reshape(x float32) float32 {
	switch {
	case e.Log:
		return signedLog(x)
	case len(e.Quantiles) > 0:
		return rank(e.Quantiles, x)
	}
	return x
}

func signedLog(x float32) float32 {
	return float32(math.Copysign(math.Log1p(math.Abs(float64(x))), float64(x)))
}

// TargetScales returns the mean and deviation of each of a regression's targets, on the training rows.
func TargetScales(s *Set) (scales []Encoding) {
	values := make([]float64, len(s.Train))
	for j, name := range s.Targets {
		for i, row := range s.Train {
			values[i] = s.Y[int(row)*len(s.Targets)+j]
		}
		e := Encoding{Name: name, Mean: values[0], Deviation: 1}
		if slices.Min(values) < slices.Max(values) {
			e.Mean, e.Deviation = stat.PopMeanStdDev(values, nil)
		}
		e.Deviation = cmp.Or(e.Deviation, 1)
		scales = append(scales, e)
	}
	return scales
}
