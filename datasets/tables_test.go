package datasets_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

func TestSpambaseHasItsPublishedFigures(t *testing.T) {
	d := load(t, datasets.Spambase)
	var rows, spam int
	var longest, total float64
	eachRow(d, func(_ int, x []float64, label int) {
		rows, spam = rows+1, spam+label
		longest, total = max(longest, x[55]), total+x[56]
	})
	if rows != 4601 || spam != 1813 || len(d.Columns) != 57 || d.Classes[1] != "spam" {
		t.Errorf("%d rows, %d spam, %d columns, classes %v", rows, spam, len(d.Columns), d.Classes)
	}
	if mean := total / 4601; longest != 9989 || !(math.Abs(mean-283.29) <= 0.005) {
		t.Errorf("the longest run of capitals is %v, and the mean total %v", longest, mean)
	}
}

func TestTitanicHasItsPublishedFigures(t *testing.T) {
	groups := map[[3]float64][2]int{}
	eachRow(load(t, datasets.Titanic), func(_ int, x []float64, label int) {
		counts := groups[[3]float64(x)]
		counts[label]++
		groups[[3]float64(x)] = counts
	})
	var died, survived, best int
	for _, counts := range groups {
		died, survived, best = died+counts[0], survived+counts[1], best+max(counts[0], counts[1])
	}
	// 1740 of 2201 is 79.05%, the most that any classifier can get right.
	if died+survived != 2201 || died != 1490 || survived != 711 || len(groups) != 14 || best != 1740 {
		t.Errorf("%d died and %d survived in %d groups; %d can be got right", died, survived, len(groups), best)
	}
}

const dataVariable = "HYBRIDNET_DATA"

// independentCopy returns the lines of a file that was not made from R's packages.
func independentCopy(t *testing.T, name string) []string {
	for _, dir := range filepath.SplitList(os.Getenv(dataVariable)) {
		if text, err := os.ReadFile(filepath.Join(dir, "tables", name)); err == nil {
			return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n")
		}
	}
	t.Skipf("no folder in %s has tables/%s", dataVariable, name)
	return nil
}

func TestSpambaseIsTheUCIFile(t *testing.T) {
	lines, d := independentCopy(t, "spambase.data"), load(t, datasets.Spambase)
	eachRow(d, func(row int, x []float64, label int) {
		var want []float64
		for field := range strings.SplitSeq(lines[row], ",") {
			v, _ := strconv.ParseFloat(field, 32)
			want = append(want, v)
		}
		if got := append(x, float64(label)); !slices.Equal(got, want) {
			t.Fatalf("row %d is %v, want %v", row, got, want)
		}
	})
	names := independentCopy(t, "spambase.names")
	for j, line := range names[len(names)-57:] {
		if want, _, _ := strings.Cut(line, ":"); d.Columns[j].Name != want {
			t.Errorf("column %d is %q, want %q", j, d.Columns[j].Name, want)
		}
	}
}

func TestTitanicIsDawsonsTable(t *testing.T) {
	got, want := map[string]int{}, map[string]int{}
	for _, line := range independentCopy(t, "titanic.csv")[1:] {
		want[line]++
	}
	d := load(t, datasets.Titanic)
	eachRow(d, func(_ int, x []float64, label int) {
		level := func(j int) string { return d.Columns[j].Levels[int(x[j])] }
		got[fmt.Sprintf("%s,%s,%s,%s", level(0), level(1), level(2), d.Classes[label])]++
	})
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
