package train

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// huber is the head of Huber's (1964) robust regression. With e = |z − y|, a row's loss is the mean of
//
//	e² if e ≤ δ, and δ·(2e − δ) beyond.
type huber struct {
	formula
	chosen []float64 // each target's δ in its own units, if the run names none
}

// NewHuber takes δ in the targets' own units. If it is 0, it is a quarter of each target's scale.
func NewHuber(delta float64, scales Scales) Head {
	const share = 0.25
	h := huber{formula: regressionBy("e := abs(z - y); m := min(e, delta); m*(2*e - m)", scales)}
	deltas := slices.Repeat([]float64{share}, len(scales))
	for j, e := range scales {
		if delta == 0 {
			h.chosen = append(h.chosen, share*e.Deviation)
		} else {
			deltas[j] = min(delta/e.Deviation, math.MaxFloat32)
		}
	}
	h.objective.constants["delta"] = deltas
	return h
}

// Chosen implements Chooser.
func (h huber) Chosen() string {
	if h.chosen == nil {
		return ""
	}
	return "Huber's δ " + strings.Trim(fmt.Sprintf("%.3g", h.chosen), "[]")
}

// TrialLoss implements Head. It leaves out what a row costs for lying far from all the others, which would hide what those gain.
func (h huber) TrialLoss(outputs []float32, set *data.Set) float64 {
	const far = 3
	delta := min(slices.Max(h.objective.constants["delta"]), far)
	losses, untrained := h.losses(outputs, set, set.Validation), make([]float32, len(outputs))
	for i, first := range h.losses(untrained, set, set.Validation) {
		losses[i] -= max(0, first-delta*(2*far-delta))
	}
	return positive(meanLoss(losses, set, set.Validation))
}

// RobustScales returns the targets' medians, and the deviations that their quartiles would give if they were normal.
// Outliers move neither. A target whose quartiles meet has its mean and standard deviation.
func RobustScales(set *data.Set) Scales {
	const quartileSpan, leastShare = 1.349, 1e-4
	scales := Scales(data.TargetScales(set))
	column := make([]float64, len(set.Train))
	for j := range scales {
		for i, row := range set.Train {
			column[i] = set.Y[int(row)*len(scales)+j]
		}
		slices.Sort(column)
		at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, column, nil) }
		e, deviation := &scales[j], (at(0.75)-at(0.25))/quartileSpan
		if deviation > 0 {
			e.Mean, e.Deviation = at(0.5), min(max(deviation, leastShare*e.Deviation), e.Deviation)
		}
	}
	return scales
}
