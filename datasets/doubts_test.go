package datasets_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/ingest"
)

// everyNth gives one cell to every nth row, from the sixth.
func everyNth(n int, cell any, others func(i int) any) func(i int) any {
	return func(i int) any {
		if i%n == 5 {
			return cell
		}
		return others(i)
	}
}

func smooth(i int) any { return 50 + 20*math.Sin(float64(i)) }

func TestNumbersOfTimeAreAnInput(t *testing.T) {
	for first, dates := range map[float64]bool{0: false, 1900: false, 1.6e9 + 1: true, 1.6e12: false} {
		path := tableOf(t, false, 50, func(i int) any { return int64(first) + int64(i) })
		set := unsplit(t, datasets.File{Path: path, Time: "c", TestPath: path})
		if firstInput(set, 7) != first+7 || firstInput(set, 57) != first+7 || set.Times[7] != first+7 ||
			set.Columns[0].Date != dates {
			t.Errorf("from %v, the input is %v of %+v", first, firstInput(set, 7), set.Columns)
		}
		without := write(t, "later.csv", "x,y\n1,0\n")
		set = unsplit(t, datasets.File{Path: path, Time: "c", Ignore: []string{"c"}, TestPath: without})
		if len(set.Columns) != 1 || set.Times[7] != first+7 {
			t.Errorf("from %v and ignored, the columns are %+v", first, set.Columns)
		}
	}
}

func TestOnlySureMarksCostATargetItsRows(t *testing.T) {
	for _, mark := range []any{9998, 888, -99, -1000} {
		set := unsplit(t, datasets.File{Path: tableOf(t, true, 300, everyNth(10, mark, smooth))})
		if len(set.Labelled()) != 270 || set.Labels[5] != data.Unlabelled {
			t.Errorf("%v leaves %d rows", mark, len(set.Labelled()))
		}
	}
	price := func(i int) any { return 149 + 10*(i%21) }
	for value, others := range map[float64]func(int) any{999: price, -1: smooth} {
		f := datasets.File{Path: tableOf(t, true, 300, everyNth(8, value, others))}
		wantRefusal(t, f, fmt.Sprintf(`line 7: the target "y" is %v, as in 37 rows`, value))
		f.Numbers, f.TestPath = []string{"y"}, f.Path
		if set := unsplit(t, f); len(set.Labelled()) != 600 || set.Y[305] != value {
			t.Errorf("File.Numbers keeps %d rows with %v", len(set.Labelled()), value)
		}
	}
}

func TestAFixedLossIsARealTarget(t *testing.T) {
	set := unsplit(t, datasets.File{Path: tableOf(t, true, 300, everyNth(8, -50, smooth))})
	if len(set.Labelled()) != 300 || set.Y[5] != -50 {
		t.Errorf("%d rows are left, and the loss is %v", len(set.Labelled()), set.Y[5])
	}
}

func TestALevelMayLookLikeAMark(t *testing.T) {
	for _, levels := range [][]float64{{4, 20, 25, 77}, {6, 12, 24, 96}, {0, 10, 20, 99}, {1, 10, 30, 60, 90, 999}} {
		level := func(i int) any { return levels[i%len(levels)] }
		last := len(levels) - 1
		if got := firstInput(unsplit(t, datasets.File{Path: tableOf(t, false, 120, level)}), last); got != levels[last] {
			t.Errorf("the last input of %v is read as %v", levels, got)
		}
		if set := unsplit(t, datasets.File{Path: tableOf(t, true, 120, level)}); len(set.Labelled()) != 120 {
			t.Errorf("the target %v keeps %d rows", levels, len(set.Labelled()))
		}
	}
	dose := everyNth(10, 999, func(i int) any { return 10 * (i % 4) })
	if got := firstInput(unsplit(t, datasets.File{Path: tableOf(t, false, 120, dose)}), 5); !math.IsNaN(got) {
		t.Errorf("999 among doses up to 30 is read as %v", got)
	}
}

func TestALaterFileMayLieBeyondTheFirst(t *testing.T) {
	first := tableOf(t, false, 200, func(i int) any { return i % 20 })
	later := tableOf(t, false, 60, everyNth(60, -999, func(i int) any { return 60 + i }))
	set := unsplit(t, datasets.File{Path: first, TestPath: later})
	for i := range 60 {
		want := float64(60 + i)
		if i == 5 {
			want = math.NaN()
		}
		if got := firstInput(set, 200+i); !same(got, want) {
			t.Errorf("row %d is read as %v, want %v", i, got, want)
		}
	}
}

func TestNumbersWithALetterAreCodes(t *testing.T) {
	stages := []string{"1", "2", "2b", "3", "3b"}
	set := unsplit(t, datasets.File{Path: tableOf(t, false, 100, func(i int) any { return stages[i%5] })})
	if got := slices.Sorted(slices.Values(set.Columns[0].Levels)); !slices.Equal(got, stages) {
		t.Errorf("the column is %+v", set.Columns[0])
	}
}

func TestSlipsInATargetAreNamed(t *testing.T) {
	for name, c := range map[string]struct {
		rows int
		cell func(int) any
	}{
		"several": {1000, everyNth(50, 51234.5, smooth)},
		"ratings": {600, everyNth(600, 4500, func(i int) any { return float64(i%9) / 2 })},
		"counts":  {600, everyNth(600, 5000, func(i int) any { return i % 6 })},
		"short":   {18, everyNth(18, 1e6, smooth)},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, datasets.File{Path: tableOf(t, true, c.rows, c.cell)}, `line 7: the target "y" is`)
		})
	}
}

func TestALaterFileIsHeldAgainstTheFirst(t *testing.T) {
	age := func(i int) any { return 20 + i%60 }
	f := datasets.File{
		Path: tableOf(t, false, 200, age), TestPath: write(t, "new.csv", "c,x,y\n-999,1,0\n9999,1,0\n99,1,0\n500,1,0\n"),
	}
	for _, want := range [][]float64{{math.NaN(), math.NaN(), 99, 500}, {-999, 9999, 99, 500}} {
		set := unsplit(t, f)
		got := []float64{firstInput(set, 200), firstInput(set, 201), firstInput(set, 202), firstInput(set, 203)}
		if !slices.EqualFunc(got, want, same) || strings.Contains(fmt.Sprint(set.Notes),
			"-999 is taken for missing") != (f.Numbers == nil) {
			t.Errorf("with the Numbers %q, the ages are %v, and the notes %q", f.Numbers, got, set.Notes)
		}
		f.Numbers = []string{"c"}
	}

	empty := func(int) any { return "" }
	f = datasets.File{Path: f.Path, TestPath: tableOf(t, false, 50, empty)}
	wantRefusal(t, f, `"c" is missing in all 50 rows`)
	for _, f := range []datasets.File{
		{Path: f.Path, TestPath: f.TestPath, AllowMissingColumns: true},
		{Path: f.Path, TestPath: tableOf(t, false, 3, empty)},
		{
			Path:     tableOf(t, false, 200, func(i int) any { return map[bool]any{true: i, false: ""}[i%20 == 0] }),
			TestPath: f.TestPath,
		},
	} {
		if _, _, err := ingest.Read(t.Context(), data.File(f)); err != nil {
			t.Error(err)
		}
	}
}

func TestANameTellsManyClassesFromAQuantity(t *testing.T) {
	for _, c := range []struct {
		name, form          string
		low, count, classes int
	}{
		{"days", "%d", 0, 60, 0}, {"age", "%d", 18, 13, 0}, {"y", "%d", 18, 13, 0}, {"vowel", "%d", 0, 11, 11},
		{"bearing", "%03d", 10, 200, 0}, {"Diagnosis", "%d", 1, 12, 12},
		{"y", "%d", 1, 26, 26}, {"class", "%d", 100, 60, 60}, {"Cover_Type", "%d", 1, 14, 14}, {"quality", "%d", 3, 7, 7},
		{"ward", "%03d", 1, 30, 30},
	} {
		path := write(t, "t.csv",
			csvOf("x,"+c.name, 600, func(i int) string { return fmt.Sprintf("%d.5,"+c.form, i, c.low+i%c.count) }))
		set := unsplit(t, datasets.File{Path: path})
		doubtful := slices.Contains([]string{"days", "vowel", "Diagnosis"}, c.name)
		if len(set.Classes) != c.classes || strings.Contains(fmt.Sprint(set.Notes), "is taken for") != doubtful {
			t.Errorf("%+v has %d classes, and the notes %q", c, len(set.Classes), set.Notes)
		}
	}
}

func TestNAAmongCodesMustBeExplained(t *testing.T) {
	path := tableOf(t, true, 60, func(i int) any { return []string{"AD", "CN", "MCI", "NA"}[i%4] })
	wantRefusal(t, datasets.File{Path: path}, `line 5: the target "y" is NA`)
	for want, f := range map[string]datasets.File{
		"[AD CN MCI NA]": {Path: path, Categories: []string{"y"}},
		"[AD CN MCI]":    {Path: path, Missing: []string{"NA"}},
	} {
		if got := fmt.Sprint(unsplit(t, f).Classes); got != want {
			t.Errorf("the classes are %s, want %s", got, want)
		}
	}
}
