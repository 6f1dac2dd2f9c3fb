package score

import "math"

// CrossEntropy is the mean loss of logits, a row an example, each times its weight. Like
// Sharpness it doubts each label a little, so that a few right answers do not reward any confidence.
func CrossEntropy(logits []float32, labels []int32, weights []float64) (loss float64) {
	e, doubt := make([]float64, len(logits)/len(labels)), 1/float64(len(labels)+2)
	for i, label := range labels {
		z := logits[i*len(e):][:len(e)]
		expected := (1 - doubt) * float64(z[label])
		for _, logit := range z {
			expected += doubt / float64(len(z)) * float64(logit)
		}
		best, others := exponentials(e, z)
		loss += weights[i] * (float64(z[best]) - expected + math.Log1p(others))
	}
	return loss / float64(len(labels))
}

// CrossEntropies returns the loss of each row of logits.
func CrossEntropies(logits []float32, labels []int32, classes int) []float64 {
	losses, e := make([]float64, len(labels)), make([]float64, classes)
	for i, label := range labels {
		z := logits[i*classes:][:classes]
		best, others := exponentials(e, z)
		losses[i] = float64(z[best]) - float64(z[label]) + math.Log1p(others)
	}
	return losses
}
