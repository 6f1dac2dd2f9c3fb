package score

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// AccuraciesAt returns the accuracy and the balanced accuracy of answering with the positive one of two
// classes wherever its chance is above a threshold. A row with a negative label does not count.
func AccuraciesAt(threshold float64, chances []float64, labels []int, positive int) (accuracy, balanced float64) {
	var count, right [2]float64
	for i, label := range labels {
		if label < 0 {
			continue
		}
		count[label]++
		if chances[i] > threshold == (label == positive) {
			right[label]++
		}
	}
	accuracy = (right[0] + right[1]) / (count[0] + count[1])
	if count[0] == 0 || count[1] == 0 {
		return accuracy, accuracy
	}
	return accuracy, (right[0]/count[0] + right[1]/count[1]) / 2
}

// BestThreshold returns the one with the highest balanced accuracy, halfway between two rows' chances.
// The rows must have both classes.
func BestThreshold(chances []float64, labels []int, positive int) float64 {
	var count [2]float64
	for _, label := range labels {
		count[label]++
	}
	sorted, order := slices.Clone(chances), make([]int, len(chances))
	floats.Argsort(sorted, order)
	best, most, gain := 0.5, 0.0, 0.0 // the gain is that of answering no for the rows so far
	for i, row := range order[:len(order)-1] {
		if labels[row] == positive {
			gain -= 1 / count[positive]
		} else {
			gain += 1 / count[1-positive]
		}
		if gain > most && sorted[i] < sorted[i+1] {
			best, most = (sorted[i]+sorted[i+1])/2, gain
		}
	}
	return best
}
