package datasets_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

func weightOf(row int) float64 { return float64(row%7) + 0.1 }

// survey has two inputs, a target, and last the given weights.
func survey(t *testing.T, rows int, weight func(row int) any) datasets.File {
	values := noise(1, rows, 3)
	f := table(t, "a,b,y,w", rows, func(i int) string { return fmt.Sprint(values[i], ",", weight(i)) })
	f.Weight = "w"
	return f
}

func usualWeight(row int) any { return weightOf(row) }

func open(t *testing.T, s datasets.Source) (data.Spec, *data.Set) {
	t.Helper()
	spec, err := sources.SpecOf(s)
	if err != nil {
		t.Fatal(err)
	}
	set, err := sources.Open(t.Context(), spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	return spec, set
}

func checkWeights(t *testing.T, parts ...datasets.Part) {
	t.Helper()
	for _, p := range parts {
		var want []float64
		for _, row := range p.Rows {
			want = append(want, weightOf(row))
		}
		if len(want) == 0 || !slices.Equal(p.Weights, want) {
			t.Errorf("the rows %v have the weights %v", p.Rows, p.Weights)
		}
	}
}

func TestWeightsFollowTheirRows(t *testing.T) {
	m := counting(50)
	for row := range 50 {
		m.Weights = append(m.Weights, weightOf(row))
	}
	f := survey(t, 300, usualWeight)
	byNumber := f
	byNumber.Weight = "4"
	for _, s := range []datasets.Source{
		m, f, byNumber, datasets.Split{Source: f, Folds: 3, Fold: 2}, datasets.Split{Source: m, PerClass: 4},
	} {
		d := load(t, s)
		checkWeights(t, d.Train, d.Validation, d.Test)
	}
	d := load(t, f)
	if len(d.Columns) != 2 || !slices.Equal(d.Targets, []string{"y"}) || d.Decisions[3].Kind != "weight" {
		t.Errorf("the columns became %+v", d.Decisions)
	}
	if d := load(t, counting(50)); d.Train.Weights != nil {
		t.Errorf("a source without weights has %v", d.Train.Weights)
	}
}

func TestWeightsChangeTheDigestAndNoPart(t *testing.T) {
	values := noise(1, 300, 3)
	plain := table(t, "a,b,y", 300, func(i int) string { return values[i] })
	plainSpec, plainSet := open(t, plain)
	digests := map[string]bool{plainSpec.Digest: true}
	// The second weights make groups, as an identifier does.
	for _, weight := range []func(int) any{usualWeight, func(row int) any { return row / 3 }} {
		f := survey(t, 300, weight)
		spec, set := open(t, f)
		digests[spec.Digest] = true
		if !maps.Equal(partsOf(load(t, f)), partsOf(load(t, plain))) {
			t.Error("the weights moved rows to other parts")
		}
		if !slices.Equal(set.Fingerprints().Hashes, plainSet.Fingerprints().Hashes) {
			t.Error("the weights changed the fingerprints")
		}
	}
	if len(digests) != 3 {
		t.Errorf("three sources have %d digests", len(digests))
	}
}

func TestWeightsAreNoIdentifier(t *testing.T) {
	f := subjects(t, "w", func(subject int) string { return fmt.Sprint(subject + 1) }, 6, 0.95)
	if _, set := open(t, f); len(set.Identifiers) != 1 {
		t.Fatalf("the column is %d identifiers where it is no weight", len(set.Identifiers))
	}
	f.Weight = "w"
	if _, set := open(t, f); len(set.Identifiers) != 0 {
		t.Error("the weights tie rows together")
	}
}

func TestBadWeights(t *testing.T) {
	for cell, want := range map[string]string{
		"-2":    `line 12: the weight "w" (File.Weight) is -2`,
		"-999":  `line 12: the weight "w" (File.Weight) is -999`,
		"":      `line 12: the weight "w" (File.Weight) is missing`,
		"NA":    `line 12: the weight "w" (File.Weight) is missing`,
		"inf":   "line 12",
		"heavy": "line 12",
	} {
		wantRefusal(t, survey(t, 40, func(row int) any {
			if row == 10 {
				return cell
			}
			return 1
		}), want)
	}
	wantRefusal(t, survey(t, 40, func(int) any { return 0 }), "is 0 in every row")

	f := survey(t, 40, usualWeight)
	wantRefusal(t, datasets.File{Path: f.Path, Weight: "mass"}, `File.Weight names "mass"`)
	wantRefusal(t, datasets.File{Path: f.Path, Weight: "y", Target: "y"}, "so File.Weight cannot name it")
	wantRefusal(t, datasets.File{Path: f.Path, Weight: "w", Ignore: []string{"w"}}, "both File.Weight and Ignore")

	m := counting(40)
	m.Weights = make([]float64, 39)
	wantRefusal(t, m, "39 Weights for the 40 rows")
	m.Weights = make([]float64, 40)
	wantRefusal(t, m, "are all 0")
	for _, w := range []float64{-1, math.NaN(), math.Inf(1)} {
		m.Weights[3] = w
		wantRefusal(t, m, fmt.Sprintf("Matrix.Weights has %v in row 3", w))
	}
	m.Weights[3] = 0
	m.Weights[load(t, counting(40)).Test.Rows[0]] = 1
	wantRefusal(t, m, "every training row has the weight 0")
}

func TestRowWithoutTargetNeedsNoWeight(t *testing.T) {
	values := noise(1, 40, 2)
	f := table(t, "a,y,w", 41, func(i int) string {
		if i == 40 {
			return "0.5,,"
		}
		return fmt.Sprint(values[i], ",", weightOf(i))
	})
	f.Weight = "w"
	checkWeights(t, load(t, f).Train)
}

func TestWeightsOfATestFile(t *testing.T) {
	values := noise(2, 10, 3)
	f := survey(t, 42, usualWeight)
	f.Weight = "4"
	pooled := func() datasets.Source { return datasets.Split{Source: f, Test: datasets.None} }

	f.TestPath = table(t, "w,a,b,y", 10, func(i int) string { return fmt.Sprint(weightOf(42+i), ",", values[i]) }).Path
	d := load(t, pooled())
	checkWeights(t, load(t, f).Test, d.Train, d.Validation)

	f.TestPath = table(t, "a,b,y", 10, func(i int) string { return values[i] }).Path
	d = load(t, f)
	checkWeights(t, d.Train)
	if len(d.Test.Rows) != 10 || !math.IsNaN(d.Test.Weights[0]) {
		t.Errorf("the test rows have the weights %v", d.Test.Weights)
	}
	wantRefusal(t, pooled(), "not all of them have a weight")
}

func TestWeightsBesidePixels(t *testing.T) {
	images := func(from, n int) string {
		return table(t, "p,q,w,class", n, func(i int) string {
			return fmt.Sprintf("%d,%d,%v,c%d", from+i, 2*(from+i), weightOf(from+i), i%2)
		}).Path
	}
	d := load(t, datasets.File{Path: images(0, 40), TestPath: images(40, 10), Weight: "w", Height: 1, Width: 2})
	checkWeights(t, d.Train, d.Test)
	if d.Image != (datasets.Shape{Height: 1, Width: 2, Channels: 1}) || d.Test.X.At(0, 1) != 80 {
		t.Errorf("the images are %v, and the first tested on ends with %v", d.Image, d.Test.X.At(0, 1))
	}
}
