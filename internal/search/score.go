package search

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// ValidationScore is a model's score on the validation rows at its kept epoch, or NaN if it has none.
func ValidationScore(m *hybridnet.Model, metric hybridnet.Metric) float64 {
	kept, ok := describe.Kept(m)
	if !ok {
		return math.NaN()
	}
	return scoreOf(m, kept.Validation, metric)
}

// TestScore is a model's score on the test rows, or NaN if it has none.
func TestScore(m *hybridnet.Model, metric hybridnet.Metric) float64 {
	return scoreOf(m, m.Test, metric)
}

// scoreOf is NaN, where a Score has 0, for a metric of the other task.
func scoreOf(m *hybridnet.Model, s hybridnet.Score, metric hybridnet.Metric) float64 {
	if !slices.Contains(describe.Reported(m), metric) {
		return math.NaN()
	}
	return s.Of(metric)
}
