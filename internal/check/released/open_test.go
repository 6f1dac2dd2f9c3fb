package released

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/inventory"
	"github.com/hybridnet-go/lab/internal/model/runs"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/search/cluster"
)

// eachFormat runs a test in a copy of each version's folder.
func eachFormat(t *testing.T, test func(t *testing.T, want map[string]answers)) {
	folders, _ := filepath.Glob("testdata/format*")
	if len(folders) == 0 {
		t.Fatal("there are no files to open")
	}
	t.Setenv(store.Variable, "")
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(folder)))
			t.Chdir(dir)
			text, err := os.ReadFile("answers.json")
			check(t, err)
			var want map[string]answers
			check(t, json.Unmarshal(text, &want))
			test(t, want)
		})
	}
}

// Processors round differently.
func (got answers) mustBe(t *testing.T, want answers) {
	t.Helper()
	if got.Key != want.Key || got.Epochs != want.Epochs || !(math.Abs(got.TestLoss-want.TestLoss) < 1e-4) ||
		!floats.EqualApprox(got.Predictions, want.Predictions, 1e-4) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestModelFile(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		m, err := hn.Load("model.safetensors")
		check(t, err)
		answersOf(t, m, releasedRuns()["deep"].Data).mustBe(t, want["deep"])
		p, err := m.Evaluate(t.Context(), releasedRuns()["deep"].Data)
		check(t, err)
		if !(math.Abs(p.Score.Loss-m.Test.Loss) < 1e-4) || m.Parent.Key != want["shallow"].Key {
			t.Errorf("its data scores %v, not %v, or its parent is not %s", p.Score.Loss, m.Test.Loss, want["shallow"].Key)
		}
	})
}

// snapshot returns the content of each of the store's files, by path.
func snapshot(t *testing.T) map[string]string {
	files := map[string]string{}
	paths, _ := filepath.Glob("store/*/*")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		files[path] = string(content)
	}
	return files
}

// keepsStore checks at the end of a test that the store has all that it had, and nothing set aside.
// Only a run that has been finished since may lose its checkpoint and its pause.
func keepsStore(t *testing.T) {
	before := snapshot(t)
	t.Cleanup(func() {
		after := snapshot(t)
		for path, content := range before {
			model := filepath.Join("store", store.Models, filepath.Base(path))
			finishedSince := before[model] == "" && after[model] != ""
			if after[path] != content && !finishedSince {
				t.Errorf("%s was changed or removed", path)
			}
		}
		if _, err := os.Stat(filepath.Join("store", store.Damaged)); err == nil {
			t.Error("a file was set aside as damaged")
		}
	})
}

func stored(t *testing.T, key string) *hn.Model {
	t.Helper()
	m, err := hn.Load(filepath.Join("store", store.Models, key+".safetensors"))
	check(t, err)
	return m
}

func TestStoredModelsPredictAndGoOn(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		keepsStore(t)
		for name, r := range releasedRuns() {
			m := stored(t, want[name].Key)
			answersOf(t, m, r.Data).mustBe(t, want[name])

			check(t, m.Save("again.safetensors"))
			again, err := hn.Load("again.safetensors")
			check(t, err)
			answersOf(t, again, r.Data).mustBe(t, want[name])

			next := m.Continue(1)
			next.Data = r.Data
			more, err := hn.Fitter{Store: "store"}.Fit(t.Context(), next)
			check(t, err)
			if got, want := testRows(t, more), testRows(t, m); !slices.Equal(got, want) {
				t.Errorf("%s was tested on the rows %v, and its next stage on %v", name, want, got)
			}
		}
	})
}

func testRows(t *testing.T, m *hn.Model) []int {
	t.Helper()
	_, p, err := m.Predictions()
	check(t, err)
	return p.Rows
}

// outdated reports whether the store's runs are of an earlier results version, which no fit finds.
func outdated(t *testing.T, want map[string]answers) bool {
	s, err := model.Summarise(store.Store("store").Model(want["deep"].Key), runs.Decoder())
	check(t, err)
	return s.Outdated
}

func TestStoreIsUsedOnlyUnderItsResultsVersion(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		keepsStore(t)
		f, old := hn.Fitter{Store: "store"}, outdated(t, want)
		for name, r := range releasedRuns() {
			m, err := f.Fit(t.Context(), r)
			check(t, err)
			if found := m.Key == want[name].Key; found == old {
				t.Errorf("%s was found: %v, and is outdated: %v", name, found, old)
			}
		}
		begun, _ := f.Look(paused()) // the error says that it is unfinished
		m, err := f.Fit(t.Context(), paused())
		check(t, err)
		resumed := len(begun.History) > 0 && fmt.Sprint(begun.History[0]) == fmt.Sprint(m.History[0]) // with its time
		if resumed == old {
			t.Errorf("the paused run went on: %v, and is outdated: %v", resumed, old)
		}
	})
}

func TestStoreIsListedAndPacked(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		keepsStore(t)
		entries, err := inventory.List("store")
		check(t, err)
		check(t, inventory.Pack("runs.zip", entries))
		_, _, err = inventory.Unpack("runs.zip", "copy")
		check(t, err)
		copies, err := inventory.List("copy")
		check(t, err)
		for _, list := range [][]*inventory.Entry{entries, copies} {
			if got := inventory.Total(list); !strings.HasPrefix(got, "8 runs (7 finished, 1 paused)") {
				t.Errorf("the store holds %s", got)
			}
			for _, e := range list {
				if e.Summary.Run == nil {
					t.Errorf("the run of %s cannot be rebuilt", e.Key)
				}
			}
		}
	})
}

// result is a part of what the train command says of a run.
type result struct {
	Key, State, Data string
	Test             map[string]float64
}

func train(t *testing.T, flags ...string) (results []result, err error) {
	t.Helper()
	var command cluster.Train
	var out strings.Builder
	check(t, command.Flags().Parse(append(flags, "--json")))
	err = command.Run(t.Context(), "runs.plan", &out, io.Discard)
	if out.Len() > 0 {
		check(t, json.Unmarshal([]byte(out.String()), &results))
	}
	return results, err
}

func TestPlanTrainsWhatTheNotebookAsksFor(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		keepsStore(t)
		for _, shard := range []string{"1/2", "2/2"} {
			_, err := train(t, "--shard", shard)
			check(t, err)
		}
		results, err := train(t, "--status")
		check(t, err)
		losses := map[string]float64{}
		for _, r := range results {
			losses[r.Key] = r.Test["loss"]
		}
		all := releasedRuns()
		all["paused"], all["on a model"] = paused(), onModel(t)
		if len(losses) != len(all) {
			t.Errorf("the plan has %d results, want %d", len(losses), len(all))
		}
		for name, r := range all {
			m, err := hn.Fitter{Store: "store"}.Look(r)
			check(t, err)
			alone, err := hn.Fit(t.Context(), r)
			check(t, err)
			if losses[m.Key] != alone.Test.Loss {
				t.Errorf("%s has the loss %v in the plan, and %v when it is fitted alone", name, losses[m.Key], alone.Test.Loss)
			}
		}
	})
}

func TestPlanStopsAtAChangedFile(t *testing.T) {
	eachFormat(t, func(t *testing.T, _ map[string]answers) {
		table, err := os.ReadFile("table.csv")
		check(t, err)
		check(t, os.WriteFile("table.csv", append(table, "2.50,red,50.0,small\n"...), 0o666))
		results, err := train(t)
		if err == nil || !strings.Contains(err.Error(), "table.csv has changed") || len(results) == 0 {
			t.Errorf("got %v, and %d results", err, len(results))
		}
		for _, r := range results {
			if onFile := strings.HasPrefix(r.Data, "table.csv"); onFile != (r.State == "failed") {
				t.Errorf("a run on %s is %s", r.Data, r.State)
			}
		}
	})
}

func TestNewPlanBuildsOnStoredModels(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		var planned []hn.Run
		for name, r := range releasedRuns() {
			next := stored(t, want[name].Key).Continue(1)
			next.Data = r.Data
			planned = append(planned, next)
		}
		trainsAnew(t, planned)
	})
}

// trainsAnew writes a plan of some runs over the folder's, trains it, and looks for their models.
func trainsAnew(t *testing.T, planned []hn.Run) {
	t.Helper()
	_, err := cluster.Write(t.Context(), cluster.Order{Path: "runs", Store: "store", Runs: planned, Program: true})
	check(t, err)
	_, err = train(t)
	check(t, err)
	for _, r := range planned {
		_, err := hn.Fitter{Store: "store"}.Look(r)
		check(t, err)
	}
}
