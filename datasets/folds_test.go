package datasets_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

func TestFoldsRotateOnePart(t *testing.T) {
	const folds = 7
	for _, test := range []float64{0, 0.1} {
		times, fixed := make([]int, 2201), []int(nil)
		for fold := 1; fold <= folds; fold++ {
			split := datasets.Split{Source: datasets.Titanic, Test: test, Seed: 4, Folds: folds, Fold: fold}
			d, err := datasets.Load(t.Context(), split)
			if err != nil {
				t.Fatal(err)
			}
			all := slices.Concat(d.Train.Rows, d.Validation.Rows, d.Test.Rows)
			slices.Sort(all)
			if len(all) != 2201 || len(slices.Compact(all)) != 2201 {
				t.Fatalf("%v does not put each row in one part", split)
			}
			rotating, survivors := d.Test, 711
			if test != 0 {
				if fold > 1 && !slices.Equal(fixed, d.Test.Rows) {
					t.Errorf("%v has other test rows than the fold before", split)
				}
				rotating, survivors, fixed = d.Validation, 711-sum(d.Test.Labels), d.Test.Rows
			}
			if got := sum(rotating.Labels); !(math.Abs(float64(got)-float64(survivors)/folds) < 1) {
				t.Errorf("%v has %d of %d survivors", split, got, survivors)
			}
			for _, row := range rotating.Rows {
				times[row]++
			}
			spec, _ := sources.SpecOf(split)
			if train, _, _, _ := spec.Sizes(2201, 0); train != len(d.Train.Rows) {
				t.Errorf("%v has %d training rows, but its sizes say %d", split, len(d.Train.Rows), train)
			}
			if back, err := sources.FromSpec(spec); err != nil || !reflect.DeepEqual(back, split) {
				t.Errorf("%v comes back from its spec as %v, %v", split, back, err)
			}
		}
		for _, row := range fixed {
			times[row]++
		}
		if slices.Min(times) != 1 || slices.Max(times) != 1 {
			t.Errorf("with Test %v, rows are in %d to %d folds", test, slices.Min(times), slices.Max(times))
		}
	}
}

func sum(labels []int) (n int) {
	for _, label := range labels {
		n += label
	}
	return n
}

func TestBadFolds(t *testing.T) {
	for want, split := range map[string]datasets.Split{
		"Folds is 1":           {Folds: 1},
		"Folds is 0":           {Fold: 2},
		"numbered 1 to 5":      {Folds: 5, Fold: 6},
		"only 2201 rows":       {Folds: 2202},
		"Split.Validation out": {Folds: 5, Test: 0.2, Validation: 0.3},
	} {
		split.Source = datasets.Titanic
		if _, err := datasets.Load(t.Context(), split); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %q", split, err, want)
		}
	}
}
