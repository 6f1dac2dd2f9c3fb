package train

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Softmax is the head of a classifier. Its outputs are logits z, and a row's loss is the cross-entropy
//
//	−Σⱼ tⱼ·log softmax(z)ⱼ.
type Softmax struct {
	Classes int

	// These are as in hybridnet.Run.
	ClassWeights map[string]float64
	Balanced     bool
	Smoothing    float64
}

// Outputs implements Head.
func (h Softmax) Outputs() int { return h.Classes }

// Targets implements Head.
func (h Softmax) Targets(set *data.Set) (compute.Table, error) {
	weights, err := h.weights(set)
	if err != nil {
		return compute.Table{}, err
	}
	return classTargets(Pick(set.Labels, set.Train), weights, h.Smoothing), nil
}

// Loss implements Head.
func (Softmax) Loss(d compute.Device, _ int) Loss {
	return func(b Batch) { d.Loss(b.fused()) }
}

// Predict implements Head.
func (Softmax) Predict(dst []float64, outputs []float32) { score.Softmax(dst, outputs) }

// Score implements Head.
func (h Softmax) Score(outputs []float32, set *data.Set, rows []int32) score.Score {
	labels := Pick(set.Labels, rows)
	s := score.Classify(outputs, labels, h.Classes, set.PositiveClass()).Score()
	if set.Weights != nil {
		s.Loss = meanLoss(score.CrossEntropies(outputs, labels, h.Classes), set, rows)
	}
	return s
}

// Baseline implements Head.
func (h Softmax) Baseline(set *data.Set, rows []int32) score.Score {
	training, labels := Pick(set.Labels, set.Train), Pick(set.Labels, rows)
	s := score.Majority(training, labels, h.Classes, set.PositiveClass()).Score()
	if set.Weights != nil {
		s.Loss = h.Score(slices.Repeat(h.prior(set), len(rows)), set, rows).Loss
	}
	return s
}

// prior returns the logits of the classes' shares of the training rows.
func (h Softmax) prior(set *data.Set) []float32 {
	return score.Prior(Pick(set.Labels, set.Train), h.Classes)
}

// TrialLoss implements Head. Unlike a Score, it has the classes' weights.
func (h Softmax) TrialLoss(outputs []float32, set *data.Set) float64 {
	labels := Pick(set.Labels, set.Validation)
	return score.CrossEntropy(outputs, labels, h.rowWeights(set, set.Validation))
}

// rowWeights returns the product of each row's own weight and its class's.
func (h Softmax) rowWeights(set *data.Set, rows []int32) []float64 {
	byClass, _ := h.weights(set) // Targets has checked them
	weights := ofClasses(byClass, Pick(set.Labels, rows))
	floats.Mul(weights, relativeWeights(set, rows))
	return weights
}

// UntrainedLoss implements Head. It is that of even odds.
func (h Softmax) UntrainedLoss(*data.Set) float64 { return max(1, math.Log(float64(h.Classes))) }

// Sharpness returns the factor that turns some rows' least-squares outputs into their best logits.
func (h Softmax) Sharpness(outputs []float32, set *data.Set, rows []int32) float64 {
	return score.Sharpness(outputs, Pick(set.Labels, rows), h.rowWeights(set, rows))
}

// weights returns the classes' weights, whose mean over the training rows is 1.
func (h Softmax) weights(set *data.Set) ([]float64, error) {
	counts := make([]float64, h.Classes)
	for _, row := range set.Train {
		counts[set.Labels[row]]++
	}
	weights := slices.Repeat([]float64{1}, h.Classes)
	for _, name := range slices.Sorted(maps.Keys(h.ClassWeights)) {
		c := slices.Index(set.Classes, name)
		if c < 0 {
			return nil, fmt.Errorf("Run.ClassWeights names %q, but the classes are %q", name, set.Classes)
		}
		weights[c] = h.ClassWeights[name]
	}
	if h.Balanced {
		for c := range weights {
			weights[c] /= max(counts[c], 1)
		}
	}
	scale := float64(len(set.Train)) / floats.Dot(weights, counts)
	if math.IsInf(scale, 0) {
		return nil, errors.New("Run.ClassWeights gives every training row the weight 0")
	}
	floats.Scale(scale, weights)
	return weights, nil
}

// classTargets returns what a classifier's probabilities should be. A class's weight
// multiplies its rows' targets, which is the same as multiplying their loss.
func classTargets(labels []int32, weights []float64, smoothing float64) compute.Table {
	t := compute.Table{Rows: len(labels), Cols: len(weights)}
	var run compute.Run
	for _, weight := range weights {
		cold := float32(weight * smoothing / float64(t.Cols))
		run.Cold = append(run.Cold, cold)
		run.Hot = append(run.Hot, cold+float32(weight*(1-smoothing)))
	}
	if t.Cols > data.FewLevels {
		t.Runs, t.Values = []compute.Run{run}, make([]float32, t.Rows)
		for i, label := range labels {
			t.Values[i] = float32(label)
		}
		return t
	}
	t.Values = make([]float32, t.Rows*t.Cols)
	for i, label := range labels {
		row := t.Values[i*t.Cols:][:t.Cols]
		for class := range row {
			row[class] = run.Cold[label]
		}
		row[label] = run.Hot[label]
	}
	return t
}
