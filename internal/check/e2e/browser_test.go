//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

// A tab is a notebook open in JupyterLab, in headless Chromium.
type tab struct {
	t    *testing.T
	page *rod.Page
}

// newPage starts a Chromium that finds no host but this one.
func newPage(t *testing.T) *rod.Page {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		var found bool
		path, found = launcher.LookPath()
		if !found {
			t.Fatal("there is no Chromium or Chrome on PATH: install one, as with `apt install chromium`")
		}
	}
	chromium := launcher.New().Bin(path).Leakless(false).UserDataDir(t.TempDir()).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").Set("disable-sync").
		Set("disable-background-networking").Set("disable-component-update").
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control, err := chromium.Launch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(control).WithPanic(func(v any) {
		t.Helper()
		t.Fatal(v)
	})
	return browser.MustConnect().MustPage()
}

func openTab(t *testing.T, address string) tab {
	t.Helper()
	// Tall, since JupyterLab only draws the cells in view.
	page := newPage(t).MustSetViewport(1280, 3000, 1, false)
	b := tab{t, page.MustNavigate(address)}
	t.Cleanup(func() { b.keep("end.png") })
	b.connected()
	return b
}

func (b tab) connected() {
	b.t.Helper()
	// JupyterLab 4.6 may call a connected GoNB's state unknown until it has run a cell.
	connected := regexp.MustCompile(`Go \(hybridnet\) \| (Idle|Unknown)`)
	b.until("the kernel is connected", func() bool { return connected.MatchString(b.text("#jp-main-statusbar")) })
}

// keep saves a picture of the page, which go test -artifacts does not delete.
func (b tab) keep(name string) {
	picture, err := b.page.Screenshot(false, nil)
	if err == nil {
		err = os.WriteFile(filepath.Join(b.t.ArtifactDir(), name), picture, 0o600)
	}
	if err != nil {
		b.t.Logf("no %s: %v", name, err)
	}
}

func (b tab) until(what string, done func() bool) {
	b.t.Helper()
	b.within(3*time.Minute, what, done)
}

func (b tab) within(limit time.Duration, what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting until %s; the notebook shows:\n%s", what, b.text(".jp-Notebook"))
		}
	}
}

// all returns a property of each element that matches selector.
func (b tab) all(selector, property string) (values []string) {
	// While JupyterLab redirects there is no page to ask, and so no element.
	found, err := b.page.Eval(`(s, p) => [...document.querySelectorAll(s)].map(e => e[p])`, selector, property)
	if err == nil {
		for _, v := range found.Value.Arr() {
			values = append(values, v.Str())
		}
	}
	return values
}

func (b tab) text(selector string) string { return strings.Join(b.all(selector, "innerText"), "\n") }

// A cell is a selector for one of a tab's cells.
type cell string

// codeCell counts from 1, which skips the title.
func codeCell(n int) cell {
	return cell(fmt.Sprintf(`.jp-CodeCell[data-windowed-list-index="%d"] `, n))
}

func (b tab) output(c cell) string    { return b.text(string(c) + ".jp-OutputArea") }
func (b tab) figures(c cell) []string { return b.all(string(c)+".jp-OutputArea img", "src") }
func (b tab) prompt(c cell) string    { return b.text(string(c) + ".jp-InputPrompt") }

// run clicks beside the cell and presses Ctrl-Enter.
func (b tab) run(c cell) {
	b.click(string(c) + ".jp-InputPrompt")
	b.page.KeyActions().Press(input.ControlLeft).Type(input.Enter).MustDo()
}

// finished waits until c shows that it was the nth cell to run.
func (b tab) finished(c cell, n int) {
	b.t.Helper()
	prompt := fmt.Sprintf("[%d]:", n)
	b.until("a cell shows "+prompt, func() bool { return b.prompt(c) == prompt })
}

// interrupt presses the toolbar's stop button.
func (b tab) interrupt() {
	b.click(`[data-command="notebook:interrupt-kernel"]`)
}

// click presses the mouse on the middle of an element.
func (b tab) click(selector string) {
	b.t.Helper()
	b.clickOn(b.page.Timeout(time.Minute).MustElement(selector))
}

func (b tab) clickOn(element *rod.Element) {
	b.t.Helper()
	// Not the element's own Click, which can wait for ever on a page that keeps changing.
	point := element.MustShape().OnePointInside()
	if point == nil {
		b.t.Fatalf("%s is not shown", element)
	}
	b.page.Mouse.MustMoveTo(point.X, point.Y).MustClick(proto.InputMouseButtonLeft)
}

// shows waits until a cell's output has had each of the words, in turn.
func (b tab) shows(c cell, words ...string) {
	b.t.Helper()
	for _, w := range words {
		b.until("the cell shows "+w, func() bool { return strings.Contains(b.output(c), w) })
	}
}

// menu chooses from JupyterLab's menus, by the label of one and then of its items.
func (b tab) menu(name string, items ...string) {
	b.t.Helper()
	page := b.page.Timeout(time.Minute)
	b.clickOn(page.MustElementR(".lm-MenuBar-itemLabel", "^"+name+"$"))
	for _, item := range items {
		b.clickOn(page.MustElementR(".lm-Menu-itemLabel", "^"+item+"$"))
	}
}

// save saves the notebook, and waits until its file holds a word.
func (b tab) save(dir, word string) {
	b.t.Helper()
	b.click(`[data-command="docmanager:save"]`)
	b.until("the notebook is saved", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, book))
		return strings.Contains(string(text), word)
	})
}
