//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkStoredCell compares a cell whose run is in the store with one that
// only shows a small figure. The two alternate in one kernel, so that a change
// in the machine's speed falls on both. A cell's time, compiling included, is
// that between report's announcements of it and of the next. Its processor time is
// the kernel's, with that of all the programs that the kernel has waited for.
func BenchmarkStoredCell(b *testing.B) {
	const (
		rounds = 15
		target = 1.5
		stored = "%%\nnb.Fit(hybridnet.Run{Data: datasets.Spambase})"
		figure = `%%
p := viz.NewPlot()
line, _ := plotter.NewLine(plotter.XYs{{0, 0}, {1, 1}, {2, 4}})
p.Add(line)
nb.Show(p)`
	)
	// The first pair trains and compiles, and the last cell only marks the end.
	cells := slices.Concat([]string{imports + "\nimport \"gonum.org/v1/plot/plotter\""},
		slices.Repeat([]string{stored, figure}, 1+rounds), []string{"!true"})
	const firstTimed = 5 // after the title, the imports and the first pair

	var storedTimes, figureTimes, ratios, storedCPU []float64
	for b.Loop() {
		dir := newNotebook(b, "hybridnet", cells...)
		cmd := report(b, dir, "-o", "executed.ipynb")
		began := func(cell int) time.Time {
			announcement := fmt.Sprintf("cell %d of", cell)
			cmd.until(announcement, func() bool { return strings.Contains(cmd.said(), announcement) })
			return time.Now()
		}
		t0 := began(firstTimed)
		kernel := cmd.kernel()
		for cell := firstTimed; cell < firstTimed+2*rounds; cell += 2 {
			before, t1 := processorTime(b, kernel), began(cell+1)
			storedCPU = append(storedCPU, processorTime(b, kernel)-before)
			t2 := began(cell + 2)
			s, f := t1.Sub(t0).Seconds(), t2.Sub(t1).Seconds()
			storedTimes, figureTimes, ratios = append(storedTimes, s), append(figureTimes, f), append(ratios, s/f)
			t0 = t2
		}
		cmd.wait(0)
		if hits := strings.Count(read(b, dir, "executed.ipynb"), "From the store"); hits < rounds {
			b.Fatalf("the store is mentioned %d times in %d rounds", hits, rounds)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(storedTimes), "s/stored-cell")
	b.ReportMetric(median(storedCPU), "cpu-s/stored-cell")
	b.ReportMetric(median(figureTimes), "s/figure-cell")
	b.ReportMetric(median(ratios), "ratio")
	if median(ratios) > target {
		b.Errorf("a stored run takes %.2f times as long as a figure; the target is %v", median(ratios), target)
	}
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// kernel returns the folder in /proc of the command's GoNB.
func (c *command) kernel() string {
	for dir, line := range c.processes() {
		if strings.Contains(line, "/gonb -kernel") {
			return dir
		}
	}
	c.t.Fatal("there is no kernel")
	return ""
}

// processorTime returns the seconds that a process and its ended children have had.
func processorTime(t testing.TB, process string) (seconds float64) {
	for _, field := range strings.Fields(read(t, process, "stat"))[13:17] {
		ticks, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		seconds += ticks / 100
	}
	return seconds
}
