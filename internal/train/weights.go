package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// relativeWeights returns some rows' weights divided by their mean. They are all 1 if the rows
// have none, if some row lacks its own, or if they are all 0.
func relativeWeights(set *data.Set, rows []int32) []float64 {
	weights := set.WeightsOf(rows)
	sum := floats.Sum(weights)
	if !(sum > 0) {
		return slices.Repeat([]float64{1}, len(rows))
	}
	floats.Scale(float64(len(rows))/sum, weights)
	return weights
}

// meanLoss returns the mean of some rows' losses, by their weights.
func meanLoss(losses []float64, set *data.Set, rows []int32) float64 {
	return floats.Dot(losses, relativeWeights(set, rows)) / float64(len(rows))
}

// A classWeigher is a head whose classes' weights are not in its targets, and so must multiply its rows' losses.
type classWeigher interface {
	classWeights(set *data.Set) []float64
}

// trainingWeights returns what multiplies each training row's loss, or nil if they count alike.
func (f *Fit) trainingWeights() []float64 {
	weigher, byClass := f.Head.(classWeigher)
	byClass = byClass && f.Weighted
	if f.Set.Weights == nil && !byClass {
		return nil
	}
	weights := relativeWeights(f.Set, f.Set.Train)
	if byClass {
		floats.Mul(weights, ofClasses(weigher.classWeights(f.Set), Pick(f.Set.Labels, f.Set.Train)))
	}
	return weights
}

// ofClasses returns the weight of each label's class.
func ofClasses(classWeights []float64, labels []int32) []float64 {
	weights := make([]float64, len(labels))
	for i, label := range labels {
		weights[i] = classWeights[label]
	}
	return weights
}
