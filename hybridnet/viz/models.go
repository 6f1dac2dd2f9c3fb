package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

var errNilModel = errors.New("the model is nil; look at the error that Fit or Load returned with it")

// checkModels refuses a nil model rather than skip it: a comparison that
// quietly lacks a run misleads.
func checkModels(caller string, models ...*hybridnet.Model) error {
	switch i := slices.Index(models, nil); {
	case len(models) == 0:
		return fmt.Errorf("viz.%s: no models are given", caller)
	case i >= 0 && len(models) == 1:
		return fmt.Errorf("viz.%s: %w", caller, errNilModel)
	case i >= 0:
		return fmt.Errorf("viz.%s: number %d of %d: %w", caller, i+1, len(models), errNilModel)
	}
	return nil
}

func labelsOf(models []*hybridnet.Model) []string { return describe.ModelLabels(models) }

// titleOf is one model's title, or the data that several have in common.
func titleOf(models []*hybridnet.Model) string {
	if len(models) == 1 {
		return describe.Title(models[0].Run)
	}
	data := describe.Data(models[0].Run)
	if slices.ContainsFunc(models, func(m *hybridnet.Model) bool { return describe.Data(m.Run) != data }) {
		return ""
	}
	return data
}

// A metricsOf lists some of a model's metrics.
type metricsOf func(*hybridnet.Model) []hybridnet.Metric

// union returns the scores that any of the models has in its list, each once.
func union(models []*hybridnet.Model, list metricsOf) (all []hybridnet.Metric) {
	for _, m := range models {
		for _, metric := range list(m) {
			if !slices.Contains(all, metric) {
				all = append(all, metric)
			}
		}
	}
	return all
}

// followed are the scores to follow m's training by.
func followed(m *hybridnet.Model) []hybridnet.Metric {
	return []hybridnet.Metric{hybridnet.Loss, describe.Headline(m), describe.Watched(m)}
}

// measured are the scores that tables give for m, without those of a distribution that it has nowhere.
func measured(m *hybridnet.Model) []hybridnet.Metric {
	return slices.DeleteFunc(describe.Reported(m), func(metric hybridnet.Metric) bool {
		optional := metric == hybridnet.LogLikelihood || metric == hybridnet.Coverage
		kept, _ := describe.Kept(m)
		unmeasured := func(s hybridnet.Score) bool { return math.IsNaN(s.Of(metric)) }
		return optional && unmeasured(m.Test) && unmeasured(m.Validation) && unmeasured(kept.Train)
	})
}

// withoutLoss leaves the loss out of a list if the models mean different things by it.
func withoutLoss(metrics []hybridnet.Metric, models []*hybridnet.Model) []hybridnet.Metric {
	mixed := describe.MixedLosses(models)
	return slices.DeleteFunc(metrics, func(m hybridnet.Metric) bool { return mixed && m == hybridnet.Loss })
}

// capital starts a word with a capital, unless it starts with a symbol such as γ.
func capital(s string) string {
	if s == "" || s[0] >= utf8.RuneSelf {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// className sets a class that is called by a number apart from other numbers.
func className(class string) string {
	if _, err := strconv.Atoi(class); err == nil {
		return "class " + class
	}
	return class
}
