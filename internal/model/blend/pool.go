// Package blend is the mathematics of an ensemble: how its members' answers are averaged, and with what weights.
package blend

import (
	"math"

	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// An Answer is what a member says of one row.
type Answer struct {
	Head    train.Head
	Values  []float64 // as the head's Predict gives them
	Outputs []float32 // they are needed only if the ensemble's head has a distribution
}

// A Pool turns answers into the outputs of an ensemble's head. Each answer gives
// a term for each output, and the outputs follow from the terms' weighted means.
type Pool interface {
	Terms(dst []float64, a Answer)
	// Outputs takes the means of any number of rows.
	Outputs(dst []float32, means []float64)
}

// PoolFor returns the pool of an ensemble's head. If that has a distribution,
// every member's must have one too. A classifier has no scales.
func PoolFor(head train.Head, scales train.Scales) Pool {
	q, isQuantiles := head.(train.Quantiles)
	_, isNormal := head.(train.Normal)
	switch {
	case len(scales) == 0:
		return probabilities{}
	case isNormal:
		return normals{values(scales)}
	case isQuantiles && len(q.Levels) > 1:
		return quantiles{values(scales), q.Levels}
	}
	return values(scales)
}

// probabilities averages those of the classes. The outputs are their logarithms.
type probabilities struct{}

func (probabilities) Terms(dst []float64, a Answer) {
	for j, p := range a.Values {
		dst[j] = float64(float32(p)) // as a model keeps them, so that a row has one answer
	}
}

func (probabilities) Outputs(dst []float32, means []float64) {
	for j, p := range means {
		dst[j] = float32(math.Log(max(p, math.SmallestNonzeroFloat32)))
	}
}

// values averages a regression's predictions, standardised.
type values train.Scales

func (v values) Terms(dst []float64, a Answer) { v.standardise(dst, a.Values) }

func (v values) standardise(dst, x []float64) {
	for j, e := range v {
		dst[j] = (x[j] - e.Mean) / e.Deviation
	}
}

func (values) Outputs(dst []float32, means []float64) {
	for j, z := range means {
		dst[j] = float32(z)
	}
}

// quantiles averages those of each level.
type quantiles struct {
	values
	levels []float64
}

func (q quantiles) Terms(dst []float64, a Answer) {
	for i, level := range q.levels {
		part := dst[i*len(q.values):][:len(q.values)]
		a.Head.(train.Distribution).Quantile(part, a.Outputs, level)
		q.standardise(part, part)
	}
}

// normals gives the normal distribution that has the mean and the variance of the members' mixture
// (Lakshminarayanan et al., 2017):
//
//	μ = Σ wᵢ·μᵢ,   σ² = Σ wᵢ·(σᵢ² + μᵢ²) − μ².
type normals struct{ values }

func (n normals) Terms(dst []float64, a Answer) {
	means, squares := dst[:len(n.values)], dst[len(n.values):]
	n.standardise(means, a.Values)
	a.Head.(train.Distribution).Deviation(squares, a.Outputs)
	for j, e := range n.values {
		deviation := squares[j] / e.Deviation
		squares[j] = deviation*deviation + means[j]*means[j]
	}
}

func (n normals) Outputs(dst []float32, means []float64) {
	targets := len(n.values)
	for at := 0; at < len(means); at += 2 * targets {
		for j := at; j < at+targets; j++ {
			variance := max(means[j+targets]-means[j]*means[j], score.LeastDeviation*score.LeastDeviation)
			dst[j], dst[j+targets] = float32(means[j]), float32(math.Log(variance)/2)
		}
	}
}
