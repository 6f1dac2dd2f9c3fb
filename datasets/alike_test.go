package datasets_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

// subjects has 100 subjects of six rows each, in turn, and a label for each subject.
// Of each input's variance, the share alike is the subject's. Its name follows the first input.
func subjects(t *testing.T, column string, name func(subject int) string, inputs int, alike float64) datasets.File {
	r, header := rand.New(rand.NewPCG(20, 1)), "x0,"+column
	for j := 1; j < inputs; j++ {
		header += fmt.Sprint(",x", j)
	}
	return table(t, header+",y", 600, func(i int) string {
		own := rand.New(rand.NewPCG(uint64(i%100), 2))
		var cells []string
		for range inputs {
			cells = append(cells, fmt.Sprintf("%.4f", math.Sqrt(alike)*own.NormFloat64()+math.Sqrt(1-alike)*r.NormFloat64()))
		}
		cells[0] += "," + name(i%100)
		return fmt.Sprint(strings.Join(cells, ","), ",k", own.IntN(2))
	})
}

func subjectOf(row int) int { return row % 100 }

var namings = map[string]func(subject int) string{
	"numbers": func(subject int) string { return fmt.Sprint(1000 + 7*subject) },
	"codes":   func(subject int) string { return fmt.Sprintf("%03d", subject) },
	"words":   func(subject int) string { return fmt.Sprintf("%c%cx", 'a'+subject%10, 'a'+subject/10) },
}

func TestAlikeRowsShowAnIdentifierOfAnyName(t *testing.T) {
	for naming, name := range namings {
		for inputs, alike := range map[int]float64{2: 0.99, 4: 0.9, 20: 0.6} {
			d := load(t, subjects(t, "mouse", name, inputs, alike))
			if n := straddling(d, subjectOf); n > 0 || len(d.Columns) != inputs || d.Decisions[1].Kind != "ignored" {
				t.Errorf("%s and %d inputs: %d subjects are in two parts, and the column is %v", naming, inputs, n, d.Decisions[1])
			}
		}
		d := load(t, subjects(t, "town", name, 4, 0))
		if straddling(d, subjectOf) == 0 || len(d.Columns) != 5 {
			t.Errorf("%s that bear on the target alone are %v", naming, d.Decisions[1])
		}
	}
}

func TestACategoryOfAlikeRowsIsAnInput(t *testing.T) {
	variety := func(subject int) string { return namings["words"](subject % 25) }
	r := rand.New(rand.NewPCG(26, 1))
	f := table(t, "variety,a,b,c,y", 600, func(i int) string {
		own := rand.New(rand.NewPCG(uint64(i%25), 3))
		size := func() float64 { return own.NormFloat64() + 0.1*r.NormFloat64() }
		return fmt.Sprint(variety(i), ",", size(), ",", size(), ",", size(), ",", size())
	})
	if d := load(t, f); d.Decisions[0].Kind != "category" || !noted(d, "name it in File.Group") {
		t.Errorf("25 varieties are %v, with the notes %q", d.Decisions[0], d.Notes)
	}
	f = subjects(t, "mouse", namings["words"], 4, 0.9)
	for _, f := range []datasets.File{{Path: f.Path, TestPath: f.Path}, {Path: f.Path, Group: "x1"}} {
		if d := load(t, f); d.Decisions[1].Kind != "category" {
			t.Errorf("under %+v the column is %v", f, d.Decisions[1])
		}
	}
}

func TestTwoValuesMakeNoIdentifier(t *testing.T) {
	x := noise(27, 200, 1)
	d := load(t, table(t, "has_id,site_id,x,y", 200, func(i int) string {
		return fmt.Sprint(i%2, ",S", i/2%2, ",", x[i], ",k", i%3)
	}))
	if d.Decisions[0].Kind != "number" || d.Decisions[1].Kind != "category" {
		t.Errorf("the decisions are %v", d.Decisions)
	}
}

func TestAQuantityIsNoIdentifier(t *testing.T) {
	r := rand.New(rand.NewPCG(21, 1))
	copied := noise(22, 100, 3)
	for name, row := range map[string]func(i int) string{
		"others follow from it": func(int) string {
			age := 20 + r.IntN(60)
			return fmt.Sprint(age, ",", 2020-age, ",", age*age, ",", r.IntN(2), ",", float64(age)+r.NormFloat64())
		},
		"its rows are copies": func(i int) string { return fmt.Sprint(i%100*37, ",", copied[i%100], ",", i%2) },
	} {
		if d := load(t, table(t, "a,b,c,d,y", 600, row)); len(d.Columns) != 4 {
			t.Errorf("%s: the decisions are %v", name, d.Decisions)
		}
	}
	// Only one column is the identifier, and the subject's other numbers stay inputs.
	for _, column := range []string{"income,mouse", "income,patient"} {
		d := load(t,
			subjects(t, column, func(subject int) string { return fmt.Sprint(subject*subject, ",", namings["words"](subject)) }, 4,
				0.99))
		if d.Decisions[1].Kind != "number" || d.Decisions[2].Kind != "ignored" {
			t.Errorf("the decisions are %v", d.Decisions)
		}
	}
}

func TestAnIgnoredIdentifierStillTiesItsRows(t *testing.T) {
	for column, alike := range map[string]float64{"subject": 0, "mouse": 0.99} {
		for naming, name := range namings {
			f := subjects(t, column, name, 4, alike)
			f.Ignore = []string{column}
			if d := load(t, f); straddling(d, subjectOf) > 0 || len(d.Columns) != 4 {
				t.Errorf("an ignored %s of %s gives the notes %q", column, naming, d.Notes)
			}
			f.Ignore, f.Categories = nil, f.Ignore
			if d := load(t, f); straddling(d, subjectOf) == 0 || len(d.Columns) != 5 {
				t.Errorf("a category %s of %s gives the notes %q", column, naming, d.Notes)
			}
		}
	}
	// One that cannot tie its rows is no error, and leaves another to do so.
	for _, values := range []int{2, 199} {
		x := noise(23, 600, 3)
		f := table(t, "site_id,patient,a,b,y", 600, func(i int) string { return fmt.Sprint(i%values, ",", i%100, ",", x[i]) })
		f.Ignore = []string{"site_id"}
		if d := load(t, f); straddling(d, subjectOf) > 0 || !noted(d, `the identifier "site_id" repeats`) {
			t.Errorf("%d sites give the notes %q", values, d.Notes)
		}
	}
}

func TestOnlyItsNameOrASortedFileMakesACountRowNumbers(t *testing.T) {
	x := noise(24, 60, 1)
	line, mixed, sorted := func(i int) any { return 2.5 * float64(i) }, func(i int) any { return i%7 < i/10 }, func(i int) any {
		return i < 30
	}
	for _, c := range []struct {
		name   string
		target func(i int) any
		want   string
	}{
		{"dose", line, "number"}, {"day", mixed, "number"}, {"Obs", line, "ignored"}, {"S.No", mixed, "ignored"},
		{"flower", sorted, "ignored"},
	} {
		d := load(t, table(t, c.name+",x,y", 60, func(i int) string { return fmt.Sprint(i, ",", x[i], ",", c.target(i)) }))
		if d.Decisions[0].Kind != c.want {
			t.Errorf("%s is %v", c.name, d.Decisions[0])
		}
	}
}

func TestARareClassReachesEveryPartOrIsNoted(t *testing.T) {
	x := noise(25, 1200, 2)
	for _, c := range []struct{ groups, size, rare int }{
		{300, 1, 3}, {300, 1, 5}, {1200, 1, 5}, {154, 1, 5}, {60, 6, 5}, {300, 4, 5},
	} {
		f := table(t, "id,a,b,y", c.groups*c.size, func(i int) string {
			class := 1 + i/c.size%4
			if i/c.size < c.rare {
				class = 0
			}
			return fmt.Sprint(i/c.size, ",", x[i], ",k", class)
		})
		for seed := range uint64(10) {
			d := load(t, datasets.Split{Source: f, Seed: seed})
			for name, part := range map[string]datasets.Part{"training": d.Train, "validation": d.Validation, "test": d.Test} {
				absent := !slices.Contains(part.Labels, 0)
				if absent && c.rare >= 5 || absent != noted(d, "the "+name+` rows lack the class "k0"`) {
					t.Errorf("%+v, seed %d: the %s rows have the labels %v, with the notes %q", c, seed, name, part.Labels, d.Notes)
				}
			}
		}
	}
}
