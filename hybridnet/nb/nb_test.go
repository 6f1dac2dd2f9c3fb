//go:build unix

package nb

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/janpfeifer/gonb/gonbui/protocol"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/hybridnet/viz"
)

func small(epochs int) hybridnet.Run {
	return hybridnet.Run{
		Data:   datasets.Spambase,
		Net:    hybridnet.Net{hybridnet.Dense{Units: 16}, hybridnet.RFF{Features: 64}},
		Epochs: epochs,
	}
}

func wild() hybridnet.Run {
	r := small(5)
	r.Name, r.Net = "wild", hybridnet.Net{hybridnet.Dense{Units: 16}, hybridnet.Dense{Units: 16}}
	r.Trainer = hybridnet.SGD{Rate: 1e12}
	return r
}

// unstable gets through an epoch before it diverges: each step multiplies the weights by 1 − 2·L2·Rate.
func unstable() hybridnet.Run {
	r := wild()
	r.Net, r.L2, r.Trainer, r.Schedule, r.Epochs = hybridnet.Net{}, 1, hybridnet.SGD{Rate: 1.5}, hybridnet.Constant{}, 20
	return r
}

// solved is a regression on so many inputs that takes one pass.
func solved(inputs int) hybridnet.Run {
	x := mat.NewDense(50, inputs, floats.Span(make([]float64, 50*inputs), 0, 1))
	return hybridnet.Run{Data: datasets.Matrix{X: x, Y: x.ColView(0)}, Net: hybridnet.Net{}, Trainer: hybridnet.Ridge{}}
}

func invalid() hybridnet.Run { return small(-1) }

var cells = map[string]func(){
	"fit":            func() { Fit(small(3)) },
	"endless":        func() { Fit(small(1e6)); fmt.Println("went on") },
	"argument":       func() { Show(viz.Confusion(Fit(small(3).Then(hybridnet.RFF{Features: 32})))) },
	"invalid":        func() { Fit(invalid()); fmt.Println("went on") },
	"diverges":       func() { Fit(wild()); fmt.Println("went on") },
	"diverges later": func() { Fit(unstable()); fmt.Println("went on") },
	"all": func() {
		for _, m := range func() []*hybridnet.Model { return FitAll(small(3), wild(), wild().Then(), small(4)) }() {
			fmt.Println(m.Stop)
		}
	},
	"all, one invalid": func() { FitAll(small(3), invalid()) },
	"grid":             func() { Study(rates(1e-3, 1e12)) },
	"wider grid":       func() { Show(viz.Bands(Study(rates(1e-3, 1e-2, 1e12)))) },
	"search":           func() { Study(study.Search{Trials: 10, Prune: study.Halving{}, Run: rates(1e-4, 1e-3, 1e-2).Run}) },
	"no study":         func() { Study(study.Grid{}) },
	"endless study":    func() { Study(study.Grid{Run: func(*study.Trial) hybridnet.Run { return small(1e6) }}) },
	"solved, wide":     func() { Fit(solved(3)) },
	"solved, explored": func() { Explore(func(*study.Trial) hybridnet.Run { return solved(3) }) },
	"none":             func() { FitAll() },
	"show": func() {
		m := Fit(small(3))
		Show(nil, "text", viz.NewPlot(), small(3), m, []*hybridnet.Model{m}, datasets.Titanic, mat.NewDense(100, 100, nil))
	},
	"show an error":        func() { Show("before", errors.New("it broke"), "after") },
	"show a failed figure": func() { Show("before", viz.Curves(nil), "after") },
	"show a nil model":     func() { Show("before", (*hybridnet.Model)(nil), "after") },
}

func TestFitLeavesOneFigureAndASummaryAndThenUsesTheStore(t *testing.T) {
	dir := t.TempDir()
	first := runCell(t, dir, "fit")
	first.check(t, 0, "figure table")
	contains(t, first.text(), "Trained on cpu", "Gamma: ", "Epochs: 3", "majority baseline")
	if _, err := os.Stat(filepath.Join(dir, ".hybridnet")); err != nil {
		t.Error(err)
	}
	img, err := png.Decode(bytes.NewReader(first.outputs[0].Data[protocol.MIMEImagePNG].([]byte)))
	if err != nil {
		t.Fatal(err)
	}
	if shown := first.outputs[0].Metadata["image/png"].(map[string]int)["width"]; img.Bounds().Dx() != 2*shown {
		t.Errorf("%d pixels are shown %d wide, want half", img.Bounds().Dx(), shown)
	}

	again := runCell(t, t.TempDir(), "fit", "HYBRIDNET_STORE="+filepath.Join(dir, ".hybridnet"))
	again.check(t, 0, "figure table")
	contains(t, again.text(), "From the store")
	if again.updates > 0 {
		t.Errorf("a stored run drew %d live frames", again.updates)
	}
}

func TestASolvedRunLeavesItsFit(t *testing.T) {
	wide := runCell(t, t.TempDir(), "solved, wide")
	wide.check(t, 0, "figure table")
	contains(t, wide.text(), "y0: RMSE")
	runCell(t, t.TempDir(), "solved, explored").check(t, 0, "text table")

	m, err := hybridnet.Fit(t.Context(), solved(1))
	if err != nil {
		t.Fatal(err)
	}
	for choosing, want := range map[bool]string{false: "test row", true: "validation row"} {
		legend := outcomeFigure([]*hybridnet.Model{m}, choosing).Legend
		if legend[0].Label != "prediction" || legend[len(legend)-1].Label != want {
			t.Errorf("the legend runs from %q to %q, want %q last", legend[0].Label, legend[len(legend)-1].Label, want)
		}
	}
}

func TestAnEnsembleIsShownWithItsMembers(t *testing.T) {
	r := hybridnet.Ensemble(solved(1), solved(1).Then(hybridnet.RFF{Features: 4}))
	contains(t, runTable(r).String(), "ensemble of 2", "Net{RFF{Kernel: RBF{", "Trainer: Ridge")
	var headings string
	m, err := hybridnet.Fitter{Progress: func(p hybridnet.Progress) { headings += frame{Progress: p}.heading() }}.Fit(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, headings, "member 1 of 2")
	if text := summaryOf(m, true).String(); strings.Contains(text, "test") || !strings.Contains(text, "weight") {
		t.Errorf("for choosing by, the summary is\n%s", text)
	}
}

func TestFitAsAnArgumentLeavesOneLine(t *testing.T) {
	o := runCell(t, t.TempDir(), "argument")
	o.check(t, 0, "table figure")
	line, note, _ := strings.Cut(o.outputs[0].Data[protocol.MIMETextPlain].(string), "\n")
	if !strings.Contains(line, "kept epoch") || strings.Contains(note, "\n") || !strings.Contains(note, "still improving") {
		t.Errorf("got %q, and then %q", line, note)
	}
	contains(t, o.text(), "nonspam")
}

func TestInterruptCheckpointsAndFailsTheCellInTime(t *testing.T) {
	dir := t.TempDir()
	epochIn := regexp.MustCompile(`^epoch (\d+)\.`)
	// interruptAt returns the first epoch shown, and stops the cell at its second frame in or after the given one.
	interruptAt := func(epoch int) (o outcome, first, last int) {
		var sent time.Time
		pictures := map[string]bool{}
		o = watchCell(t, dir, "endless", func(d protocol.DisplayData, cell *os.Process) {
			match := epochIn.FindStringSubmatch(d.Data[protocol.MIMETextPlain].(string))
			if match == nil || !sent.IsZero() {
				return
			}
			last, _ = strconv.Atoi(match[1])
			if len(pictures) == 0 {
				first = last
			}
			picture, _, _ := strings.Cut(d.Data[protocol.MIMETextHTML].(string), "<progress")
			pictures[picture] = true
			if len(pictures) > 1 && last >= epoch {
				sent = time.Now()
				for range 2 { // as a kernel that is interrupted by signal does
					_ = cell.Signal(os.Interrupt)
				}
			}
		})
		if took := time.Since(sent); took > 5*time.Second {
			t.Errorf("stopping took %v", took)
		}
		return o, first, last
	}
	o, _, stopped := interruptAt(3)
	o.check(t, statusInterrupted, "figure table")
	contains(t, o.stderr, "interrupted after", "go on from its checkpoint\n")
	if o.stdout != "" {
		t.Errorf("the cell %s", o.stdout)
	}
	if _, resumed, _ := interruptAt(0); resumed < stopped {
		t.Errorf("stopped in epoch %d but went on from %d", stopped, resumed)
	}
}

func TestFailuresEndTheCellWithAMessage(t *testing.T) {
	for _, c := range []struct{ cell, kinds, message string }{
		{"invalid", "", "Epochs"},
		{"all, one invalid", "", "run 2 of 2"},
		{"show an error", "text", "it broke"},
		{"show a failed figure", "text", "viz.Curves: the model is nil"},
		{"show a nil model", "text", "*hybridnet.Model is nil"},
		{"diverges", "table", "Rate"}, // no epoch, so no curves
		{"diverges later", "figure table", "Rate"},
	} {
		t.Run(c.cell, func(t *testing.T) {
			o := runCell(t, t.TempDir(), c.cell)
			o.check(t, statusFailed, c.kinds)
			contains(t, o.stderr, c.message)
			if o.stdout != "" {
				t.Errorf("the cell %s", o.stdout)
			}
		})
	}
}

func TestFitAllGoesOnPastADivergedRun(t *testing.T) {
	o := runCell(t, t.TempDir(), "all")
	o.check(t, 0, "figure table")
	if want := "all epochs done\ndiverged\ndiverged\nall epochs done\n"; o.stdout != want {
		t.Errorf("got %q, want %q", o.stdout, want)
	}
	contains(t, o.text(), "wild (diverged)", "in stage 1 (diverged)", "Rate", "4 runs")
	runCell(t, t.TempDir(), "none").check(t, 0, "")
}

func TestShow(t *testing.T) {
	o := runCell(t, t.TempDir(), "show")
	o.check(t, 0, "figure table text figure table table table table table")
	contains(t, o.text(), "Batch: 128", "Titanic: 2,201 rows", "100×100 matrix", "…")
}

func TestOutsideANotebook(t *testing.T) {
	o := runCell(t, t.TempDir(), "show", protocol.GONB_PIPE_ENV+"=")
	o.check(t, 0, "")
	contains(t, o.stdout, "Trained on cpu", "text\n[figure]\n", "Titanic: 2,201 rows")
	if strings.ContainsAny(o.stdout+o.stderr, "\r\x1b") {
		t.Errorf("a log has control characters: %q", o.stdout+o.stderr)
	}
}
