package released

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/store"
)

// The first release wrote testdata/reread1 of a table that later ones read otherwise: it has an
// identifier, dates, a unit, −999 for missing, and counts that were taken for classes.

var allVisits = datasets.File{Path: "visits.csv"}

func visits(f datasets.File) hn.Run {
	return hn.Run{Data: f, Net: hn.Net{hn.Dense{Units: 2}}, Trainer: hn.Adam{Rate: 0.05}, Epochs: 2}
}

// inReread moves to a copy of the folder, and returns its model.
func inReread(t *testing.T) *hn.Model {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/reread1")))
	t.Chdir(dir)
	t.Setenv(store.Variable, "")
	m, err := hn.Load("model.safetensors")
	check(t, err)
	return m
}

func TestModelOfAFileThatIsNowReadOtherwise(t *testing.T) {
	m := inReread(t)
	var want struct {
		Values   []float64
		TestRows []int
	}
	text, err := os.ReadFile("answers.json")
	check(t, err)
	check(t, json.Unmarshal(text, &want))

	whole, err := m.Evaluate(data.Whole(t.Context()), allVisits)
	check(t, err)
	if got := whole.Values.RawMatrix().Data; !floats.EqualApprox(got, want.Values, 1e-5) {
		t.Errorf("it predicts %v, want %v", got, want.Values)
	}
	held, err := m.Evaluate(t.Context(), allVisits)
	check(t, err)
	more, err := hn.Fit(t.Context(), m.Continue(1))
	check(t, err)
	if !slices.Equal(held.Rows, want.TestRows) || !slices.Equal(testRows(t, more), want.TestRows) {
		t.Errorf("it is scored on the rows %v, and its next stage on %v; want %v", held.Rows, testRows(t, more), want.TestRows)
	}
}

func TestPlanOfAFileThatIsNowReadOtherwise(t *testing.T) {
	m := inReread(t)
	_, err := train(t)
	check(t, err)
	for _, r := range []hn.Run{
		visits(allVisits).Continue(1),
		m.Continue(1),
		visits(datasets.File{Path: "visits.csv", Target: "visits"}),
		visits(datasets.File{Path: "visits.csv", TestPath: "later.csv"}),
	} {
		_, err := hn.Fitter{Store: "store"}.Look(r)
		check(t, err)
	}
	_, err = study.Fitter{Store: "store"}.Look(study.Search{Trials: 5, Run: func(t *study.Trial) hn.Run {
		r := visits(allVisits)
		r.Trainer = hn.Adam{Rate: t.Log("rate", 1e-3, 1)}
		return r
	}})
	check(t, err)
}

func TestOneChangedCellStopsSuchAPlan(t *testing.T) {
	for name, want := range map[string]int{"visits.csv": 10, "later.csv": 1} {
		t.Run(name, func(t *testing.T) {
			inReread(t)
			table, err := os.ReadFile(name)
			check(t, err)
			check(t, os.WriteFile(name, []byte(strings.Replace(string(table), "well", "ill", 1)), 0o666))
			check(t, os.Chtimes(name, time.Time{}, time.Now().Add(time.Minute)))
			results, err := train(t, "--status")
			failed := slices.DeleteFunc(results, func(r result) bool { return r.State != "failed" })
			if err == nil || !strings.Contains(err.Error(), "has changed") || len(failed) != want {
				t.Errorf("%d runs failed, want %d: %v", len(failed), want, err)
			}
		})
	}
}

func TestNewPlanBuildsOnSuchAModel(t *testing.T) {
	m := inReread(t)
	// With code of its own the plan takes this program for the nodes, and need not build one.
	own := m.Then(hn.Custom{Function: scaled{}})
	own.Trainer = hn.SPSA{}
	trainsAnew(t, []hn.Run{m.Continue(1), own})
}
