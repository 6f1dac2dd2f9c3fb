package released

import (
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/cluster"
	"github.com/hybridnet-go/lab/internal/store"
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
	if got.Key != want.Key || got.Epochs != want.Epochs || !(math.Abs(got.TestLoss-want.TestLoss) < 1e-4) || !floats.EqualApprox(got.Predictions, want.Predictions, 1e-4) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestModelFile(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		m, err := hn.Load("model.safetensors")
		check(t, err)
		answersOf(t, m, runs()["deep"].Data).mustBe(t, want["deep"])
		p, err := m.Evaluate(t.Context(), runs()["deep"].Data)
		check(t, err)
		if !(math.Abs(p.Score.Loss-m.Test.Loss) < 1e-4) || m.Parent.Key != want["shallow"].Key {
			t.Errorf("its data scores %v, not %v, or its parent is not %s", p.Score.Loss, m.Test.Loss, want["shallow"].Key)
		}
	})
}

func TestStore(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		f := hn.Fitter{Store: "store"}
		for name, r := range runs() {
			m, err := hn.Load(filepath.Join("store", "models", want[name].Key+".safetensors"))
			check(t, err)
			answersOf(t, m, r.Data).mustBe(t, want[name])

			// What follows holds for as long as the results version is the folder's.
			m, err = f.Fit(t.Context(), r)
			check(t, err)
			if answersOf(t, m, r.Data).mustBe(t, want[name]); !m.FromStore {
				t.Errorf("%s was trained again", name)
			}
		}
		begun, _ := f.Look(paused()) // the error says that it is unfinished
		m, err := f.Fit(t.Context(), paused())
		check(t, err)
		if answersOf(t, m, paused().Data).mustBe(t, want["paused"]); begun == nil || begun.History[0] != m.History[0] { // to the nanosecond
			t.Error("the paused run did not go on from its checkpoint")
		}
	})
}

func TestPlan(t *testing.T) {
	eachFormat(t, func(t *testing.T, want map[string]answers) {
		var train cluster.Train
		var out strings.Builder
		check(t, train.Flags().Parse([]string{"--json"}))
		check(t, train.Run(t.Context(), "runs.plan", &out, io.Discard))
		for name, r := range map[string]hn.Run{"paused": paused(), "on a model": onModel(t)} {
			m, err := hn.Fitter{Store: "store"}.Look(r)
			check(t, err)
			answersOf(t, m, r.Data).mustBe(t, want[name])
		}
		for name, a := range want {
			if !strings.Contains(out.String(), a.Key) {
				t.Errorf("the plan's results lack %q:\n%s", name, out.String())
			}
		}
	})
}
