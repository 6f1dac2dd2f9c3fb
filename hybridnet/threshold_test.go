package hybridnet_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// accuraciesAbove counts a part's answers at a threshold.
func accuraciesAbove(m *hn.Model, p *hn.Predictions, threshold float64) (plain, balanced float64) {
	positive := slices.Index(m.Classes, m.Positive)
	var right, all [2]float64
	for i, label := range p.Labels {
		answer := 1 - positive
		if p.Values.At(i, positive) > threshold {
			answer = positive
		}
		all[label]++
		if answer == label {
			right[label]++
		}
	}
	return (right[0] + right[1]) / (all[0] + all[1]), right[0]/all[0]/2 + right[1]/all[1]/2
}

func TestAThresholdIsChosenOnValidationRowsAndKept(t *testing.T) {
	for _, r := range []hn.Run{
		{Data: datasets.Titanic, Net: hn.Net{}, Trainer: hn.Adam{Rate: 0.05}, Epochs: 5},
		{Data: datasets.Titanic, Head: hn.KernelRidge{}},
	} {
		plain := fit(t, r)
		before := plain.Test
		m := reloaded(t, must(plain.WithThreshold(0))(t))
		validation, test, err := m.Predictions()
		check(t, err)
		var best float64
		for threshold := 0.001; threshold < 1; threshold += 0.001 {
			_, balanced := accuraciesAbove(m, validation, threshold)
			best = max(best, balanced)
		}
		wantNear(t, "the validation rows' balanced accuracy", m.Validation.BalancedAccuracy, best, 1e-12)

		m = reloaded(t, must(m.WithThreshold(0.15))(t))
		accuracy, balanced := accuraciesAbove(m, test, 0.15)
		for _, s := range []hn.Score{m.Test, must(m.Evaluate(t.Context(), datasets.Titanic))(t).Score} {
			wantNear(t, "the accuracy", s.Accuracy, accuracy, 1e-12)
			wantNear(t, "the balanced accuracy", s.BalancedAccuracy, balanced, 1e-12)
			wantNear(t, "the AUC", s.AUC, before.AUC, 1e-6)
		}
		if m.Threshold != 0.15 || accuracy == before.Accuracy || plain.Threshold != 0.5 || plain.Test.Accuracy != before.Accuracy {
			t.Errorf("the thresholds are %v and %v, with the accuracies %v and %v", m.Threshold, plain.Threshold, accuracy, plain.Test.Accuracy)
		}
		for _, absurd := range []float64{-0.1, 1, math.NaN()} {
			_, err := m.WithThreshold(absurd)
			wantError(t, err, "between 0 and 1")
		}
	}
	_, err := fit(t, tiny()).WithThreshold(0.3)
	wantError(t, err, "two classes")
}

func ExampleModel_WithThreshold() {
	m, err := hn.Fit(context.Background(), hn.Run{Data: datasets.Titanic, Net: hn.Net{}})
	if err != nil {
		panic(err)
	}
	wary, err := m.WithThreshold(0.15) // finds more of the survivors, with more false alarms
	fmt.Println(wary.Positive, wary.Threshold, wary.Test.Accuracy < m.Test.Accuracy, err)
	// Output: yes 0.15 true <nil>
}
