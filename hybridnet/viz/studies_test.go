package viz

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
)

// madeUpGrid has two maps at three rates, each three times. Accuracy is .8, and .02 more for Nyström,
// for each step in the rate and for each repeat. The last run diverged, and repeat i has 4 + i epochs.
func madeUpGrid() *study.Results {
	r := &study.Results{Objective: hybridnet.Accuracy, Settings: []study.Setting{
		{Name: "map", Choices: []string{"RFF", "Nystrom"}}, {Name: "rate", Low: 0.01, High: 1, Log: true},
	}}
	for i := range 18 {
		kind, step, repeat := i/9, i/3%3, i%3
		rate, accuracy := math.Pow10(step-2), 0.8+0.02*float64(kind+step+repeat)
		m := madeUp(runAt(rate), 4+repeat, 0.1+0.05*float64(i))
		m.Test.Accuracy, m.History[m.Best].Validation.Accuracy = accuracy, accuracy
		r.Rows = append(r.Rows, study.Row{
			Trial: i/3 + 1, Repeat: repeat, Run: m.Run, Model: m, State: study.Done, Score: accuracy,
			Values: map[string]study.Value{
				"map": {Label: r.Settings[0].Choices[kind], Number: math.NaN()}, "rate": {Label: fmt.Sprint(rate), Number: rate},
			},
		})
	}
	last := &r.Rows[17]
	last.State, last.Score, last.Err = study.Diverged, math.NaN(), errors.New("it blew up")
	return r
}

func madeUpSearch(name string, scores ...float64) *study.Results {
	r := madeUpGrid()
	r.Name, r.Search, r.Rows = name, true, r.Rows[18-len(scores):]
	for i := range r.Rows {
		if row := &r.Rows[i]; !math.IsNaN(scores[i]) {
			row.State, row.Score = study.Done, scores[i]
		}
		r.Rows[i].Trial = i + 1
	}
	r.Rows[1].State = study.Pruned
	return r
}

func TestMeansAndDifferences(t *testing.T) {
	r, accuracy := madeUpGrid(), study.Test(hybridnet.Accuracy)
	r.Rows[0].Model.Device = "cuda:0"
	contains(t, Means(r, accuracy).Markdown(), "| map | rate | test accuracy | n |\n|---|---:|---:|---:|\n| RFF | 0.01 | 0.820 "+
		"± 0.020 | 3 |",
		"| Nystrom | 1 | 0.870 ± 0.014 | 2, 1 failed |", "standard deviation", "Nystrom, rate 1: it blew up")
	if text := Means(r, accuracy).String(); strings.Contains(text, "devices") {
		t.Errorf("a table with no times speaks of devices:\n%s", text)
	}
	contains(t, Means(r).String(), "numbers of threads: cpu; cuda:0")
	contains(t, strings.Join(textsOf(Against(r, "rate", study.Seconds)), "\n"), "different devices")

	// The repeats differ by as much as the maps do, and pairing takes that out.
	contains(t, Differences(r, "map").Markdown(), "| 0.1 | RFF − Nystrom | -0.0200 [-0.0200, -0.0200] | 3 |", "| 2, 1 failed |",
		"95% interval")
	contains(t, Differences(r.Where("map", "RFF"), "rate").Markdown(), "| 0.01 − 1 | -0.0400 [")
	r.Rows = slices.DeleteFunc(r.Rows, func(row study.Row) bool { return row.Repeat > 0 })
	contains(t, Differences(r, "map").String(), "no interval")
}

func TestTrialsAreRanked(t *testing.T) {
	var got []string
	for _, row := range Trials(madeUpSearch("", 0.5, 0.9, 0.7, math.NaN())).Rows {
		got = append(got, row[0]+" "+row[len(row)-2])
	}
	contains(t, strings.Join(got, ", "), "3 done, 1 done, 2 pruned, 4 diverged")
}

func TestCurvesOfMeans(t *testing.T) {
	a, b := madeUp(runAt(1), 2, 1), madeUp(runAt(1), 3, 1)
	a.History[1].Validation.Loss, b.History[1].Validation.Loss = 1, 3
	if l := meanCurve([]*hybridnet.Model{a, b}, hybridnet.Loss); l.y[1] != 2 || l.spread[1] != math.Sqrt2 ||
		l.thin != 1 || l.y[2] != b.History[2].Validation.Loss {
		t.Errorf("got %+v", l)
	}
	// The pruned second trial sets no record.
	search := madeUpSearch("", 0.5, 0.9, 0.75, 0.25)
	if l := meanRecord([][]float64{records(search), {math.NaN(), 0.5, 0.5}}); fmt.Sprint(l.x, l.y) != "[2 3 3] [0.5 0.5 0.625]" {
		t.Errorf("got %v and %v", l.x, l.y)
	}
	search.Objective = hybridnet.Loss
	if fmt.Sprint(records(search)) != "[0.5 0.5 0.5 0.25]" {
		t.Errorf("the lowest losses are %v", records(search))
	}
}

func TestStudyFiguresSayWhatTheyShow(t *testing.T) {
	grid, search := madeUpGrid(), madeUpSearch("TPE", 0.5, 0.9, 0.7, 0.8, 0.6, 0.6, 0.5, 0.5, 0.5, math.NaN())
	for words, f := range map[string]*Figure{
		"Nystrom (n = 2–3, 1 failed)|bars: mean ± standard deviation": Against(grid, "rate"),
		"rate 0.1 (n = 3)|RFF|Test loss":                              Against(grid, "map", study.Test(hybridnet.Loss)),
		"finished|pruned|failed|best|map|rate":                        Against(search, ""),
		"Nystrom, rate 1 (n = 2, 1 failed)|mean ± standard|stopped":   Bands(grid),
		"0.8700 (n = 2)|0.8200":                                       Map(grid, "rate", "map"),
		"pruned|failed|Nystrom":                                       Map(search, "rate", "map"),
		"best so far|pruned":                                          BestSoFar(search),
		"TPE (n = 2)|random (n = 1)":                                  BestSoFar(search, search, madeUpSearch("random", 0.6, 0.6)),
	} {
		checkInside(t, f)
		contains(t, strings.Join(textsOf(f), "\n"), strings.Split(words, "|")...)
	}
}

func TestAValueWhoseRunsAllFailedIsACross(t *testing.T) {
	r := madeUpGrid().Where("map", "Nystrom")
	for i := 6; i < 9; i++ {
		r.Rows[i].State = study.Diverged
	}
	lines := meanLines(r, objectiveOf(r), axisOf(r, "rate"))
	if l := lines[len(lines)-1]; fmt.Sprintf("%s %v %.2f", l.label, l.x, l.y) != "failed [1] [0.84]" {
		t.Errorf("the last line is %+v", l)
	}
}

func TestATrialDrawnTwiceFailsOnce(t *testing.T) {
	r := madeUpSearch("", 0.5, 0.9, 0.7, math.NaN())
	r.Rows = append(r.Rows, r.Rows[3])
	r.Rows[4].Trial++
	if len(failures(r)) != 1 {
		t.Errorf("the notes are %q", failures(r))
	}
}

func TestStudyFiguresRefuse(t *testing.T) {
	grid, unfinished := madeUpGrid(), madeUpGrid()
	for i := range unfinished.Rows {
		row := &unfinished.Rows[i]
		row.State, row.Model, row.Score = study.Unfinished, nil, math.NaN()
	}
	contains(t, Means(unfinished).String()+Trials(unfinished).String(), "0, 3 missing", "unfinished")
	for words, err := range map[string]error{
		"results are nil":      Means(nil).Err,
		"have no runs":         Trials(&study.Results{}).Err,
		`no setting "rat"`:     Against(grid, "rat").Err,
		"no run has map x":     Bands(grid.Where("map", "x")).Err,
		"no two trials differ": Differences(grid.Where("map", "RFF"), "map").Err,
		"no setting varies":    Against(grid.Best(), "").Err,
		`"map" varies too`:     Map(grid, "rate", "rate").Err,
		`has a "test RMSE"`:    Means(grid, study.Test(hybridnet.RMSE)).Err,
		`has a "test F1"`:      Differences(grid, "map", study.Test("F1")).Err,
		"no results":           BestSoFar().Err,
		"no trial has a score": BestSoFar(unfinished).Err,
		"no run has finished":  Bands(unfinished).Err,
		"no finished run has":  errors.Join(Against(unfinished, "rate").Err, Map(unfinished, "rate", "map").Err),
	} {
		contains(t, fmt.Sprint(err), words)
	}
}

func TestTableFiles(t *testing.T) {
	table, dir := &Table{Title: "a_b", Header: []string{"name", "test\nloss"}, Rows: [][]string{{"x|y, <z>", "0.5"}}}, t.TempDir()
	for name, want := range map[string]string{
		"t.md":  "**a\\_b**\n\n| name | test loss |\n|---|---:|\n| x\\|y, \\<z> | 0.5 |\n",
		"t.csv": "name,test loss\n\"x|y, <z>\",0.5\n",
		"t.TEX": table.LaTeX() + "\n",
	} {
		err := table.Save(filepath.Join(dir, name))
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s has %q, want %q: %v", name, got, want, err)
		}
	}
	contains(t, fmt.Sprint(table.Save(filepath.Join(dir, "t.doc"))), "must end in")
}

func TestAnExplodedErrorDoesNotFlattenTheRest(t *testing.T) {
	grid, search := madeUpGrid(), madeUpSearch("", 0.3, 1e18, 0.4, 0.5, math.NaN())
	grid.Objective, search.Objective = hybridnet.Loss, hybridnet.Loss
	grid.Rows[0].Model.ValidationBaseline.Loss, search.Rows[0].Model.ValidationBaseline.Loss = 0.7, 0.7
	for i := range grid.Rows[0].Model.History {
		grid.Rows[0].Model.History[i].Validation.Loss = 1e18
	}
	grid.Rows[0].Score = 1e18
	for i, f := range []*Figure{Against(grid, "rate"), Bands(grid), Against(search, "rate"), BestSoFar(search)} {
		contains(t, strings.Join(textsOf(f), "\n"), "over 10 times")
		if f.Plots[0].Y.Max > 7 {
			t.Errorf("figure %d reaches %v", i, f.Plots[0].Y.Max)
		}
		checkInside(t, f)
	}
}
