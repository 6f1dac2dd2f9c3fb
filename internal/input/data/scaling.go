package data

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Scaling is what becomes of a table's numbers. Package datasets documents each.
type Scaling string

// The scalings. Robust is the default, but a spec of the first release that names none means Standard.
const (
	Standard Scaling = ""
	Robust   Scaling = "robust"
	MinMax   Scaling = "min-max"
	Log      Scaling = "log"
	Quantile Scaling = "quantile"
	Unscaled Scaling = "unscaled"
)

// roundingNoise is the share of a number's size by which arithmetic alone makes it vary, as in 0.1 + 0.2 and 0.3.
const roundingNoise = 0x1p-50

// learn sets a number's encoding from its training values, which it may change.
func (e *Encoding) learn(values []float64, scaling Scaling) {
	if len(values) == 0 {
		values = []float64{0}
	}
	least, greatest := slices.Min(values), slices.Max(values)
	constant := greatest-least <= roundingNoise*math.Abs(least)
	switch {
	case constant:
		values, e.Known = values[:1], &Range{values[0], values[0]}
	case scaling == Robust:
		e.learnRobust(values, Range{least, greatest})
		return
	case scaling == Quantile:
		e.Quantiles = quantiles(values)
	}
	e.Log = scaling == Log
	for i, x := range values {
		values[i] = e.reshape(x)
	}
	mean, deviation := moments(values)
	switch scaling {
	case Unscaled:
		e.Mean, e.Deviation = 0, 1
	case MinMax:
		e.Mean = slices.Min(values)
		e.Deviation = cmp.Or(slices.Max(values)-e.Mean, 1)
	default:
		e.Mean, e.Deviation = mean, cmp.Or(deviation, 1)
	}
	e.Missing = float32((mean - e.Mean) / e.Deviation)
}

// moments returns the mean and the population standard deviation.
func moments(values []float64) (mean, deviation float64) {
	// Differences from one of the values keep their digits when all are far from 0.
	var shift, squares float64
	for _, x := range values {
		shift += x - values[0]
	}
	mean = values[0] + shift/float64(len(values))
	for _, x := range values {
		d := x - mean
		squares += float64(d * d) // the conversion forbids a fused multiply-add, which only some CPUs have
	}
	return mean, math.Sqrt(squares / float64(len(values)))
}

// reshape is what comes before a number is standardised.
func (e *Encoding) reshape(x float64) float64 {
	switch {
	case e.Log:
		x = signedLog((x - e.Origin) / cmp.Or(e.Knee, 1))
	case len(e.Quantiles) > 0:
		x = rank(e.Quantiles, x)
	}
	return e.round(x)
}

func signedLog(x float64) float64 { return math.Copysign(math.Log1p(math.Abs(x)), x) }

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
