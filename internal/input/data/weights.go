package data

import (
	"errors"
	"math"
	"slices"
)

// IsWeight reports whether a row may have the weight w.
func IsWeight(w float64) bool { return w >= 0 && w <= math.MaxFloat32 }

// WeightsOf returns the weights of some rows, or nil if the set has none.
func (s *Set) WeightsOf(rows []int32) []float64 {
	if s.Weights == nil {
		return nil
	}
	weights := make([]float64, len(rows))
	for i, row := range rows {
		weights[i] = s.Weights[row]
	}
	return weights
}

// checkWeights refuses a split set whose training rows all count for nothing.
func (s *Set) checkWeights() error {
	counts := func(row int32) bool { return s.Weights[row] > 0 }
	if s.Weights == nil || slices.ContainsFunc(s.Train, counts) {
		return nil
	}
	return errors.New("every training row has the weight 0, so there is nothing to learn from; " +
		"give more rows a weight above 0")
}
