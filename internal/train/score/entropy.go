package score

import "math"

// CrossEntropy is the mean loss of logits, a row an example, each times its class's weight. Like
// Sharpness it doubts each label a little, so that a few right answers do not reward any confidence.
func CrossEntropy(logits []float32, labels []int32, classWeights []float64) (loss float64) {
	e, doubt := make([]float64, len(classWeights)), 1/float64(len(labels)+2)
	for i, label := range labels {
		z := logits[i*len(e):][:len(e)]
		expected := (1 - doubt) * float64(z[label])
		for _, logit := range z {
			expected += doubt / float64(len(z)) * float64(logit)
		}
		best, others := exponentials(e, z)
		loss += classWeights[label] * (float64(z[best]) - expected + math.Log1p(others))
	}
	return loss / float64(len(labels))
}
