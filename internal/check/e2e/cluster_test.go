//go:build linux

package e2e

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// files returns the contents of the files that match a pattern, by name.
func files(t *testing.T, dir, pattern string) map[string]string {
	t.Helper()
	found := map[string]string{}
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, name := range names {
		found[filepath.Base(name)] = read(t, dir, name)
	}
	return found
}

// weights returns the tensors of a store's models, without the headers, which hold times.
func weights(t *testing.T, dir string) map[string]string {
	t.Helper()
	models := files(t, dir, "models/*.safetensors")
	for name, file := range models {
		models[name] = file[8+binary.LittleEndian.Uint64([]byte(file[:8])):]
	}
	return models
}

// logs returns all that a plan's tasks have said, and shows it if the test fails.
func logs(t *testing.T, jobs string) func() string {
	all := func() string { return strings.Join(slices.Collect(maps.Values(files(t, jobs, "*.log"))), "\n") }
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(all())
		}
	})
	return all
}

// halt waits until a task has been restarted so often and has had some processor time. It then stops
// the task's program, so that the run cannot end before what is to befall it, and returns its number.
func (s *slurm) halt(task string, restarts int, some time.Duration) (pid string) {
	s.t.Helper()
	s.await("/", fmt.Sprint("RUNNING|", restarts), "squeue", "-h", "-j", task, "-O", "State:|,RestartCnt:")
	s.until("the task trains", func() bool {
		time.Sleep(20 * time.Millisecond)
		out, _ := s.try("/", "sh", "-c", "cat /proc/[0-9]*/stat")
		for line := range strings.Lines(out) {
			if f := strings.Fields(line); len(f) > 13 && strings.HasPrefix(f[1], "(hybridnet-") {
				pid = f[0]
				if hundredths, _ := strconv.Atoi(f[13]); time.Duration(hundredths)*10*time.Millisecond >= some {
					return true
				}
			}
		}
		return false
	})
	s.run("/", "sh", "-c", "kill -STOP "+pid)
	return pid
}

func TestSlurmTrainsANotebooksPlan(t *testing.T) {
	t.Parallel()
	s := startSlurm(t)
	written := newNotebook(t, "hybridnet", imports+`
var long = hybridnet.Run{Name: "long", Data: datasets.Spambase, Net: hybridnet.Net{hybridnet.Dense{Units: 256}, hybridnet.RFF{Features: 1024}}, Trainer: hybridnet.RMSprop{}, Epochs: 60}
var short = hybridnet.Run{Name: "short", Data: datasets.Titanic, Net: hybridnet.Net{hybridnet.Nystrom{Landmarks: 4}}, Epochs: 2}
var runs = []hybridnet.Run{long.Continue(1), long.Continue(2), short}
var step = nb.Param("step", "plan", "plan", "fit")`,
		`%%
if step == "plan" {
	nb.Plan("plans/it's 100%a", runs, nb.Slurm{Options: "--cpus-per-task=1 --time=30"})
	nb.Look(runs)
} else {
	nb.FitAll(runs[:2]...)
}`, "%%\nif step == \"fit\" {\n\tnb.Fit(short)\n}")
	report(t, written).wait(0)
	contains(t, read(t, written, "my book.html"), "On Slurm: sh", "not begun")

	lacking := report(t, written, "--stored-only", "--set", "step=fit")
	lacking.wait(1)
	contains(t, lacking.said(), "cell 3 (In [2]", "cell 4 (In [3]", "short", "not in the store")

	// As when a project is copied from a laptop.
	dir := filepath.Join(t.TempDir(), "$HOME 50%j")
	if err := os.Rename(written, dir); err != nil {
		t.Fatal(err)
	}
	const name = "plans/it's 100%a"
	undisturbed := start(t, dir, "env", "HYBRIDNET_DEVICE=cpu", "GOMAXPROCS=1", program, "train", name+".plan", "--store",
		"undisturbed")
	undisturbed.wait(0)
	some := undisturbed.cmd.ProcessState.UserTime() / 8

	said, script := logs(t, filepath.Join(dir, name+".jobs")), filepath.Join(dir, name+".sh")
	out := s.run("/", "sh", script, "--comment=a b")
	contains(t, out, "Depth 1 is job 1, with tasks 1-2.", "Depth 2 is job ")

	const task = "1_1"
	pid := s.halt(task, 0, some)
	contains(t, s.run(dir, "sh", name+".sh"), "is still in the queue")
	s.run("/", "scancel", "--batch", "--signal=USR1", task) // as Slurm does before the time limit
	s.run("/", "sh", "-c", "kill -CONT "+pid)
	s.run("/", "sh", "-c", "kill -KILL "+s.halt(task, 1, some))
	s.halt(task, 2, some)
	s.run("/", "sbatch", "--partition=urgent", "--cpus-per-task=2", "--output=/dev/null", "--wrap=true")
	s.halt(task, 3, some)
	s.run("/", "scancel", "--partition=main")
	s.await("/", "", "squeue", "-h")
	listed := start(t, dir, program, "runs")
	listed.wait(0)
	if !regexp.MustCompile(`unfinished +[1-9]\d*/60 .* long\n`).MatchString(listed.said()) {
		t.Fatalf("the cancelled task left:\n%s", listed.said())
	}
	contains(t, said(), "with status 130", "with status 137", "PREEMPTION")

	contains(t, s.run(dir, "sh", name+".sh"), "with tasks 1.\nDepth 2")
	s.await("/", "", "squeue", "-h")
	contains(t, said(), "went on from its checkpoint")
	if n := strings.Count(said(), "] long: starting"); n != 5 || strings.Count(said(), ": starting") != 8 {
		t.Errorf("the first stage was started %d times, want 5, and each of the three others once", n)
	}
	contains(t, s.run(dir, "sh", name+".sh"), "The store has every run")

	want := weights(t, filepath.Join(dir, "undisturbed"))
	if got := weights(t, filepath.Join(dir, ".hybridnet")); len(want) != 4 || !maps.Equal(got, want) {
		t.Errorf("the cluster's %d models are not the %d that were trained undisturbed", len(got), len(want))
	}

	// Packing runs the cells with nothing allowed to train.
	pack := start(t, dir, program, "runs", "pack", book, "--set", "step=fit")
	pack.wait(0)
	contains(t, pack.said(), "4 runs (4 finished)", "landmarks are training rows", "rows of Titanic:")
	start(t, dir, program, "runs", "unpack", "my book-runs.zip", "--store", "theirs").wait(0)
	if !maps.Equal(weights(t, filepath.Join(dir, "theirs")), want) {
		t.Error("the pack has other models")
	}
}

// The program is the manual's, with a smaller search.
func TestSlurmRunsASearchWithOwnCode(t *testing.T) {
	t.Parallel()
	s := startSlurm(t)
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	recipe := regexp.MustCompile("(?s)```go\n(package main.*?)```").FindStringSubmatch(read(t, checkout, "docs/clusters.md"))[1]
	recipe = strings.NewReplacer("Trials: 40", "Trials: 6, Prune: study.Halving{}", "Epochs: 30", "Epochs: 4",
		`Options: "--time=1:00:00"`, "Tasks: 2").Replace(recipe)

	refused := report(t, newNotebook(t, "hybridnet", strings.TrimPrefix(recipe, "package main")))
	refused.wait(1)
	contains(t, refused.said(), "code of your own", "func main() {")

	dir := t.TempDir()
	write(t, dir, "main.go", recipe)
	said := logs(t, filepath.Join(dir, "cauchy.jobs"))
	for _, argv := range [][]string{{"mod", "init", "mine"}, {"work", "init", ".", checkout}, {"run", "."}} {
		cmd := exec.Command("go", argv...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=-ldflags=-s", "HYBRIDNET_STORE=")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", argv[0], err, out)
		}
	}
	stock := start(t, dir, program, "train", "cauchy.plan")
	stock.wait(1)
	contains(t, stock.said(), `registered as "cauchy/v1"`)

	s.run(dir, "sbatch", "cauchy.sh")
	s.await("/", "", "squeue", "-h")
	states := strings.Fields(s.run("/", "squeue", "-h", "--array", "--states=all", "-o", "%T"))
	if !slices.Equal(slices.Compact(states), []string{"COMPLETED"}) {
		t.Errorf("the tasks ended as %q", states)
	}
	contains(t, said(), "will submit the search's next round", "There is nothing left to train.", "The store has every run")
	listed := start(t, dir, program, "runs")
	listed.wait(0)
	contains(t, listed.said(), "holds 6 runs", " finished, ", " paused)")
}

func TestDetachedTrainingOutlivesItsNotebook(t *testing.T) {
	dir := newNotebook(t, "hybridnet", imports+"\n%%\nnb.Plan(\"a\", hybridnet.Run{Data: datasets.Spambase, Epochs: 3})",
		`!a.jobs/hybridnet-* train a.plan --detach | sed -n 's/.*process \([0-9]*\).*/\1/p' >pid && kill -STOP $(cat pid)`)
	cmd := report(t, dir)
	<-cmd.ended
	pid, err := strconv.Atoi(strings.TrimSpace(read(t, dir, "pid")))
	if err != nil || syscall.Kill(pid, syscall.SIGCONT) != nil || len(weights(t, filepath.Join(dir, ".hybridnet"))) > 0 {
		t.Fatalf("no training was left under way (%v)", err)
	}
	for deadline := time.Now().Add(patience); len(cmd.processes()) > 0 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	cmd.wait(0)
	contains(t, logs(t, filepath.Join(dir, "a.jobs"))(), "finished  3/3")
}
