package train

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// formula is a head that predicts as another does, and whose loss is a formula in the outputs z and the targets y.
type formula struct {
	Head
	objective objective
	// targets returns y for some rows, and constant the outputs of a model that ignores its inputs.
	targets  func(set *data.Set, rows []int32) []float64
	constant func(set *data.Set) []float32
}

// NewFormula returns the head of a regression whose loss is a formula in the standardised z and y,
// or in Z and Y, which are in the targets' own units. The formula must have passed CheckFormula.
func NewFormula(text string, scales Scales) Head { return regressionBy(text, scales) }

func regressionBy(text string, scales Scales) formula {
	var means []float64
	for _, e := range scales {
		means = append(means, e.Mean)
	}
	return formula{
		Head: Squared{scales},
		objective: objective{
			text: text, outputs: []string{"z"}, width: len(scales),
			constants:   map[string][]float64{"targetMean": means, "targetDeviation": scales.deviations()},
			definitions: map[string]string{"Z": "targetMean + targetDeviation*z", "Y": "targetMean + targetDeviation*y"},
		},
		targets:  func(set *data.Set, rows []int32) []float64 { return scales.standardised(set, rows, 1) },
		constant: scales.means,
	}
}

// CheckFormula reports a mistake in the loss of a regression, or else of a classifier.
func CheckFormula(text string, regression bool) error {
	o := classObjective(text, 0)
	if regression {
		o = regressionBy(text, nil).objective
	}
	_, err := o.parse()
	return err
}

// Targets implements Head. It refuses a loss that is not finite before any training.
func (h formula) Targets(set *data.Set) (compute.Table, error) {
	losses := h.losses(make([]float32, len(set.Train)*h.Outputs()), set, set.Train)
	if at := slices.IndexFunc(losses, func(loss float64) bool { return !nn.Finite(loss) }); at >= 0 {
		return compute.Table{}, fmt.Errorf("the loss %.80q is %v for row %d at z = 0, where training starts; "+
			"it must be finite for every z, so keep what log, sqrt, pow and division take within their domains",
			h.objective.text, losses[at], set.Train[at])
	}
	return h.Head.Targets(set)
}

// Loss implements Head.
func (h formula) Loss(d compute.Device, batch int) Loss { return h.objective.loss(d, batch, false) }

func (h formula) losses(outputs []float32, set *data.Set, rows []int32) []float64 {
	return h.objective.losses(outputs, rows, func(rows []int32) []float64 { return h.targets(set, rows) })
}

func (h formula) meanLoss(outputs []float32, set *data.Set, rows []int32) float64 {
	return meanLoss(h.losses(outputs, set, rows), set, rows)
}

// Score implements Head.
func (h formula) Score(outputs []float32, set *data.Set, rows []int32) score.Score {
	s := h.Head.Score(outputs, set, rows)
	s.Loss = h.meanLoss(outputs, set, rows)
	return s
}

// Baseline implements Head.
func (h formula) Baseline(set *data.Set, rows []int32) score.Score {
	s := h.Head.Baseline(set, rows)
	s.Loss = h.meanLoss(slices.Repeat(h.constant(set), len(rows)), set, rows)
	return s
}

// TrialLoss implements Head.
func (h formula) TrialLoss(outputs []float32, set *data.Set) float64 {
	return positive(h.meanLoss(outputs, set, set.Validation))
}

// positive leaves a positive loss almost as it is, and maps a negative one to a tiny one, in the same order.
func positive(loss float64) float64 {
	const tiny = 1e-12
	root := math.Hypot(loss, tiny)
	if loss >= 0 {
		return (root + loss) / 2
	}
	return tiny * tiny / (2 * (root - loss))
}

// UntrainedLoss implements Head.
func (h formula) UntrainedLoss(set *data.Set) float64 {
	return max(1, math.Abs(h.meanLoss(make([]float32, len(set.Train)*h.Outputs()), set, set.Train)))
}

// classFormula is a formula for classes, whose z are the logits and y the labels, one-hot.
type classFormula struct {
	formula
	softmax Softmax // with the classes' weights
}

// NewClassFormula returns the head of a classifier whose loss is a formula, which must have passed CheckFormula.
// In it, p is the softmax of z, and logp its logarithm.
func NewClassFormula(text string, softmax Softmax) Head {
	oneHot := func(set *data.Set, rows []int32) []float64 {
		y := make([]float64, len(rows)*softmax.Classes)
		for i, row := range rows {
			y[i*softmax.Classes+int(set.Labels[row])] = 1
		}
		return y
	}
	return classFormula{
		formula: formula{
			Head:      Softmax{Classes: softmax.Classes, Smoothing: softmax.Smoothing},
			objective: classObjective(text, softmax.Classes), targets: oneHot, constant: softmax.prior,
		},
		softmax: softmax,
	}
}

func classObjective(text string, classes int) objective {
	// A soft maximum is taken off the logits, so that they can lie hundreds apart before an exponential overflows.
	const below = "(z - mean(z) - 4*log(mean(exp((z - mean(z))/4))))"
	const logp = below + " - log(sum(exp" + below + "))"
	return objective{
		text: text, outputs: []string{"z"}, width: classes,
		definitions: map[string]string{"logp": logp, "p": "exp(logp)"},
	}
}

// Targets implements Head.
func (h classFormula) Targets(set *data.Set) (compute.Table, error) {
	if _, err := h.softmax.weights(set); err != nil {
		return compute.Table{}, err
	}
	return h.formula.Targets(set)
}

// Loss implements Head.
func (h classFormula) Loss(d compute.Device, batch int) Loss { return h.objective.loss(d, batch, true) }

// TrialLoss implements Head. Unlike a Score, it has the classes' weights.
func (h classFormula) TrialLoss(outputs []float32, set *data.Set) float64 {
	rows := set.Validation
	return positive(floats.Dot(h.losses(outputs, set, rows), h.softmax.rowWeights(set, rows)) / float64(len(rows)))
}

func (h classFormula) classWeights(set *data.Set) []float64 {
	weights, _ := h.softmax.weights(set) // Targets has checked them
	return weights
}
