package train

// A net fits its training rows better than new ones, so the intervals that it learns are too narrow.
// This file widens them until they hold on the validation rows, by moving the output layer's biases.

import (
	"context"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A learnedDistribution is a head whose outputs say how wide its intervals are.
type learnedDistribution interface {
	// margins returns what to add to each output, given the outputs and the targets of held-out rows.
	margins(outputs []float32, truth []float64) []float32
}

// addMargins widens the intervals of the net as it is now, if its head has learned any.
func (f *Fit) addMargins(ctx context.Context) error {
	head, learned := f.Head.(learnedDistribution)
	output := f.Net.Stack[len(f.Net.Stack)-1]
	if !learned || !output.Learn || !canChoose(f.Set) {
		return nil
	}
	outputs, err := f.ValidationOutputs(ctx)
	if err != nil {
		return err
	}
	margins := head.margins(outputs, f.Set.TargetsOf(f.Set.Validation))
	bias := output.Tensors()[1].Value
	f.Device.Add(bias, 1, bias, compute.Upload(f.Arena, 1, len(margins), margins))
	f.rewire()
	if outputs, err = f.ValidationOutputs(ctx); err != nil {
		return err
	}
	final := f.Head.Score(outputs, f.Set, f.Set.Validation)
	f.solved.validation = &final
	return nil
}

// margins scales each deviation by split conformal prediction, on the errors over their deviations.
func (h Normal) margins(outputs []float32, truth []float64) []float32 {
	width := len(h.Scales)
	errs := EachRow(h, outputs, width, h.Predict)
	for i, deviation := range EachRow(h, outputs, width, h.Deviation) {
		errs[i] = (errs[i] - truth[i]) / deviation
	}
	margins := make([]float32, h.Outputs())
	for j, e := range score.ErrorsOf(errs, make([]float64, len(errs)), width) {
		if end := score.Probit((1 + score.Level) / 2); clearlyShort(e, end, score.Level) {
			margins[width+j] = float32(math.Log(e.Reach(score.Level) / end))
		}
	}
	return margins
}

// margins moves each quantile away from the median until few enough targets lie beyond it.
// That is conformalised quantile regression (Romano et al., 2019).
func (h Quantiles) margins(outputs []float32, truth []float64) []float32 {
	width, rows := len(h.Scales), len(truth)/len(h.Scales)
	margins, excess := make([]float32, h.Outputs()), make([]float64, rows)
	for i, level := range h.Levels {
		if level == 0.5 {
			continue
		}
		quantiles, outward := EachRow(h, outputs, width, QuantileAt(h, level)), math.Copysign(1, level-0.5)
		share := max(level, 1-level)
		rank := min(rows, int(math.Ceil(float64(rows+1)*share)))
		for j, scale := range h.Scales {
			for row := range excess {
				excess[row] = outward * (truth[row*width+j] - quantiles[row*width+j])
			}
			slices.Sort(excess)
			if clearlyShort(excess, 0, share) {
				margins[i*width+j] = float32(outward * excess[rank-1] / scale.Deviation)
			}
		}
	}
	return margins
}

// clearlyShort reports whether a bound holds fewer of some sorted values than its share, by a one-sided test
// at 5%. One that is nearer to its share than that would gain only the rows' own noise by moving.
func clearlyShort(sorted []float64, bound, share float64) bool {
	held, _ := slices.BinarySearch(sorted, math.Nextafter(bound, math.Inf(1)))
	n := float64(len(sorted))
	return float64(held) < n*share-score.Probit(0.95)*math.Sqrt(n*share*(1-share))
}
