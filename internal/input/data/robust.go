package data

import (
	"math"
	"slices"
)

// The robust scaling measures a column by its reach: the distance from the median within which lie
// nine tenths of the values that differ from it. Unlike the interquartile range, that is not 0
// for a column that is mostly zeros. A normal distribution's is 1.64 deviations.
const (
	linearReaches = 3 // the scaling is linear for so many reaches on each side of the median
	longestReach  = 3 // after scaling, so that a rare value is not blown up
)

// A column is nearly constant if few of its values differ from the median, or none by much.
// It then shows nothing of what happens far from them.
const (
	fewValues   = 0.02  // as a share of them all
	narrowRange = 0.001 // as a share of the median
	knownRanges = 10    // how far, in lengths of the training values' range
)

// Range is the numbers from Low to High, both included.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func (r Range) has(x float64) bool { return x >= r.Low && x <= r.High }

func (r Range) clamp(x float64) float64 { return min(max(x, r.Low), r.High) }

func (r *Range) reversed() bool { return r != nil && r.Low > r.High }

func (r Range) widened(by float64) *Range { return &Range{r.Low - by, r.High + by} }

// learnRobust sets an encoding that no few values can sway. The values, which it changes, span a range.
// A column without outliers or a long tail is simply standardised.
func (e *Encoding) learnRobust(values []float64, span Range) {
	e.findLongTail(values)
	for i, x := range values {
		values[i] = e.reshape(x)
	}
	median := sampleOf(values).at(0.5)
	distances := distancesFrom(median, values)
	reach := reachOf(sampleOf(distances))

	e.Linear = Range{median, median}.widened(linearReaches * reach)
	for i, x := range values {
		values[i] = e.Linear.clamp(x)
	}
	mean, deviation := moments(values)
	e.Mean, e.Deviation = mean, max(deviation, reach/longestReach, leastDeviation)

	length := span.High - span.Low
	if float64(len(distances)) <= fewValues*float64(len(values)) || length <= narrowRange*math.Abs(span.Low) {
		e.Known = span.widened(knownRanges * length)
	}
}

// bends reports whether e is a robust encoding that is not linear over some values.
func (e *Encoding) bends(values []float64) bool {
	beyond := func(x float64) bool { return !e.Linear.has(x) }
	return e.Linear != nil && (e.Log || slices.ContainsFunc(values, beyond))
}

// leastDeviation keeps a deviation from underflowing to 0.
const leastDeviation = 1e-150

// findLongTail gives e a logarithm if the values' distances from 0, or from one of their ends, spread over
// orders of magnitude.
func (e *Encoding) findLongTail(values []float64) {
	all := sampleOf(values)
	for _, origin := range []float64{0, all.at(0.005), all.at(0.995)} {
		distances := distancesFrom(origin, values)
		// The ninth decile is 3.3 times the median for an exponential distribution, and 3.6 times for a
		// standard log-normal one. Those stay linear, with a margin for chance in a small sample.
		long := 4.5 * (1 + 3/math.Sqrt(float64(len(distances))))
		if origin != 0 || all.at(0.05) < 0 && all.at(0.95) > 0 {
			long *= 2 // any but a size or an amount needs more: Cauchy's distribution, at 6.3, stays linear
		}
		d := sampleOf(distances)
		if d.at(0.9) > long*d.at(0.5) && d.at(0.75) > 3*d.at(0.25) {
			e.Log, e.Origin, e.Knee = true, origin, max(d.at(0.05), leastDeviation)
			return
		}
	}
}

// reachOf returns a column's reach, from its values' distances from the median.
func reachOf(distances sample) float64 {
	if distances.at(0.9) > 30*distances.at(0.75) { // over a tenth are wild, as when some rows are in other units
		return 2 * distances.at(0.75)
	}
	return distances.at(0.9)
}

// drawIn returns what d deviations beyond the linear range count as. It starts with the slope 1 and
// keeps the order, but takes a million to 2.7, so that a wild row has little leverage on a fit.
func drawIn(d float64) float64 { return signedLog(signedLog(d)) }

// distancesFrom returns how far from centre those values are that differ from it.
func distancesFrom(centre float64, values []float64) []float64 {
	distances := make([]float64, 0, len(values))
	for _, x := range values {
		if x != centre {
			distances = append(distances, math.Abs(x-centre))
		}
	}
	return distances
}
