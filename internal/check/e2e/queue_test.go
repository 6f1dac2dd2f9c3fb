//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// settled runs the last cell, and so waits for all that the kernel had been asked for. It must be the nth to run.
func (b tab) settled(last cell, n int) {
	b.t.Helper()
	b.until("no cell waits", func() bool { return !strings.Contains(b.text(".jp-InputPrompt"), "*") })
	b.run(last)
	b.finished(last, n)
}

const printsALine = "%%\nfmt.Println(\"ran\", \"last\")"

func TestRunAllStopsAtAnError(t *testing.T) {
	dir := newNotebook(t, "hybridnet", imports, "var run = hybridnet.Run{Epocs: 3}", printsALine, `fmt.Println("no mark")`)
	misspelt, last, unmarked := codeCell(2), codeCell(3), codeCell(4)
	_, address := startLab(t, dir)
	b := openTab(t, address.String())
	b.menu("Run", "Run All Cells")
	b.shows(misspelt, "Epocs")
	b.settled(last, 3)
	b.shows(last, "ran last")

	b.run(unmarked)
	b.shows(unmarked, "below a line that says %%")
}

func TestStopDropsTheWaitingCells(t *testing.T) {
	const endless = "%%\nrun.Epochs = 100000\nnb.Fit(run)"
	fit, last := codeCell(2), codeCell(4)
	_, address := startLab(t, newNotebook(t, "hybridnet", declarations, endless, endless, printsALine))
	b := openTab(t, address.String())
	b.menu("Run", "Run All Cells")
	b.shows(fit, "of 100000")
	b.interrupt()
	b.shows(fit, "checkpoint")
	b.settled(last, 3)
	if again := b.output(codeCell(3)); again != "" {
		t.Errorf("the next cell ran:\n%s", again)
	}
}

func TestStopWhileACellCompiles(t *testing.T) {
	// The compiler is started through a script, which hangs.
	script := filepath.Join(t.TempDir(), "hang")
	if err := os.WriteFile(script, []byte("#!/bin/sh\ntouch \"$0.started\"\nexec sleep 1000\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	slow, last := codeCell(1), codeCell(2)
	dir := newNotebook(t, "hybridnet", fmt.Sprintf("%%goflags -toolexec=%s\n%s", script, printsALine), "%goflags \"\"\n"+printsALine)
	cmd, address := startLab(t, dir)
	b := openTab(t, address.String())
	b.run(slow)
	b.until("the compiler has started", func() bool {
		_, err := os.Stat(script + ".started")
		return err == nil
	})
	b.interrupt()
	b.shows(slow, "Interrupted while the cell was being compiled")
	b.settled(last, 2)
	b.shows(last, "ran last")
	if running := fmt.Sprint(cmd.processes()); strings.Contains(running, "sleep 1000") {
		t.Errorf("the compiler is still running: %s", running)
	}
}
