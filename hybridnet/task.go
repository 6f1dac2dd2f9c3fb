package hybridnet

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// task is what the output layer's values mean. For a regression it has each
// target's mean and deviation, since the net learns them standardised. For a
// classifier it is empty, and the values are logits.
type task []data.Encoding

func (t task) regression() bool { return len(t) > 0 }

// convert turns one row of outputs into probabilities, or into the targets' units.
func (t task) convert(dst []float64, outputs []float32) {
	if !t.regression() {
		score.Softmax(dst, outputs)
	}
	for j, e := range t {
		dst[j] = e.Mean + e.Deviation*float64(outputs[j])
	}
}

// convertAll is convert for many rows of the given width.
func (t task) convertAll(outputs []float32, width int) []float64 {
	values := make([]float64, len(outputs))
	for at := 0; at < len(outputs); at += width {
		t.convert(values[at:][:width], outputs[at:][:width])
	}
	return values
}

// measure scores the outputs for some rows of a set.
func (t task) measure(outputs []float32, set *data.Set, rows []int32) (s Score) {
	if !t.regression() {
		return classifierScore(score.Classify(outputs, pick(set.Labels, rows), len(set.Classes), set.PositiveClass()))
	}
	deviations := make([]float64, len(t))
	for j, e := range t {
		deviations[j] = e.Deviation
	}
	s.Loss, s.RMSE = score.Regress(t.convertAll(outputs, len(t)), set.TargetsOf(rows), deviations)
	return s
}

// baseline scores, on some rows of a set, a model that ignores its inputs.
func (t task) baseline(set *data.Set, rows []int32) Score {
	if !t.regression() {
		return classifierScore(score.Majority(pick(set.Labels, set.Train), pick(set.Labels, rows), len(set.Classes),
			set.PositiveClass()))
	}
	var means []float32
	for j, own := range data.TargetScales(set) {
		means = append(means, float32((own.Mean-t[j].Mean)/t[j].Deviation))
	}
	return t.measure(slices.Repeat(means, len(rows)), set, rows)
}

// standardised returns what a regression's outputs should be for each training row.
func (t task) standardised(set *data.Set) []float32 {
	targets := make([]float32, len(set.Train)*len(t))
	for i, y := range set.TargetsOf(set.Train) {
		e := &t[i%len(t)]
		targets[i] = float32((y - e.Mean) / e.Deviation)
	}
	return targets
}

// classWeights returns weights whose mean over the training rows is 1.
func classWeights(set *data.Set, r Run) ([]float64, error) {
	weights, counts := slices.Repeat([]float64{1}, len(set.Classes)), make([]float64, len(set.Classes))
	for _, row := range set.Train {
		counts[set.Labels[row]]++
	}
	for _, name := range slices.Sorted(maps.Keys(r.ClassWeights)) {
		c := slices.Index(set.Classes, name)
		if c < 0 {
			return nil, fmt.Errorf("Run.ClassWeights names %q, but the classes are %q", name, set.Classes)
		}
		weights[c] = r.ClassWeights[name]
	}
	for c := 0; r.Balanced && c < len(weights); c++ {
		weights[c] /= max(counts[c], 1)
	}
	scale := float64(len(set.Train)) / floats.Dot(weights, counts)
	if math.IsInf(scale, 0) {
		return nil, fmt.Errorf("Run.ClassWeights gives every training row the weight 0")
	}
	floats.Scale(scale, weights)
	return weights, nil
}

func pick(values, at []int32) []int32 {
	picked := make([]int32, len(at))
	for i, j := range at {
		picked[i] = values[j]
	}
	return picked
}
