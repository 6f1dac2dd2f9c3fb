package datasets_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

// visits has 60 patients with 5 rows each, on 100 days that come in no order. A third of the patients are ill.
func visits(t *testing.T) string {
	return write(t, "visits.csv", csvOf("patient,day,part,x,y", 300, func(i int) string {
		part := []string{"Test", "val", "train", "train", "train", "train"}[i%6]
		return fmt.Sprintf("P%d,%d/%d/2024,%s,%d.5,%t", i/5, 1+dayOf(i)%25, 1+dayOf(i)/25, part, i, i/5%3 == 0)
	}))
}

func dayOf(row int) int { return row * 37 % 100 }

func valuesOf(p datasets.Part, of func(row int) int) (values []int) {
	for _, row := range p.Rows {
		values = append(values, of(row))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func TestGroupsStayTogether(t *testing.T) {
	f := datasets.File{Path: visits(t), Ignore: []string{"part"}}
	if d := load(t, f); !noted(d, `share an identifier ("patient") stay in one part`) {
		t.Errorf("without Group, the notes are %q", d.Notes)
	}
	f.Group = "patient"
	patient := func(row int) int { return row / 5 }
	var tested []int
	for fold := range 5 {
		split, rows := datasets.Split{Source: f, Seed: 3}, 30
		if fold > 0 {
			split.Folds, split.Fold, rows = 4, fold, 75
		}
		d := load(t, split)
		test := valuesOf(d.Test, patient)
		if n := len(valuesOf(d.Train, patient)) + len(valuesOf(d.Validation, patient)) + len(test); n != 60 || noted(d, "leakage") {
			t.Errorf("%v has %d patients over its parts, and the notes %q", split, n, d.Notes)
		}
		if len(d.Test.Rows) != rows || 3*sum(d.Test.Labels) != rows {
			t.Errorf("%v tests %d rows, %d of them ill", split, len(d.Test.Rows), sum(d.Test.Labels))
		}
		if fold > 0 {
			tested = append(tested, test...)
		}
	}
	slices.Sort(tested)
	if len(tested) != 60 || len(slices.Compact(tested)) != 60 {
		t.Errorf("the folds test the patients %v", tested)
	}
	if slices.Equal(load(t, f).Test.Rows, load(t, datasets.Split{Source: f, Seed: 1}).Test.Rows) {
		t.Error("the seed draws no other groups")
	}
}

func TestTimeRunsForward(t *testing.T) {
	f := datasets.File{Path: visits(t), Time: "day"}
	for want, split := range map[string]datasets.Split{
		"0-71 72-89 90-99": {},
		"0-19 20-24 25-49": {Folds: 3},
		"0-59 60-74 75-99": {Folds: 3, Fold: 3},
		"0-39 40-59 80-99": {Folds: 3, Fold: 2, Test: 0.2},
	} {
		split.Source = f
		d := load(t, split)
		var spans []any
		for _, p := range []datasets.Part{d.Train, d.Validation, d.Test} {
			days := valuesOf(p, dayOf)
			spans = append(spans, days[0], days[len(days)-1])
		}
		if got := fmt.Sprintf("%d-%d %d-%d %d-%d", spans...); got != want {
			t.Errorf("%v has the days %s, want %s", split, got, want)
		}
	}
	unclear := write(t, "t.csv",
		csvOf("day,x,y", 12, func(i int) string { return fmt.Sprintf("%d/%d/2024,%d,%d", 1+i, 12-i, i, i%2) }))
	wantRefusal(t, datasets.File{Path: unclear, Time: "day"}, "the day or the month first")
}

func TestAColumnNamesTheParts(t *testing.T) {
	f := datasets.File{Path: visits(t), Part: "part"}
	part := func(row int) int { return row % 6 }
	d := load(t, datasets.Split{Source: f, Seed: 9})
	if got := fmt.Sprint(valuesOf(d.Test, part), valuesOf(d.Validation, part), valuesOf(d.Train, part),
		len(d.Train.Rows)); got != "[0] [1] [2 3 4 5] 200" {
		t.Errorf("got %s", got)
	}
	if fold := load(t, datasets.Split{Source: f, Folds: 5, Fold: 2}); !slices.Equal(fold.Test.Rows, d.Test.Rows) ||
		len(fold.Validation.Rows) != 50 {
		t.Errorf("a fold tests %v", fold.Test.Rows)
	}
	wantRefusal(t, datasets.Split{Source: f, Validation: 0.5}, "its own validation rows")
}

func TestDuplicatesAreCounted(t *testing.T) {
	text := "x,part,y\n1,train,a\n2,train,b\n3,val,a\n1,test,a\n2,test,a\n4,test,b\n"
	if d := load(t, datasets.File{Path: write(t, "t.csv", text), Part: "part"}); !noted(d,
		"2 of 3 test rows and 0 of 1 validation rows are duplicates") {
		t.Errorf("the notes are %q", d.Notes)
	}
}
