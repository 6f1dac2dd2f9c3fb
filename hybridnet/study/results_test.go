package study

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	hn "github.com/hybridnet-go/lab/hybridnet"
)

// scored makes up one trial's repeats. NaN is a run that diverged.
func scored(trial int, accuracies ...float64) *Results {
	r := &Results{Objective: hn.Accuracy}
	for i, a := range accuracies {
		row := Row{
			Trial: trial, Repeat: i, State: Done, Model: &hn.Model{
				Test: hn.Score{Accuracy: a}, Device: "cpu " + strconv.Itoa(trial),
			},
		}
		if math.IsNaN(a) {
			row.State = Diverged
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}

// Student's sleep data, for which R's paired t.test gives the mean −1.58 and the interval −2.4598858 to −0.7001142.
func TestDifferenceIsStudentsPairedInterval(t *testing.T) {
	a := scored(1, 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2, 9, 9)
	b := scored(2, 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4, math.NaN())
	slices.Reverse(b.Rows)
	s, err := Difference(a, b, Test(hn.Accuracy))
	if err != nil || !(math.Abs(s.Mean+1.58)+math.Abs(s.Low+2.4598858)+math.Abs(s.High+0.7001142) <= 1e-6) {
		t.Errorf("got %v from %v to %v: %v", s, s.Low, s.High, err)
	}
	want(t, []string{s.String(), scored(1, 0.5).Mean(Test(hn.Accuracy)).String(), a.Mean(Test(hn.RMSE)).String()},
		"-1.58 [-2.46, -0.70] (n = 10, 1 failed, 1 missing)", "0.5000 (n = 1)", "– (n = 0, 12 missing)")
	times, _ := Difference(a, b, Total(Seconds))
	want(t, append(times.Devices, s.Devices...), "cpu 1", "cpu 2")

	a.Rows = append(a.Rows, b.Rows...)
	_, err = Difference(a, b, Epochs)
	wantError(t, err, "trials 1 and 2 are both")
}

func TestSelections(t *testing.T) {
	r := asked(t, Grid{Repeats: 2, Run: func(t *Trial) hn.Run {
		return runAt(0.1).Then(Choice[hn.Layer](t, "map", hn.RFF{}, hn.Nystrom{}), hn.Dense{Units: t.Int("units", 1, 3)})
	}})
	want(t, each([]*Results{
		r.Where("map", "RFF"), r.Where("map", hn.Nystrom{}), r.Where("units", 2), r.Where("units", 2.0).Where("map",
			"RFF"), r.By("units")[2],
	},
		func(r *Results) string { return r.Label() + ": " + strconv.Itoa(len(r.Rows)) }),
		"RFF: 6", "Nystrom: 6", "units 2: 4", "RFF, units 2: 2", "units 3: 4")
	wantError(t, r.Where("mpa", 1).Stage(1).Best().By()[0].Err, `no setting "mpa"; the settings are ["map" "units"]`)
	wantError(t, r.Where("map", []int{1}).Err, `there are ["RFF" "Nystrom"]`)
	wantError(t, r.Stage(3).Err, "no run has a stage 3")
	wantError(t, r.Best().Err, "no trial has finished")
}

func TestBestIgnoresTheTestRows(t *testing.T) {
	r := scored(1, 0.9, 0.9)
	r.Rows = slices.Concat(r.Rows, scored(2, 0.1, 0.1).Rows, scored(3, 0.9, math.NaN()).Rows)
	for i, score := range []float64{0.9, 0.5, 0.8, 0.7, 1, math.NaN()} {
		r.Rows[i].Score = score
	}
	want(t, each(r.Best().Rows, func(row Row) int { return row.Trial }), 2, 2)
}

func TestCSVHasARowARunAtFullPrecision(t *testing.T) {
	g, path := rateGrid(0.1, -1), filepath.Join(t.TempDir(), "runs.csv")
	g.Repeats = 2
	r := fitted(t, Fitter{Store: t.TempDir()}, g)
	if err := r.Save(path); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	column := func(name string) []string {
		return each(rows[1:], func(row []string) string { return row[slices.Index(rows[0], name)] })
	}
	want(t, column("rate"), "0.1", "0.1", "-1", "-1")
	want(t, column("state"), "done", "done", "failed", "failed")
	if loss, _ := strconv.ParseFloat(column("test loss")[1], 64); loss != r.Rows[1].Model.Test.Loss ||
		column("test loss")[2] != "" || column("error")[2] == "" {
		t.Errorf("the file has %q", rows)
	}
	wantError(t, r.Save("runs.tex"), "must end in .csv")
}

func TestNotesWarnOfASettingInVainAndOfAnEdge(t *testing.T) {
	f := Fitter{Store: t.TempDir()}
	g := Grid{Run: func(t *Trial) hn.Run {
		t.Int("unused", 1, 2)
		return runAt(Choice(t, "rate", 1e-5, 1e-4, 0.1))
	}}
	r := fitted(t, f, g)
	if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], "unused changes no run") {
		t.Errorf("the notes are %q", r.Notes)
	}
	wantError(t, errors.New(r.Where("rat", 0.1).Mean(Epochs).String()), `no setting "rat"`)

	// The runs share a first stage that diverges, so they have its key though they differ.
	g.Run = func(t *Trial) hn.Run {
		first := runAt(0)
		first.Trainer, first.L2 = hn.SGD{Rate: 1e30}, 1
		return first.Then(hn.Dense{Units: t.Int("units", 1, 2)})
	}
	r = fitted(t, f, g)
	if r.Rows[0].State != Diverged || r.Notes != nil {
		t.Errorf("the first run is %s, and the notes are %q", r.Rows[0].State, r.Notes)
	}

	g = rateGrid(1e-5, 1e-4, 0.1)
	g.Objective = hn.Loss
	wantError(t, fmt.Errorf("%q", fitted(t, f, g).Notes), "upper edge")
	wantError(t, fmt.Errorf("%q", fitted(t, f, Search{Trials: 2, Run: func(*Trial) hn.Run { return runAt(0.1) }}).Notes),
		"nothing to search")
}
