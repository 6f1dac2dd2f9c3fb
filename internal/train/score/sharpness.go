package score

import "math"

// Sharpness returns the factor that turns scores near 0 and 1 into the logits of
// least cross-entropy, with a weight a row. As Platt (1999) does, it allows each label a chance of 1 in
// n + 2 of being wrong, so the factor is finite even if every answer is right.
func Sharpness(scores []float32, labels []int32, weights []float64) float64 {
	classes := len(scores) / len(labels)
	doubt := 1 / float64(len(labels)+2)
	p, z := make([]float64, classes), make([]float32, classes)
	// The loss is convex in the factor, so its slope rises and bisection finds the zero.
	lo, hi := 1e-2, 1e3
	for range 30 {
		factor, slope := math.Sqrt(lo*hi), 0.0
		for i, label := range labels {
			row := scores[i*classes:][:classes]
			for c, s := range row {
				z[c] = float32(factor) * s
			}
			Softmax(p, z)
			for c, s := range row {
				slope += weights[i] * (p[c] - doubt/float64(classes)) * float64(s)
			}
			slope -= weights[i] * (1 - doubt) * float64(row[label])
		}
		if slope < 0 {
			lo = factor
		} else {
			hi = factor
		}
	}
	return math.Sqrt(lo * hi)
}
