package nb

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"

	"github.com/janpfeifer/gonb/gonbui"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
	"github.com/hybridnet-go/lab/internal/jupyter/process"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/cluster"
)

// Slurm says what the tasks of a [Plan] ask of the cluster.
type Slurm struct {
	// Options are sbatch's, such as "--partition=gpu --gpus=1 --time=4:00:00".
	Options string

	// Tasks is the most that one array has; they share its runs. The default is a task a run, up to 1,000.
	Tasks int
}

// Plan trains nothing. It writes runs to a file for `hybridnet train` to fit, in
// the background or on other machines, after which the notebook finds them in
// the store. Each thing is a hybridnet.Run, a slice of them, a study, or a [Slurm].
//
//	nb.Plan("thesis.plan", grid, nb.Slurm{Options: "--gpus=1 --time=4:00:00"})
//
// Beside thesis.plan it writes thesis.sh, which submits it to Slurm, and a folder
// thesis.jobs with the program for the nodes. Of a search or a pruned grid it
// writes the round that is due, so call it again when that has been trained.
//
// Your own kernels and layers cannot leave a cell. Register them and call Plan in a
// main function instead. The nodes then run that program: given the arguments
// "train PLAN", Plan acts as that command and exits. A search that is planned in
// this way submits its further rounds by itself.
func Plan(path string, things ...any) {
	s := newScreen()
	if !gonbui.IsNotebook && len(os.Args) > 1 && os.Args[1] == "train" {
		os.Exit(actAsTrain(os.Args[2:]))
	}
	o := cluster.Order{Path: path, Store: store.Default(), Program: !gonbui.IsNotebook}
	for _, thing := range things {
		if slurm, ok := thing.(Slurm); ok {
			o.Options += "\n" + slurm.Options
			o.Tasks = cmp.Or(slurm.Tasks, o.Tasks)
		} else if !addWork(&o, thing) {
			fail(s, statusFailed, fmt.Sprintf("nb.Plan: a %T cannot be planned; give a hybridnet.Run, "+
				"a slice of them, a study or an nb.Slurm", thing))
		}
	}
	display := startLive(s.progress)
	display.show(frame{
		Progress: hybridnet.Progress{Run: hybridnet.Run{Name: path}, Status: "writing the plan and its program"},
	})
	w, err := cluster.Write(context.Background(), o)
	display.stop()
	if err != nil {
		s.withdraw()
		fail(s, statusFailed, fmt.Errorf("nb.Plan: %w", err))
	}
	s.table(planTable(w))
	s.flush()
}

// addWork adds runs or a study to an order, and reports whether thing is either.
func addWork(o *cluster.Order, thing any) bool {
	switch x := thing.(type) {
	case hybridnet.Run:
		o.Runs = append(o.Runs, x)
	case []hybridnet.Run:
		o.Runs = append(o.Runs, x...)
	case study.Study:
		o.Studies = append(o.Studies, x)
	default:
		return false
	}
	return true
}

func planTable(w *cluster.Written) *viz.Table {
	t := &viz.Table{Header: []string{"depth", "runs", "to train", "array size"}, Notes: w.Notes}
	runs, left := 0, 0
	for i, d := range w.Depths {
		row := []string{strconv.Itoa(i + 1), describe.Count(d.Runs), describe.Count(d.Left), describe.Count(d.Tasks)}
		t.Rows = append(t.Rows, row)
		runs += d.Runs
		left += d.Left
	}
	t.Title = fmt.Sprintf("%s: %s", w.Path, describe.Plural(runs, "run"))
	if left == 0 {
		t.Notes = append(t.Notes, "There is nothing left to train.")
		return t
	}
	word := process.ShellWord
	t.Notes = append(t.Notes, "On Slurm: sh "+word(w.Script),
		fmt.Sprintf("On one machine: %s train %s --detach", word(w.Program), word(w.Path)))
	if w.Unattended {
		t.Notes = append(t.Notes, "This is one round of the study. On Slurm the others follow by themselves.")
	} else if w.More {
		t.Notes = append(t.Notes, "This is one round of the study. When it has been trained, "+
			"run this cell again for the next.")
	}
	return t
}

// actAsTrain returns the exit status, which is as the hybridnet command's.
func actAsTrain(arguments []string) int {
	const statusMisused = 2
	var t cluster.Train
	flags := t.Flags()
	var paths []string
	for {
		if err := flags.Parse(arguments); errors.Is(err, flag.ErrHelp) {
			return 0
		} else if err != nil {
			return statusMisused
		}
		if flags.NArg() == 0 {
			break
		}
		paths = append(paths, flags.Arg(0))
		arguments = flags.Args()[1:]
	}
	if len(paths) != 1 {
		fmt.Fprintln(os.Stderr, "train takes the path of one plan, and the flags that -h lists")
		return statusMisused
	}
	ctx, stop := signal.NotifyContext(context.Background(), process.EndSignals()...)
	defer stop()
	err := t.Run(ctx, paths[0], os.Stdout, os.Stderr)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "Interrupted; run the same command to go on.")
		return statusInterrupted
	}
	fmt.Fprintln(os.Stderr, err)
	return statusFailed
}
