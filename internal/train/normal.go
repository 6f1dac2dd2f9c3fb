package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Normal is the head that gives each target a normal distribution (Nix and Weigend, 1994). Its outputs are
// the standardised means z, and then the logarithms s of the deviations. A row's loss is the mean over its targets of
//
//	−log N(y | z, σ²) = log σ + ½((y − z)/σ)² + ½·log 2π,   σ = exp(s) + 10⁻⁶.
type Normal struct{ Scales Scales }

func (h Normal) objective() objective {
	return objective{
		text:    fmt.Sprintf("d := exp(s) + %g; e := (y - z)/d; log(d) + e*e/2 + log(2*pi)/2", score.LeastDeviation),
		outputs: []string{"z", "s"}, width: len(h.Scales),
	}
}

// Outputs implements Head.
func (h Normal) Outputs() int { return 2 * len(h.Scales) }

// Targets implements Head.
func (h Normal) Targets(set *data.Set) (compute.Table, error) { return h.Scales.table(set, 1), nil }

// Loss implements Head. A target's gradient is multiplied by its σ, which leaves a row's best μ and σ as they are.
// Without that, rows that are hard at first get a large σ and are never learned. It is Seitzer et al.'s (2022) β = ½.
func (h Normal) Loss(d compute.Device, batch int) Loss {
	width := len(h.Scales)
	loss, deviations := h.objective().loss(d, batch, false), d.Alloc(batch, width)
	return func(b Batch) {
		loss(b)
		if !b.Grad.Present() {
			return
		}
		sigma := deviations.Top(b.Grad.Rows)
		d.Activate(sigma, compute.Matrix{}, b.Outputs.Columns(width, 2*width), compute.Exp)
		for _, grad := range [...]compute.Matrix{b.Grad.Columns(0, width), b.Grad.Columns(width, 2*width)} {
			d.Multiply(grad, grad, sigma)
		}
	}
}

// Predict implements Head.
func (h Normal) Predict(dst []float64, outputs []float32) { Squared(h).Predict(dst, outputs) }

// Deviation implements Distribution.
func (h Normal) Deviation(dst []float64, outputs []float32) {
	for j, s := range outputs[len(h.Scales):] {
		dst[j] = h.Scales[j].Deviation * (math.Exp(float64(s)) + score.LeastDeviation)
	}
}

// Quantile implements Distribution.
func (h Normal) Quantile(dst []float64, outputs []float32, p float64) {
	h.Deviation(dst, outputs)
	deviations := score.Probit(p)
	for j, e := range h.Scales {
		dst[j] = e.Mean + e.Deviation*float64(outputs[j]) + deviations*dst[j]
	}
}

// Score implements Head.
func (h Normal) Score(outputs []float32, set *data.Set, rows []int32) score.Score {
	width := len(h.Scales)
	means, deviations := EachRow(h, outputs, width, h.Predict), EachRow(h, outputs, width, h.Deviation)
	s := h.Scales.score(means, set, rows)
	targets := func(rows []int32) []float64 { return h.Scales.standardised(set, rows, 1) }
	s.Loss = meanLoss(h.objective().losses(outputs, rows, targets), set, rows)
	s.LogLikelihood = score.NormalLogLikelihood(means, deviations, set.TargetsOf(rows), width)
	s.Coverage = coverage(h, outputs, set, rows)
	return s
}

// Baseline implements Head. It is the score of the training rows' means and deviations.
func (h Normal) Baseline(set *data.Set, rows []int32) score.Score {
	outputs := h.Scales.means(set)
	for j, own := range data.TargetScales(set) {
		outputs = append(outputs, float32(math.Log(own.Deviation/h.Scales[j].Deviation)))
	}
	return h.Score(slices.Repeat(outputs, len(rows)), set, rows)
}

// standardNormalLoss is that of N(0, 1) on its own draws: ½·log 2πe.
var standardNormalLoss = math.Log(2*math.Pi*math.E) / 2

// TrialLoss implements Head. It is the squared error that would have the same loss if the noise did not vary.
func (h Normal) TrialLoss(outputs []float32, set *data.Set) float64 {
	const most = 100 // so that a poor loss is not taken for a diverged one
	return math.Exp(2 * min(h.Score(outputs, set, set.Validation).Loss-standardNormalLoss, most))
}

// UntrainedLoss implements Head.
func (Normal) UntrainedLoss(*data.Set) float64 { return standardNormalLoss }
