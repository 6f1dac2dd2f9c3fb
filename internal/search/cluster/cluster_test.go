package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/kernels"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// project moves to an empty folder, and spares the test the building of a program.
func project(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HYBRIDNET_STORE", "")
	t.Setenv("SLURM_ARRAY_TASK_ID", "")
	build := program
	program = func(_ context.Context, self bool) ([]byte, error) { return fmt.Append(nil, "self ", self), nil }
	t.Cleanup(func() { program = build })
}

func write(t *testing.T, o Order) *Written {
	t.Helper()
	o.Path, o.Store = cmp.Or(o.Path, "a.plan"), "store"
	w, err := Write(t.Context(), o)
	check(t, err)
	return w
}

func train(t *testing.T, path string, flags ...string) (results []result, err error) {
	t.Helper()
	var command Train
	var out strings.Builder
	check(t, command.Flags().Parse(append(flags, "--json")))
	err = command.Run(t.Context(), path, &out, io.Discard)
	if out.Len() > 0 {
		check(t, json.Unmarshal([]byte(out.String()), &results))
	}
	return results, err
}

func tiny(rate float64, net ...hybridnet.Layer) hybridnet.Run {
	return hybridnet.Run{
		Data: datasets.Titanic, Net: append(hybridnet.Net{}, net...), Trainer: hybridnet.SGD{Rate: rate}, Epochs: 4, Batch: 800,
	}
}

// families has three stages at depth 1, three at depth 2 and one at depth 3.
var families = []hybridnet.Run{
	tiny(0.1).Continue(1), tiny(0.1).Continue(2).Continue(1), tiny(0.2), tiny(0.3).Continue(1), tiny(0.2),
}

// unfit is valid, and fails once it meets its data.
var unfit = tiny(0.1, hybridnet.Dense{Units: 2}, hybridnet.Nystrom{Kernel: kernels.ChiSquared{}, Landmarks: 2})

func TestShardsTrainEveryStageOnce(t *testing.T) {
	for name, commands := range map[string][]string{
		"from 1": {"--shard 1/2", "--shard 2/2"},
		"from 0": {"--shard 0/5", "--shard 1/5", "--shard 2/5", "--shard 3/5", "--shard 4/5"},
		"by depth": {
			"--depth 1 --shard 1/2", "--depth 1 --shard 2/2", "--depth 2 --shard 2/2", "--depth 2 --shard 1/2", "--depth 3",
		},
		"in an array": {"10", "15", "20"},
	} {
		t.Run(name, func(t *testing.T) {
			project(t)
			if w := write(t, Order{Runs: families, Tasks: 2}); !slices.Equal(w.Depths, []Depth{{3, 3, 2}, {3, 3, 2}, {1, 1, 1}}) {
				t.Errorf("the depths are %v", w.Depths)
			}
			var keys []string
			for _, command := range commands {
				if name == "in an array" {
					for variable, value := range map[string]string{
						"ID": command, "MIN": "10", "MAX": "20", "STEP": "5", "COUNT": "3",
					} {
						t.Setenv("SLURM_ARRAY_TASK_"+variable, value)
					}
					command = ""
				}
				results, err := train(t, "a.plan", strings.Fields(command)...)
				check(t, err)
				for _, r := range results {
					keys = append(keys, r.Key)
				}
				if stored, _ := os.ReadDir("store/models"); len(stored) != len(keys) {
					t.Fatalf("after %q the store has %d models, and the shards have reported %d", command, len(stored), len(keys))
				}
			}
			for _, r := range families {
				if m, err := (hybridnet.Fitter{Store: "store"}).Look(r); err != nil || !slices.Contains(keys, m.Key) ||
					len(keys) != 7 {
					t.Errorf("the notebook gets %v, of %d stages", err, len(keys))
				}
			}
		})
	}
}

func TestAnUnevenArrayIsRefused(t *testing.T) {
	for variable, value := range map[string]string{"ID": "7", "MIN": "3", "MAX": "7", "STEP": "1", "COUNT": "2"} {
		t.Setenv("SLURM_ARRAY_TASK_"+variable, value)
	}
	_, err := arrayShard()
	wantError(t, err, "add --shard")
}

func TestOnlyTasksWithWorkAreSubmitted(t *testing.T) {
	project(t)
	write(t, Order{Runs: append(families[:4:4], tiny(0.4), tiny(0.5))})
	_, err := train(t, "a.plan", "--shard", "1/9")
	check(t, err)
	_, err = train(t, "a.plan", "--shard", "4/9")
	check(t, err)
	var out strings.Builder
	check(t, (&Train{arrays: 1000}).Run(t.Context(), "a.plan", &out, io.Discard))
	if want := "1 5 2-3,5\n2 3 3\n"; out.String() != want {
		t.Errorf("the arrays are %q, want %q", &out, want)
	}
}

func TestAFailureStopsNoOtherRun(t *testing.T) {
	project(t)
	write(t, Order{Runs: []hybridnet.Run{unfit, tiny(1e30, hybridnet.Dense{Units: 2}), tiny(0.1)}})
	before, err := train(t, "a.plan", "--status")
	check(t, err)
	after, err := train(t, "a.plan")
	wantError(t, err, "1 of 3 runs failed")
	for i, want := range []string{"failed", "diverged", "finished"} {
		if before[i].State != waiting || after[i].State != want || (after[i].Error == "") != (i == 2) {
			t.Errorf("run %d was %s, and is %+v; want %s", i, before[i].State, after[i], want)
		}
	}
	if later, _ := train(t, "a.plan", "--status"); later[0].Error != after[0].Error {
		t.Errorf("the failure is later %+v", later[0])
	}
	if w := write(t, Order{Runs: []hybridnet.Run{unfit}}); w.Depths[0].Left != 1 {
		t.Error("a failed run is not tried again")
	}
	m, err := hybridnet.Fit(t.Context(), tiny(0.1))
	check(t, err)
	if after[2].Test["loss"] != m.Test.Loss || after[2].Kept != m.Best+1 {
		t.Errorf("the result is %+v, and the test loss %v", after[2], m.Test.Loss)
	}
	_, err = train(t, "a.plan", "--store", "a.sh")
	wantError(t, err, "cannot be written")
}

func TestASearchByRoundsIsTheSearchInOneProcess(t *testing.T) {
	project(t)
	search := study.Search{Trials: 12, Prune: study.Halving{}, Objective: hybridnet.Loss, Run: func(t *study.Trial) hybridnet.Run {
		rate := t.Log("rate", 1e-3, 1)
		if rate < 4e-3 {
			return unfit
		}
		r := tiny(rate)
		r.Epochs = 9
		return r
	}}
	rounds, paused, failures := 0, 0, 0
	for ; write(t, Order{Studies: []study.Study{search}}).More; rounds++ {
		results, err := train(t, "a.plan")
		if err != nil {
			failures++
		}
		if slices.ContainsFunc(results, func(r result) bool { return r.State == "paused" }) {
			paused++
		}
		if rounds > 20 {
			t.Fatal("the search does not end")
		}
	}
	if rounds < 3 || paused == 0 || failures != 1 {
		t.Errorf("%d rounds, %d with a pause and %d with a failure", rounds, paused, failures)
	}
	got, err := study.Fitter{Store: "store"}.Fit(t.Context(), search)
	check(t, err)
	want, err := study.Fitter{Store: "alone"}.Fit(t.Context(), search)
	check(t, err)
	for i, w := range want.Rows {
		g := got.Rows[i]
		if g.State != w.State || g.State != study.Failed && (g.Score != w.Score || !g.Model.FromStore) {
			t.Errorf("trial %d is %s with %v, want %s with %v and from the store", i+1, g.State, g.Score, w.State, w.Score)
		}
	}
}

func TestAProjectCanMove(t *testing.T) {
	project(t)
	table := []byte("x,y\n")
	for i := range 40 {
		table = fmt.Appendf(table, "%d,%t\n", i, i < 20)
	}
	check(t, os.WriteFile("rows.csv", table, 0o600))
	r := hybridnet.Run{Data: datasets.File{Path: "rows.csv"}, Net: hybridnet.Net{}, Epochs: 1}
	write(t, Order{Path: "plans/a", Runs: []hybridnet.Run{r}})
	snapshots, _ := filepath.Glob("plans/a.jobs/plan-*")
	write(t, Order{Path: "plans/a", Runs: []hybridnet.Run{r.Reseed(1)}})

	here, _ := os.Getwd()
	there := filepath.Join(t.TempDir(), "copy")
	t.Chdir(t.TempDir())
	check(t, os.Rename(here, there))
	_, err := train(t, filepath.Join(there, snapshots[0]))
	check(t, err)
	t.Chdir(there)
	_, err = hybridnet.Fitter{Store: "store"}.Look(r)
	check(t, err)

	check(t, os.WriteFile("rows.csv", append(table, "40,false\n"...), 0o600))
	_, err = train(t, "plans/a.plan")
	wantError(t, err, "changed")
}

type mine struct{ kernels.RBF }

func TestOwnCodeNeedsAProgram(t *testing.T) {
	project(t)
	o := Order{
		Path: "a", Runs: []hybridnet.Run{
			tiny(0.1, hybridnet.Nystrom{Kernel: mine{kernels.RBF{Gamma: 1}}, Landmarks: 2}).Continue(1),
		},
	}
	for range 2 {
		_, err := Write(t.Context(), o)
		wantError(t, err, "func main() {")
		check(t, hybridnet.Register("own/v1", mine{}))
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("a refused plan left %v", left)
	}
	o.Program = true
	if text, _ := os.ReadFile(write(t, o).Program); string(text) != "self true" {
		t.Errorf("the program is %q", text)
	}
}

func TestRefusals(t *testing.T) {
	project(t)
	check(t, errors.Join(os.WriteFile("mine.sh", []byte("echo"), 0o600), os.WriteFile("notes.plan", []byte("1. train"), 0o600)))
	for words, o := range map[string]Order{
		"nothing to plan":      {Path: "a"},
		"does not name a file": {Path: "plans/", Runs: families},
		"not a plan's script":  {Path: "mine", Runs: families},
		"is not a plan;":       {Path: "notes", Runs: families},
		"Slurm.Tasks is -1":    {Path: "a", Runs: families, Tasks: -1},
		"has --array":          {Path: "a", Runs: families, Options: "--mem=1G --array=1-3"},
		`has "module load`:     {Path: "a", Runs: families, Options: "#SBATCH --mem=1G\nmodule load cuda"},
		"run 2 of 2":           {Path: "a", Runs: []hybridnet.Run{tiny(0.1), {}}},
		"Grid.Run is nil":      {Path: "a", Studies: []study.Study{study.Grid{}}},
	} {
		_, err := Write(t.Context(), o)
		wantError(t, err, words)
	}

	write(t, Order{Runs: families, Options: "--account=a-d -A x"})
	whole, err := os.ReadFile("a.plan")
	check(t, err)
	newer, err := (&Plan{Format: formatVersion + 1}).encode()
	check(t, err)
	for words, content := range map[string][]byte{
		"damaged":    whole[:len(whole)/2],
		"checksum":   bytes.Replace(whole, []byte("0.1"), []byte("0.7"), 1),
		"version 2":  newer,
		"not a plan": []byte("{}"),
	} {
		check(t, os.WriteFile("b.plan", content, 0o600))
		_, err := train(t, "b.plan")
		wantError(t, err, words)
	}
	_, err = train(t, "a.plan", "--depth", "4")
	wantError(t, err, "its deepest is 3")
}

func TestAModelThatTheStoreLostIsAFailure(t *testing.T) {
	project(t)
	write(t, Order{Runs: []hybridnet.Run{tiny(0.1)}})
	m, _ := hybridnet.Fitter{Store: "store"}.Look(tiny(0.1))
	check(t, os.MkdirAll(filepath.Join("store", "models", m.Key+".safetensors"), 0o700))
	_, err := train(t, "a.plan")
	wantError(t, err, "the store did not keep it")
}
