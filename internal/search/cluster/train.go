package cluster

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search"
)

// Train is the train command. Its flags are the standard library's, since a
// user's own program offers them too, through package nb, which every cell links.
type Train struct {
	shard                Shard
	depth, arrays        int
	fitter               search.Fitter
	json, status, detach bool
}

// ArraysFlag is the flag that only the script uses.
const ArraysFlag = "arrays"

// Flags returns the flags that set t.
func (t *Train) Flags() *flag.FlagSet {
	f := flag.NewFlagSet("train", flag.ContinueOnError)
	f.Var(&t.shard, "shard", "train only this share of the plan (default: by Slurm's array index, or all of it)")
	f.Func("depth", "train only the runs `N` stages deep", count(&t.depth))
	f.Func("workers", "train `N` runs at once (default: one a GPU, or small ones one a core)", count(&t.fitter.Workers))
	f.Func(ArraysFlag, "for the script: list the arrays, of at most `N` tasks, that have work left", count(&t.arrays))
	f.StringVar(&t.fitter.Store, "store", "", "the store's `FOLDER` (default: $HYBRIDNET_STORE, or the plan's)")
	f.BoolVar(&t.json, "json", false, "print the results as JSON")
	f.BoolVar(&t.status, "status", false, "train nothing, and print how far the runs have got")
	f.BoolVar(&t.detach, "detach", false, "go on in the background, even after a logout")
	return f
}

// count returns a flag's parser, which sets n to a whole number from 1.
func count(n *int) func(string) error {
	return func(text string) (err error) {
		*n, err = strconv.Atoi(text)
		if err != nil || *n < 1 {
			return errors.New("give a whole number from 1")
		}
		return nil
	}
}

// Run trains the plan at path. Results go to stdout and progress to stderr. It
// fails if any run does, after training the others; divergence is a result.
func (t *Train) Run(ctx context.Context, path string, stdout, stderr io.Writer) error {
	if t.detach && (t.json || t.status) {
		return errors.New("--detach prints no results: ask for them later, with --status")
	}
	p, err := Read(path)
	if err != nil {
		return err
	}
	p.Store = cmp.Or(t.fitter.Store, p.Store)
	if p.Earlier {
		fmt.Fprintln(stderr, EarlierNote)
	}
	if t.arrays > 0 {
		return t.printArrays(ctx, p, stdout, stderr)
	}
	if t.depth > len(p.widths()) {
		return fmt.Errorf("%s has no depth %d: its deepest is %d", path, t.depth, len(p.widths()))
	}
	if t.shard.N == 0 {
		t.shard, err = arrayShard()
		if err != nil {
			return err
		}
	}
	stages := p.share(t.depth, t.shard)
	r := p.report(stages)
	if t.status {
		p.look(r.jobs)
		for _, line := range Failures(r.jobs) {
			fmt.Fprintln(stderr, line)
		}
		return cmp.Or(r.print(stdout, t.json), cmp.Or(r.refusals...))
	}
	if err := store.Store(p.Store).CheckWritable(); err != nil {
		return fmt.Errorf("%w: name another with --store", err)
	}
	if t.detach {
		return t.startDetached(path, p.Store, stdout)
	}
	host, _ := os.Hostname()
	fmt.Fprintf(stderr, "Taking %d of the plan's %s on %s, and training those that %s lacks\n", len(r.jobs),
		describe.Plural(len(p.Stages), "run"), host, p.Store)
	t.fitter.Store = p.Store
	t.fitter.Progress = r.logTo(stderr)
	p.forget(stages)
	interrupted := t.fitter.Train(model.Planned(ctx), r.jobs)
	lost := p.recordFailures(r)
	return cmp.Or(r.print(stdout, t.json), interrupted, lost)
}

// EarlierNote is what a user should know of a plan whose results version is an earlier one.
const EarlierNote = "An earlier release wrote this plan. Its runs have new keys, " +
	"and keep that release's default trainer and epochs; to get today's defaults, write the plan again."

// left reports for each stage whether there is some of it to train.
func (p *Plan) left() (left []bool) {
	for _, j := range p.Look() {
		left = append(left, !j.Reached() || state(j) == failed)
	}
	return left
}

// printArrays also fetches the built-in sets: it runs on a login node, and compute nodes often have no network.
func (t *Train) printArrays(ctx context.Context, p *Plan, stdout, stderr io.Writer) error {
	if err := store.Store(p.Store).CheckWritable(); err != nil {
		return fmt.Errorf("%w: set %s to a folder that the nodes share", err, store.Variable)
	}
	left := p.left()
	tried := map[string]bool{}
	for i, s := range p.Stages {
		if !left[i] || tried[s.Data.Digest] {
			continue
		}
		tried[s.Data.Digest] = true
		if s.Err != nil {
			fmt.Fprintf(stderr, "Warning: some runs will fail: %v\n", s.Err)
		}
		if s.Data.Rows > 0 {
			continue
		}
		if _, err := sources.Open(ctx, s.Data, nil); err != nil {
			fmt.Fprintf(stderr, "Warning: the tasks may lack their data, as this machine does: %v\n", err)
		}
	}
	for _, line := range p.arrays(t.arrays, left) {
		fmt.Fprintln(stdout, line)
	}
	return ctx.Err()
}

// startDetached starts this program again, with a log for its output.
func (t *Train) startDetached(path, store string, stdout io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(jobsFolder(path), 0o777); err != nil {
		return err
	}
	logPath := filepath.Join(jobsFolder(path), time.Now().Format("train-2006-01-02-150405.log"))
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	// The last of a flag wins, and none may follow a "--".
	arguments := os.Args[1:]
	end := slices.Index(append(slices.Clip(arguments), "--"), "--")
	cmd := exec.Command(self, slices.Concat(arguments[:end], []string{"--detach=false"}, arguments[end:])...)
	cmd.Stdout, cmd.Stderr = log, log
	process.Outlive(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "Training into %s as process %d, whose log is %s.\n`kill %[2]d` stops it, "+
		"and the same command goes on from there.\n", store, cmd.Process.Pid, log.Name())
	return cmd.Process.Release()
}
