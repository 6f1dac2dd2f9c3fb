package hybridnet_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/kernels"
)

// childStore, in its environment, makes the test binary a child that fits runs into that store.
const childStore = "HYBRIDNET_TEST_CHILD_STORE"

// childFailed is a panic's status too, and no kill's.
const childFailed = 2

// stateful has two stages, and every sort of state that a checkpoint must hold.
func stateful(seed int) hn.Run {
	return tiny(hn.Dense{Units: 4}, hn.BatchNorm{}, hn.Dropout{Rate: 0.2}, hn.RFF{Features: 8}).
		Then(hn.Dense{Units: 3}, hn.Nystrom{Landmarks: 3, Redraw: 1, Carry: true}).Reseed(uint64(seed))
}

// everyHead is an ensemble of a deep process, a kernel machine and a net of quantiles, with formulas among them.
func everyHead() hn.Run {
	net := hn.Net{hn.Dense{Units: 3}, snakeFormula}
	r := hn.Ensemble(
		hn.Run{Net: net, Head: hn.GP{Kernel: kernels.RBF{}}},
		hn.Run{Head: hn.KernelRidge{Kernel: kernels.Laplacian{}, Learn: kernels.PerInput}},
		hn.Run{Net: net, Head: hn.Quantiles{}},
	)
	r.Data = drawn(80, fan)
	for _, i := range []int{0, 2} {
		r.Members[i].Trainer, r.Members[i].Epochs, r.Members[i].Batch = hn.Adam{Rate: 0.02}, 3, 20
	}
	return r
}

// childRun returns the run that a child's argument stands for: "heads", a seed of stateful, or a data file.
func childRun(arg string) hn.Run {
	if arg == "heads" {
		return everyHead()
	}
	if seed, err := strconv.Atoi(arg); err == nil {
		return stateful(seed)
	}
	return onFile(datasets.File{Path: arg, Ignore: []string{"padding"}})
}

// child says that it is ready and waits for the end of its input. For each argument
// it then prints the model's key, its first epoch's time and whether it was stored.
func child(store string, args []string) {
	fmt.Println()
	_, _ = io.ReadAll(os.Stdin)
	for _, arg := range args {
		m, err := hn.Fitter{Store: store, Checkpoint: time.Nanosecond, Threads: 1}.Fit(context.Background(), childRun(arg))
		if err != nil {
			log.Print(err)
			os.Exit(childFailed)
		}
		fmt.Println(m.Key, m.History[0].Time, m.FromStore)
	}
}

// A process is a child that is ready. Closing begin sets it off.
type process struct {
	*exec.Cmd
	begin  io.Closer
	output io.Reader
}

func spawn(t *testing.T, f hn.Fitter, args ...string) process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(os.Executable())(t), args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), childStore+"="+f.Store), os.Stderr
	p := process{cmd, must(cmd.StdinPipe())(t), must(cmd.StdoutPipe())(t)}
	check(t, cmd.Start())
	must(p.output.Read(make([]byte, 1)))(t)
	return p
}

// finish returns the fields of each line that p prints.
func (p process) finish(t *testing.T) (lines [][]string) {
	t.Helper()
	_ = p.begin.Close() // it may have begun
	text := must(io.ReadAll(p.output))(t)
	check(t, p.Wait())
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

// A child checkpoints at every step, so most kills fall in a write. Each child goes on from what
// the last one left, until one finishes. Four lines of them run side by side, since they mostly wait.
func TestKilledAtRandomMomentsResumesToTheSameBits(t *testing.T) {
	var lines sync.WaitGroup
	for _, arg := range []string{"0", "1", "2", "heads"} {
		lines.Go(func() { t.Run(arg, func(t *testing.T) { killAtRandom(t, arg, 50) }) })
	}
	lines.Wait()
}

func killAtRandom(t *testing.T, arg string, kills int) {
	r := childRun(arg)
	want, f := fit(t, r), hn.Fitter{Store: t.TempDir()}
	span, checkpoints := 10*time.Millisecond, 0
	for kills > 0 {
		p := spawn(t, f, arg)
		check(t, p.begin.Close())
		time.Sleep(rand.N(span))
		_ = p.Process.Kill() // it may have ended
		_ = p.Wait()         // with an error, if it was killed
		if damaged := files(t, f, "damaged"); len(damaged) > 0 || p.ProcessState.ExitCode() == childFailed {
			t.Fatalf("a child ended with %v, and set aside %q", p.ProcessState, damaged)
		}
		// The span follows the machine's speed, so that a run takes several kills.
		if m, err := f.Look(r); err == nil {
			wantSameEnsemble(t, m, want)
			f.Store, span = t.TempDir(), span/2+1
		} else {
			kills, span, checkpoints = kills-1, span*11/10, checkpoints+len(files(t, f, "checkpoints"))
		}
	}
	wantSameEnsemble(t, must(f.Fit(t.Context(), r))(t), want)
	if len(files(t, f, "damaged")) > 0 || checkpoints == 0 {
		t.Errorf("the kills left %d checkpoints, and %q are damaged", checkpoints, files(t, f, "damaged"))
	}
}

func TestEightProcessesShareAStore(t *testing.T) {
	f, args := hn.Fitter{Store: filepath.Join(t.TempDir(), "new")}, []string{"0", "1", "heads", "0", "1"}
	var all []process
	for i := range 8 {
		all = append(all, spawn(t, f, args[i%3:][:3]...))
	}
	for _, p := range all {
		check(t, p.begin.Close())
	}
	for i, p := range all {
		lines := p.finish(t)
		for j := range 3 {
			r := childRun(args[(i+j)%3])
			m := must(f.Look(r))(t)
			// Only its times tell one process's model from another's.
			wantSameEnsemble(t, m, fit(t, r))
			if lines[j][0] != m.Key || lines[j][1] != m.History[0].Time.String() {
				t.Errorf("process %d returned %q, which is not the store's model", i, lines[j])
			}
		}
	}
	if got := files(t, f, "*"); len(got) != 8 || len(files(t, f, "models")) != 8 {
		t.Errorf("the store has %q, want four stages, three members and their ensemble", got)
	}
}

// Cells are processes. They share what they know of a file that is large and has lain unchanged for some seconds.
func TestFileChangedBetweenCellsIsTrainedOnAgain(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	text := []byte("x,padding,y\n")
	for i := range 1100 {
		text = fmt.Appendf(text, "%d.5,%s,%d\n", i, strings.Repeat("-", 2000), i%2)
	}
	path, f := fileOf(t, string(text)).Path, hn.Fitter{Store: t.TempDir()}
	time.Sleep(3100 * time.Millisecond)
	cell := func() []string { return spawn(t, f, path).finish(t)[0] }
	first, second := cell(), cell()
	memos := must(filepath.Glob(filepath.Join(must(os.UserCacheDir())(t), "hybridnet", "files", "*")))(t)
	if second[0] != first[0] || second[2] != "true" || len(memos) == 0 {
		t.Fatalf("the cells gave %q and %q, and remembered %q", first, second, memos)
	}

	written := must(os.Stat(path))(t).ModTime()
	damage(t, path, func(text []byte) []byte { text[len("x,padding,y\n0.")]++; return text })
	check(t, os.Chtimes(path, written, written))
	if third := cell(); third[0] == first[0] || third[2] != "false" {
		t.Errorf("after an edit that keeps the size and the time, the cell gave %q", third)
	}
}
