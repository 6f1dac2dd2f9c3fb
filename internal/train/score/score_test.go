package score

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func check(t *testing.T, name string, got, want Classes, tolerance float64) {
	t.Helper()
	list := func(c Classes) []float64 {
		return []float64{c.Loss, c.Accuracy, c.BalancedAccuracy, c.AUC, c.AveragePrecision}
	}
	for i, x := range list(got) {
		if y := list(want)[i]; !(math.IsNaN(x) && math.IsNaN(y) || math.Abs(x-y) <= tolerance) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
			return
		}
	}
}

func TestAgainstScikitLearn(t *testing.T) {
	text, err := os.ReadFile("testdata/scores.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string]struct {
		Logits []float32
		Labels []int32
		Want   Classes
	}
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for name, c := range cases {
		check(t, name, Classify(c.Logits, c.Labels, len(c.Logits)/len(c.Labels), 1), c.Want, 1e-12)
	}
}

func TestEdges(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		logits []float32
		labels []int32
		want   Classes
	}{
		"no positives":                  {[]float32{0, 0, 0, 0}, []int32{0, 0}, Classes{math.Ln2, 1, 1, nan, nan}},
		"no negatives":                  {[]float32{0, 0, 0, 0}, []int32{1, 1}, Classes{math.Ln2, 0, 0, nan, 1}},
		"probabilities that round to 1": {[]float32{0, 100, 0, 200}, []int32{0, 1}, Classes{50, 0.5, 0.5, 1, 1}},
		"exponentials that overflow":    {[]float32{5000, 0, 0, 5000}, []int32{1, 0}, Classes{5000, 0, 0, 0, 0.5}},
		"a NaN":                         {[]float32{0, 1, 0, float32(nan)}, []int32{1, 0}, Classes{nan, nan, nan, nan, nan}},
	} {
		check(t, name, Classify(c.logits, c.labels, 2, 1), c.want, 1e-12)
	}
}

func TestMajorityUsesTheTrainingShares(t *testing.T) {
	got := Majority([]int32{1, 1, 1, 0}, []int32{0, 0, 0, 1, 1}, 2, 1)
	check(t, "majority", got, Classes{-0.6*math.Log(0.25) - 0.4*math.Log(0.75), 0.4, 0.5, 0.5, 0.4}, 1e-7)
	if loss := Majority([]int32{0, 0}, []int32{1}, 2, 1).Loss; math.IsInf(loss, 0) || math.IsNaN(loss) {
		t.Errorf("an unseen class costs %v", loss)
	}
}

func TestMajorityIsClassifyOfOneRowRepeated(t *testing.T) {
	training := []int32{1, 1, 1, 1, 0, 0, 2}
	row := []float32{math.Ln2, 2 * math.Ln2, 0, -math.Ln2}
	for _, labels := range [][]int32{{0, 1, 2, 3, 1}, {0, 0, 3}, {1, 1}, {2}, {}} {
		want := Classify(slices.Repeat(row, len(labels)), labels, len(row), 1)
		check(t, fmt.Sprint(labels), Majority(training, labels, len(row), 1), want, 1e-12)
	}
}

// Numbering the classes backwards moves each to another band, and changes no score.
func TestClassesInEveryBandAreRankedAlike(t *testing.T) {
	const classes, n = 2*band + 5, 300
	rng := rand.New(rand.NewPCG(1, 2))
	logits, labels, mirrored := make([]float32, n*classes), make([]int32, n), make([]int32, n)
	for i := range logits {
		logits[i] = float32(rng.NormFloat64())
	}
	for i := range labels {
		labels[i] = rng.Int32N(classes)
		logits[i*classes+int(labels[i])] += 2
		mirrored[n-1-i] = classes - 1 - labels[i]
	}
	want := Classify(logits, labels, classes, 1)
	slices.Reverse(logits)
	check(t, "mirrored", Classify(logits, mirrored, classes, 1), want, 1e-12)
	// A normal score that is 2 higher wins with probability Φ(√2).
	if !(math.Abs(want.AUC-(1+math.Erf(1))/2) <= 0.03) {
		t.Errorf("the AUC is %v", want.AUC)
	}
}
