package score

import "math"

// Regress scores values against the truth, both a row an example and a column a target.
//
// The loss is the mean squared error with each target divided by its deviation. R² is the mean of the
// targets' own, and the log-likelihood is that of normal errors whose deviation is each target's RMSE.
func Regress(values, truth, deviations []float64) Score {
	width, n := len(deviations), float64(len(truth))
	rows := n / float64(width)
	means := make([]float64, width)
	for i, y := range truth {
		means[i%width] += y / rows
	}

	s := Score{Coverage: math.NaN()}
	unexplained, total := make([]float64, width), make([]float64, width)
	varies := make([]bool, width)
	for i, y := range truth {
		j := i % width
		e := values[i] - y
		scaled := e / deviations[j]
		s.Loss += scaled * scaled
		s.RMSE += e * e
		s.MAE += math.Abs(e)
		unexplained[j] += e * e
		total[j] += (y - means[j]) * (y - means[j])
		varies[j] = varies[j] || y != truth[j]
	}
	s.Loss, s.RMSE, s.MAE = s.Loss/n, math.Sqrt(s.RMSE/n), s.MAE/n

	for j := range width {
		if !varies[j] {
			s.R2 = math.NaN() // there is nothing to explain
		}
		s.R2 += (1 - unexplained[j]/total[j]) / float64(width)
		least := LeastDeviation * deviations[j]
		variance := max(unexplained[j]/rows, least*least)
		s.LogLikelihood -= (math.Log(2*math.Pi*variance) + unexplained[j]/rows/variance) / 2
	}
	return s
}

// LeastDeviation is the share of a target's deviation under which errors are taken for rounding.
const LeastDeviation = 1e-6

// NormalLogLikelihood returns the mean, over rows of so many targets, of log N(truth | mean, deviation²).
func NormalLogLikelihood(means, deviations, truth []float64, targets int) float64 {
	var sum float64
	for i, y := range truth {
		z := (y - means[i]) / deviations[i]
		sum -= z*z/2 + math.Log(deviations[i]*math.Sqrt(2*math.Pi))
	}
	return sum / float64(len(truth)/targets)
}

// Covered returns the share of the true values that lie between their low and high.
func Covered(low, high, truth []float64) float64 {
	var within float64
	for i, y := range truth {
		if low[i] <= y && y <= high[i] {
			within++
		}
	}
	return within / float64(len(truth))
}

// Probit returns the quantile of the standard normal distribution at p.
func Probit(p float64) float64 { return -math.Sqrt2 * math.Erfcinv(2*p) }
