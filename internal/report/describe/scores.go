package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// regression goes by the scores as well as the targets, which the model of a
// fit under way does not have yet.
func regression(m *hybridnet.Model) bool {
	return len(m.Targets) > 0 || m.Run.Watch == hybridnet.RMSE ||
		slices.ContainsFunc(m.History, func(e hybridnet.Epoch) bool { return e.Validation.RMSE > 0 })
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
		return []hybridnet.Metric{hybridnet.Loss, hybridnet.RMSE}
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

// Merit signs a score so that higher is better.
func Merit(objective hybridnet.Metric, x float64) float64 { return score.Merit(objective, x) }

// Compare is positive if a is the better score and negative if b is. NaN is the worst.
func Compare(objective hybridnet.Metric, a, b float64) int {
	return cmp.Compare(Merit(objective, a), Merit(objective, b))
}

// Advice reports whether one of a model's Notes is about its own score, and not its data, device or store.
func Advice(note string) bool { return strings.HasPrefix(note, "The validation") }
