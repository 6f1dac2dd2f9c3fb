//go:build linux

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
)

// The choice of many epochs is a fit that is sure to be under way.
const explored = imports + `
import "github.com/hybridnet-go/lab/hybridnet/study"

func hybrid(t *study.Trial) hybridnet.Run {
	r := hybridnet.Run{Data: datasets.Titanic, Trainer: hybridnet.RMSprop{Rate: t.Log("rate", 1e-4, 1e-2)}}
	r.Net = hybridnet.Net{hybridnet.RFF{Features: 16}}
	if r.Epochs = study.Choice(t, "epochs", 3, 100000); r.Epochs > 3 {
		r.L2 = t.Uniform("<b>L2</b>", 0, 0.01)
	}
	return r
}`

const exploredFigure = `%%
nb.Explore(func(t *study.Trial) *viz.Figure { return viz.ROC(nb.Fit(hybrid(t))) }, "rate", 0.0012)
fmt.Println("next line")`

// press types a key in one of Explore's controls.
func (b tab) press(c cell, control string, key input.Key) {
	b.page.MustEval(`s => document.querySelector(s).focus()`, string(c)+`[name="`+control+`"]`)
	b.page.Keyboard.MustType(key)
}

func TestExploreInLab(t *testing.T) {
	dir := newNotebook(t, "hybridnet", explored, "%%\nnb.Explore(hybrid)\nfmt.Println(\"next line\")", exploredFigure)
	declare, run, figure := codeCell(1), codeCell(2), codeCell(3)
	_, address := startLab(t, dir)
	b := openTab(t, address.String())
	shows, press := b.shows, b.press
	b.run(declare)
	b.finished(declare, 1)

	b.run(run)
	shows(run, "0.0001 to 0.01, log scale", "Rate: 0.001", "Trained on")
	press(run, "rate", input.ArrowRight)
	shows(run, "Rate: 0.0012")
	if got := b.text(string(run) + "output"); got != "0.0012" {
		t.Errorf("the readout is %q", got)
	}
	press(run, "epochs", input.ArrowDown)
	shows(run, "<b>L2</b>", "of 100000")
	b.keep("training.png")
	press(run, "epochs", input.ArrowUp)
	shows(run, "From the store", "Rate: 0.0012")
	if strings.Contains(b.output(run), "L2</b>") || strings.Contains(b.output(run), "test") || len(b.figures(run)) != 1 {
		t.Errorf("want one figure and no L2 or test score, got %d and\n%s", len(b.figures(run)), b.output(run))
	}
	b.keep("stored.png")
	b.click(string(run) + ".hybridnet-explore button")
	shows(run, `nb.Fit(nb.At(hybrid, "rate", 0.0012, "epochs", 3))`, "next line")
	b.finished(run, 2)

	// A fit within the function is cancelled too, and so is one by the stop button.
	b.run(figure)
	shows(figure, "from the store")
	press(figure, "epochs", input.ArrowDown)
	shows(figure, "of 100000")
	press(figure, "epochs", input.ArrowUp)
	shows(figure, "from the store")
	press(figure, "epochs", input.ArrowDown)
	shows(figure, "of 100000")
	b.interrupt()
	shows(figure, `(t))) }, "rate", 0.0012, "epochs", 100000, "<b>L2</b>", 0.005))`, "checkpoint", "Interrupted.")
	b.finished(figure, 3)
	if strings.Contains(b.output(figure), "next line") || len(b.all(".hybridnet-explore", "id")) > 0 {
		t.Errorf("the cell went on, or left its controls:\n%s", b.output(figure))
	}
}

func TestExploreInAReport(t *testing.T) {
	dir := newNotebook(t, "hybridnet", explored, exploredFigure)
	start(t, dir, program, "report", book).wait(0)
	page := read(t, dir, strings.TrimSuffix(book, filepath.Ext(book))+".html")
	contains(t, page, "nb.Show(nb.At(func(", "There are no controls here", "data:image/png")
	if strings.Contains(page, "hybridnet-explore") || strings.Contains(page, "No browser") {
		t.Error("the report has controls, or waited for a browser")
	}
}

const exploredWithAPanic = `%%
rates := []float64{0.001}
nb.Explore(func(t *study.Trial) *viz.Figure {
	m := nb.Fit(nb.At(hybrid, "rate", rates[t.Int("index", 0, 1)]))
	return viz.Curves(m)
}, "index", 0)`

func TestExploreSurvivesAPanicAndLeavesACellToPaste(t *testing.T) {
	declare, explore, next := codeCell(1), codeCell(2), codeCell(3)
	_, address := startLab(t, newNotebook(t, "hybridnet", explored, exploredWithAPanic, ""))
	b := openTab(t, address.String())
	b.run(declare)
	b.run(explore)
	b.shows(explore, "Trained on")
	if strings.Contains(b.output(explore), "test") {
		t.Errorf("a fit within the function shows its test scores:\n%s", b.output(explore))
	}
	b.press(explore, "index", input.ArrowRight)
	b.shows(explore, "panic: runtime error: index out of range")
	b.press(explore, "index", input.ArrowLeft)
	b.shows(explore, "From the store")
	b.click(string(explore) + ".hybridnet-explore button")
	b.finished(explore, 2)

	printed := b.all(string(explore)+".jp-OutputArea pre", "innerText")[0]
	b.click(string(next) + ".cm-content")
	b.page.MustInsertText(printed)
	b.run(next)
	b.finished(next, 3)
	if len(b.figures(next)) != 2 {
		t.Errorf("the pasted cell\n%s\nshows\n%s", printed, b.output(next))
	}
}

func TestAReloadEndsExploring(t *testing.T) {
	dir := newNotebook(t, "hybridnet", explored, "%%\nnb.Explore(hybrid)", "%%\nfmt.Println(\"free\", \"again\")")
	declare, explore, next := codeCell(1), codeCell(2), codeCell(3)
	_, address := startLab(t, dir)
	b := openTab(t, address.String())
	b.run(declare)
	b.run(explore)
	b.shows(explore, "Trained on")
	b.press(explore, "rate", input.ArrowRight)
	b.shows(explore, "Rate: 0.0012", "Trained on")
	b.save(dir, "hybridnet-explore")

	b.page.MustReload()
	b.shows(explore, "that ended the exploration")
	if strings.Contains(b.output(explore), "log scale") {
		t.Errorf("dead controls are shown:\n%s", b.output(explore))
	}
	b.connected()
	b.run(next)
	// Were the reload not heard of, three minutes of silence would end the cell.
	b.within(time.Minute, "the next cell runs", func() bool { return strings.Contains(b.output(next), "free again") })
}
