package score

import "math"

// CrossEntropy is the mean loss of logits, a row an example, each times its class's weight.
func CrossEntropy(logits []float32, labels []int32, classWeights []float64) (loss float64) {
	e := make([]float64, len(classWeights))
	for i, label := range labels {
		z := logits[i*len(e):][:len(e)]
		best, others := exponentials(e, z)
		loss += classWeights[label] * (float64(z[best]) - float64(z[label]) + math.Log1p(others))
	}
	return loss / float64(len(labels))
}
