package data

import (
	"math"
	"slices"
)

// sampleSize bounds the cost of a column's quantiles, which need only be rough.
const sampleSize = 2000

// sample is some values in ascending order.
type sample []float64

// sampleOf takes up to sampleSize of the values.
func sampleOf(values []float64) (s sample) {
	for _, i := range spreadOver(len(values), sampleSize) {
		s = append(s, values[i])
	}
	slices.Sort(s)
	return s
}

// spreadOver returns the numbers from 0 to n−1, or so many of them if there are more.
// Its steps then follow the golden ratio, so that they fall in with no period in the data.
func spreadOver(n, most int) []int {
	places := make([]int, min(n, most))
	for i := range places {
		places[i] = i
		if n > most {
			_, fraction := math.Modf(float64(float64(i) * math.Phi))
			places[i] = int(fraction * float64(n))
		}
	}
	return places
}

// at returns a quantile. It rounds its place down, so that of two or more values it is never the greatest.
func (s sample) at(p float64) float64 {
	if len(s) == 0 {
		return 0
	}
	return s[int(p*float64(len(s)-1))]
}
