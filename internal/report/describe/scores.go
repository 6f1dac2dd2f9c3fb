package describe

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// regression goes by the scores as well as the targets, which the model of a
// fit under way does not have yet.
func regression(m *hybridnet.Model) bool {
	watch := score.Metric(m.Run.Watch)
	hasRMSE := func(e hybridnet.Epoch) bool { return e.Train.RMSE > 0 || e.Validation.RMSE > 0 }
	return len(m.Targets) > 0 || watch.Applies(true) && !watch.Applies(false) || slices.ContainsFunc(m.History, hasRMSE)
}

// Headline is the score that goes beside m's loss.
func Headline(m *hybridnet.Model) hybridnet.Metric {
	if regression(m) {
		return hybridnet.RMSE
	}
	if m.Run.Balanced || len(m.Run.ClassWeights) > 0 {
		return hybridnet.BalancedAccuracy // the weights give up plain accuracy on purpose
	}
	return hybridnet.Accuracy
}

// Reported are the scores that tables give for m.
func Reported(m *hybridnet.Model) []hybridnet.Metric {
	if regression(m) {
		return []hybridnet.Metric{
			hybridnet.Loss, hybridnet.RMSE, hybridnet.MAE, hybridnet.R2, hybridnet.LogLikelihood, hybridnet.Coverage,
		}
	}
	return []hybridnet.Metric{
		hybridnet.Loss, hybridnet.Accuracy, hybridnet.BalancedAccuracy, hybridnet.AUC, hybridnet.AveragePrecision,
	}
}

// Watched is the score that picks m's kept epoch.
func Watched(m *hybridnet.Model) hybridnet.Metric {
	if m.Run.Watch == "" {
		return Headline(m)
	}
	return m.Run.Watch
}

// Baseline names what m.Baseline is the score of.
func Baseline(m *hybridnet.Model) string {
	if regression(m) {
		return "mean baseline"
	}
	return "majority baseline"
}

// Merit turns a score into one of which more is better. That of a coverage is no multiple of it.
func Merit(objective hybridnet.Metric, x float64) float64 { return score.Merit(objective, x) }

// Signed reports whether a metric can be negative.
func Signed(metric hybridnet.Metric) bool {
	return metric == hybridnet.Loss || metric == hybridnet.R2 || metric == hybridnet.LogLikelihood
}

// Compare is positive if a is the better score and negative if b is. NaN is the worst.
func Compare(objective hybridnet.Metric, a, b float64) int {
	return cmp.Compare(Merit(objective, a), Merit(objective, b))
}

// Advice reports whether one of a model's Notes is about its own score, and not its data, device or store.
func Advice(note string) bool { return strings.HasPrefix(note, "The validation") }

// KeptLast reports whether m has its last epoch because it had too few validation rows to choose one.
func KeptLast(m *hybridnet.Model) bool {
	says := func(note string) bool { return strings.HasPrefix(note, "The last epoch was kept") }
	return !Validated(m.Run) || slices.ContainsFunc(m.Notes, says)
}

// Answer returns the number of the class that m gives a row of these probabilities.
func Answer(m *hybridnet.Model, chances []float64) int {
	positive := slices.Index(m.Classes, m.Positive)
	switch {
	case !HasThreshold(m):
		return floats.MaxIdx(chances)
	case chances[positive] > m.Threshold:
		return positive
	}
	return 1 - positive
}

// HasThreshold reports whether m's answer may be the less likely of its two classes.
func HasThreshold(m *hybridnet.Model) bool {
	return m.Threshold != 0 && m.Threshold != model.UsualThreshold
}

// Foreign reports whether m is only the predictions of another tool.
func Foreign(m *hybridnet.Model) bool { return m.Device == model.ForeignDevice }
