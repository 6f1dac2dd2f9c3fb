// Package summary sums up a benchmark's measurements.
package summary

import "slices"

// Median returns the middle value, or the mean of the two middle ones.
func Median(values []float64) float64 {
	s := slices.Sorted(slices.Values(values))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}
