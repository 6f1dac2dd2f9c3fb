//go:build unix

package nb

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/model/store"
)

func rates(values ...float64) study.Grid {
	return study.Grid{Repeats: 2, Run: func(t *study.Trial) hybridnet.Run {
		r := wild()
		r.Name, r.Epochs, r.Trainer = "", 2, hybridnet.SGD{Rate: study.Choice(t, "rate", values...)}
		return r
	}}
}

func TestStudyLeavesATableAndAWiderOneTrainsWhatIsNew(t *testing.T) {
	dir := t.TempDir()
	o := runCell(t, dir, "grid")
	o.check(t, 0, "table")
	contains(t, o.text(), "0, 2 failed", "training diverged", "4 runs: 2 done, 2 diverged; 4 trained now.")
	if strings.Contains(o.text(), "test") {
		t.Errorf("a grid shows a test score unasked:\n%s", o.text())
	}

	o = runCell(t, dir, "wider grid", store.OnlySetting)
	o.check(t, statusFailed, "")
	contains(t, o.stderr, "lacks 2 runs", "rate 0.01, repeat 0: it is not in the store", "rate 0.01, repeat 1")
	runCell(t, dir, "grid", store.OnlySetting).check(t, 0, "table")

	o = runCell(t, dir, "wider grid")
	o.check(t, 0, "table figure")
	contains(t, o.text(), "6 runs: 4 done, 2 diverged; 2 trained now.")
}

func TestSearchLeavesItsProgressAndBestTrials(t *testing.T) {
	o := runCell(t, t.TempDir(), "search")
	o.check(t, 0, "figure table")
	contains(t, o.text(), "the best 8 of 10 trials", "Pruning saves 6 of 20 epochs", "edge of its range, 0.0001 to 0.01")
	if strings.Contains(o.text(), "test") {
		t.Errorf("a search shows a test score:\n%s", o.text())
	}
}

func TestBadStudyFailsTheCell(t *testing.T) {
	o := runCell(t, t.TempDir(), "no study")
	o.check(t, statusFailed, "")
	contains(t, o.stderr, "Grid.Run is nil")
}

func TestInterruptedStudySaysHowFarItGot(t *testing.T) {
	dir := t.TempDir()
	o := watchCell(t, dir, "endless study", func(d protocol.DisplayData, cell *os.Process) {
		if text, _ := d.Data[protocol.MIMETextPlain].(string); strings.Contains(text, "runs done · about") {
			_ = cell.Signal(os.Interrupt)
		}
	})
	o.check(t, statusInterrupted, "table")
	contains(t, o.stderr+o.text(), "interrupted after 0 of 1 run", "1 unfinished")

	o = runCell(t, dir, "endless", store.OnlySetting)
	o.check(t, statusFailed, "")
	contains(t, o.stderr, "lacks 1 run", "of its 1000000 epochs")
}

func TestStoredOnlyExplainsEachRun(t *testing.T) {
	dir := t.TempDir()
	runCell(t, dir, "fit").check(t, 0, "figure table")
	runCell(t, dir, "fit", store.OnlySetting).check(t, 0, "figure table")
	o := runCell(t, dir, "all", store.OnlySetting)
	o.check(t, statusFailed, "")
	contains(t, o.stderr, "lacks 3 runs", "wild: it is not in the store", "stage 1: it is not")
}

func TestAdviceDoesNotCrowdOutOtherNotes(t *testing.T) {
	var all remarks
	for _, run := range []string{"a", "b", "c"} {
		all.add(run, "The validation accuracy of "+run+" is poor.")
		all.add(run, "Stage 1 of "+run+" went on.")
	}
	all.add("b", "The store is full.")
	all.add("c", "The store is full.")
	contains(t, all.lines(3, 1)[0], "b, and 1 other run: The store is full.")
}

func TestPrunedGridShowsThePrunedTrialsScores(t *testing.T) {
	g := rates(1e-3, 1e-2, 0.1)
	g.Repeats, g.Prune = 1, study.Halving{Factor: 2, Rungs: 1}
	r, err := study.Fitter{Store: t.TempDir()}.Fit(t.Context(), g)
	var out strings.Builder
	if err := errors.Join(err, showStudy(&terminal{out: &out}, r)); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`0\.\d{4} +pruned`).MatchString(out.String()) {
		t.Errorf("no pruned trial has its score:\n%s", &out)
	}
}
