package datasets_test

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/data/datatest"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

const none = datasets.None

func sizes(d *datasets.Data) [3]int {
	return [3]int{len(d.Train.Rows), len(d.Validation.Rows), len(d.Test.Rows)}
}

func whole(s datasets.Source) datasets.Split {
	return datasets.Split{Source: s, Test: none, Validation: none}
}

func TestSizesWithNone(t *testing.T) {
	parted := datasets.File{Path: visits(t), Part: "part", Ignore: []string{"patient"}}
	titanic := func(s datasets.Split) datasets.Split {
		s.Source = datasets.Titanic
		return s
	}
	for _, c := range []struct {
		source datasets.Source
		label  string
		want   [3]int
	}{
		{whole(datasets.Titanic), "Titanic (no test, no validation)", [3]int{2201, 0, 0}},
		{titanic(datasets.Split{Test: none}), "Titanic (no test)", [3]int{1761, 440, 0}},
		{titanic(datasets.Split{Validation: none}), "Titanic (no validation)", [3]int{1981, 0, 220}},
		{titanic(datasets.Split{Test: none, Folds: 3}), "Titanic (fold 1 of 3, no test)", [3]int{1467, 734, 0}},
		{
			titanic(datasets.Split{Validation: none, Folds: 3}),
			"Titanic (fold 1 of 3, no validation)", [3]int{1467, 0, 734},
		},
		{whole(titanic(datasets.Split{Folds: 3, Fold: 2})), "Titanic (no test, no validation)", [3]int{2201, 0, 0}},
		{whole(titanic(datasets.Split{Test: 0.5})), "Titanic (no test, no validation)", [3]int{2201, 0, 0}},
		{
			datasets.Split{Source: whole(datasets.Titanic), Test: 0.1},
			"Titanic (no validation)", [3]int{1981, 0, 220},
		},
		{
			datasets.Split{Source: whole(datasets.Titanic), PerClass: 5},
			"Titanic (no test, no validation, 5 a class)", [3]int{10, 0, 0},
		},
		{counting(5), "matrix", [3]int{3, 1, 1}},
		{whole(counting(5)), "matrix (no test, no validation)", [3]int{5, 0, 0}},
		{whole(counting(2)), "matrix (no test, no validation)", [3]int{2, 0, 0}},
		{datasets.Split{Source: parted, Test: none}, "visits.csv (no test)", [3]int{250, 50, 0}},
		{datasets.Split{Source: parted, Validation: none}, "visits.csv (no validation)", [3]int{250, 0, 50}},
		{whole(parted), "visits.csv (no test, no validation)", [3]int{300, 0, 0}},
	} {
		d := load(t, c.source)
		if sizes(d) != c.want || c.source.String() != c.label {
			t.Errorf("%v has %v rows, want %q with %v", c.source, sizes(d), c.label, c.want)
		}
		if slices.Contains(c.want[:], 0) && noted(d, "rows lack") {
			t.Errorf("%v has the notes %q", c.source, d.Notes)
		}
		spec, _ := open(t, c.source)
		back, err := sources.FromSpec(spec)
		if err != nil || sizes(load(t, back)) != c.want {
			t.Errorf("%v comes back as %v, %v", c.source, back, err)
		}
	}
}

func TestNoneThatHasNoMeaning(t *testing.T) {
	wantRefusal(t, datasets.Split{Source: whole(datasets.Titanic), Folds: 3}, "no rows to rotate")
	wantRefusal(t, datasets.Split{Source: datasets.MNIST, Validation: none, Folds: 3}, "no rows to rotate")
	wantRefusal(t, datasets.Split{Source: datasets.Titanic, Test: -2}, "or datasets.None")
	wantRefusal(t, whole(datasets.Matrix{Rows: [][]float64{{1}}, Y: mat.NewVecDense(1, nil)}), "only one row")
	wantRefusal(t, counting(4), "set it to None")
}

func TestNonePoolsAnOfficialTestSet(t *testing.T) {
	source := datasets.Split{Source: datasets.FashionMNIST, Test: none}
	spec, err := sources.SpecOf(source)
	if err != nil {
		t.Fatal(err)
	}
	train, validation, test, err := spec.Sizes(70000, 10000)
	if [3]int{train, validation, test} != [3]int{56000, 14000, 0} || err != nil {
		t.Errorf("the sizes are %d, %d and %d, %v", train, validation, test, err)
	}
	datatest.Need(t, source)
	if got := sizes(load(t, source)); got != [3]int{56000, 14000, 0} {
		t.Errorf("the parts have %v rows", got)
	}
}

// Otherwise a model that is fitted again would be tested on rows that chose its settings.
func TestNoValidationKeepsTheTestRows(t *testing.T) {
	path, values := visits(t), noise(3, 300, 2)
	named := table(t, "part,x,y", 300, func(i int) string { return []string{"val,", "train,"}[min(i%4, 1)] + values[i] })
	named.Part = "part"
	for _, s := range []datasets.Source{
		datasets.Spambase, counting(50), named, datasets.Split{Source: counting(50), Folds: 4, Fold: 2},
		datasets.File{Path: path, Group: "patient"}, datasets.File{Path: path, Time: "day"},
	} {
		usual, d := load(t, s), load(t, datasets.Split{Source: s, Validation: none})
		rest := slices.Sorted(slices.Values(slices.Concat(usual.Train.Rows, usual.Validation.Rows)))
		if !slices.Equal(d.Test.Rows, usual.Test.Rows) || !slices.Equal(d.Train.Rows, rest) {
			t.Errorf("%v has %v rows, and %v with no validation", s, sizes(usual), sizes(d))
		}
	}
}

func TestNoTestValidatesOnTheLatest(t *testing.T) {
	f := datasets.File{Path: visits(t), Time: "day"}
	d := load(t, datasets.Split{Source: f, Test: none})
	last, first := slices.Max(valuesOf(d.Train, dayOf)), slices.Min(valuesOf(d.Validation, dayOf))
	if sizes(d) != [3]int{240, 60, 0} || last >= first || !noted(d, ", and the validation rows from") {
		t.Errorf("%v rows; training ends on day %d and validation begins on %d; %q", sizes(d), last, first, d.Notes)
	}
}

func TestPooledTestFile(t *testing.T) {
	values := noise(4, 200, 2)
	path := func(header string, from int, first func(row int) string) string {
		return table(t, header, 100, func(i int) string { return first(from+i) + values[from+i] }).Path
	}
	ward := func(row int) string { return fmt.Sprintf("w%c,", 'a'+row%20) }
	f := datasets.File{Path: path("ward,x,y", 0, ward), TestPath: path("ward,x,y", 100, ward), Group: "ward"}
	d := load(t, datasets.Split{Source: f, Test: none})
	if sizes(d) != [3]int{160, 40, 0} || straddling(d, func(row int) int { return row % 20 }) != 0 {
		t.Errorf("the parts have %v rows, or share a ward", sizes(d))
	}
	if got := sizes(load(t, f)); got[2] != 100 {
		t.Errorf("after a pooled split, the file's own has %v rows", got)
	}

	f.TestPath = path("x,y", 100, func(int) string { return "" })
	wantRefusal(t, datasets.Split{Source: f, Test: none}, "column of File.Group")

	day := func(row int) string { return fmt.Sprint(row, ",") }
	timed := datasets.File{Path: path("day,x,y", 0, day), TestPath: path("day,x,y", 100, day), Time: "day"}
	wantRefusal(t, datasets.Split{Source: timed, Test: none}, "order of File.Time")
	for _, s := range []datasets.Source{f, timed} {
		if got := sizes(load(t, whole(s))); got != [3]int{200, 0, 0} {
			t.Errorf("with None for both, the parts have %v rows", got)
		}
	}
}

func TestNoneNeedsNoGroupsToDraw(t *testing.T) {
	values := noise(5, 40, 2)
	f := table(t, "patient_id,x,y", 40, func(i int) string { return fmt.Sprintf("P%d,%s", i%2, values[i]) })
	wantRefusal(t, f, "too few values")
	if got := sizes(load(t, whole(f))); got != [3]int{40, 0, 0} {
		t.Errorf("the parts have %v rows", got)
	}
}

func TestEmptyPartIsUsable(t *testing.T) {
	p := load(t, whole(survey(t, 5, usualWeight))).Test
	rows, columns := mat.DenseCopyOf(p.X).Dims()
	if rows != 0 || columns != 2 || !p.Y.IsEmpty() || len(p.Weights)+len(mat.Col(nil, 1, p.X)) != 0 {
		t.Errorf("the part is %+v, and its X is %d×%d", p, rows, columns)
	}
}

func TestLaterStagesWithNone(t *testing.T) {
	values := noise(6, 600, 4)
	first := func(n int) datasets.File { return table(t, "a,b,c,y", n, func(i int) string { return values[i] }) }
	old, grown := first(300), first(600)
	splits := func(f datasets.File) []datasets.Source {
		return []datasets.Source{
			f, whole(f), datasets.Split{Source: f, Test: none, Seed: 1},
			datasets.Split{Source: f, Validation: none, Seed: 2},
		}
	}
	shares := func(a, b []int32) bool {
		return slices.ContainsFunc(a, func(row int32) bool { return slices.Contains(b, row) })
	}
	for _, earlier := range splits(old) {
		_, before := open(t, earlier)
		for _, later := range splits(grown) {
			spec, set := open(t, later)
			set, _, err := set.After([]data.Fingerprints{before.Fingerprints()})
			if err != nil {
				t.Fatal(err)
			}
			if shares(set.Test, slices.Concat(before.Train, before.Validation)) || shares(set.Validation, before.Train) {
				t.Errorf("%v after %v scores a row that was learned", later, earlier)
			}
			rightParts := (len(set.Test) == 0) == (spec.Test == none) &&
				(len(set.Validation) == 0) == (spec.Validation == none)
			if !rightParts || len(set.Train)+len(set.Validation)+len(set.Test) != 600 {
				t.Errorf("%v after %v has %d, %d and %d rows",
					later, earlier, len(set.Train), len(set.Validation), len(set.Test))
			}
		}
	}
}
