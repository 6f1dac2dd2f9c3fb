package score

import "math"

// Regress scores values against the truth, both a row an example and a column a
// target. The loss is the mean squared error with each target divided by its
// deviation; the root mean squared error is in the targets' own units.
func Regress(values, truth, deviations []float64) (loss, rmse float64) {
	for i, y := range truth {
		e := values[i] - y
		scaled := e / deviations[i%len(deviations)]
		loss, rmse = loss+scaled*scaled, rmse+e*e
	}
	n := float64(len(truth))
	return loss / n, math.Sqrt(rmse / n)
}
