package viz

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Results tabulates the models, a row each: the epoch kept, its validation
// scores, which are the ones to choose by, and its test scores. Below them is
// the baseline of always answering with the training rows' commonest class.
// Epochs and time are those of a model's last stage. The loss is left out if the models' heads have different ones.
func Results(models ...*hybridnet.Model) *Table {
	if err := checkModels("Results", models...); err != nil {
		return &Table{Err: err}
	}
	validation := withoutLoss(union(models, onlyIf(describe.Validated, chosenBy)), models)
	reported := withoutLoss(union(models, onlyIf(describe.Tested, measured)), models)
	t := &Table{Title: titleOf(models)}
	t.Header = slices.Concat([]string{"run", "kept\nepoch"}, headings("validation", validation),
		headings("test", reported), []string{"time"})
	if slices.ContainsFunc(models, func(m *hybridnet.Model) bool { return m.Parent != nil }) {
		t.Header[len(t.Header)-1] = "last stage's\ntime"
	}

	var baselines [][]string
	var data, devices []string
	for i, label := range labelsOf(models) {
		m := models[i]
		if describe.Failed(m) {
			label += " (" + string(m.Stop) + ")"
		}
		epoch, scores := describe.Missing, slices.Repeat([]string{describe.Missing}, len(validation))
		if kept, ok := describe.Kept(m); ok {
			epoch, scores = fmt.Sprintf("%d of %d", m.Best+1, len(m.History)), cells(kept.Validation, validation)
		}
		took := describe.Duration(describe.Time(m))
		switch {
		case describe.Foreign(m):
			epoch, took = describe.Missing, describe.Missing
		case describe.KeptStart(m):
			epoch = "its start"
		case describe.ClosedForm(m.Run):
			epoch = describe.Missing
		}
		t.Rows = append(t.Rows, slices.Concat([]string{label, epoch}, scores, cells(m.Test, reported), []string{took}))

		if name := describe.Data(m.Run); !slices.Contains(data, name) && m.Baseline.Of(describe.Headline(m)) > 0 {
			label := describe.Baseline(m)
			data = append(data, name)
			if t.Title == "" {
				label += ", " + name
			}
			baselines = append(baselines,
				slices.Concat([]string{label, ""}, make([]string, len(validation)), cells(m.Baseline, reported)))
		}
		if !describe.Foreign(m) && !slices.Contains(devices, m.Device) {
			devices = append(devices, m.Device)
		}
	}
	// Sources that differ only in their scaling or seed have one baseline.
	if len(baselines) > 1 && !slices.ContainsFunc(baselines,
		func(row []string) bool { return !slices.Equal(row[1:], baselines[0][1:]) }) {
		baselines = baselines[:1]
		baselines[0][0] = describe.Baseline(models[0])
	}
	t.Rows = append(t.Rows, baselines...)
	t.Notes = append(positiveNotes(models...), mixedDevices(devices)...)
	return t
}

// chosenBy are the validation scores to choose among models by.
func chosenBy(m *hybridnet.Model) []hybridnet.Metric {
	ownDistribution := len(m.Targets) > 0 && !math.IsNaN(m.Validation.LogLikelihood+m.Validation.Coverage)
	if ownDistribution {
		return append(followed(m), hybridnet.LogLikelihood)
	}
	return followed(m)
}

// onlyIf returns a list of metrics that is empty for a model without some part of the data.
func onlyIf(has func(hybridnet.Run) bool, list metricsOf) metricsOf {
	return func(m *hybridnet.Model) []hybridnet.Metric {
		if !has(m.Run) {
			return nil
		}
		return list(m)
	}
}

func headings(part string, metrics []hybridnet.Metric) []string {
	list := make([]string, len(metrics))
	for i, metric := range metrics {
		list[i] = part + "\n" + strings.ReplaceAll(string(metric), " ", "\n")
	}
	return list
}

func cells(s hybridnet.Score, metrics []hybridnet.Metric) []string {
	list := make([]string, len(metrics))
	for i, metric := range metrics {
		list[i] = describe.Score(s.Of(metric))
	}
	return list
}
