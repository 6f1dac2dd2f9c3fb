//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func report(t testing.TB, dir string, args ...string) *command {
	t.Helper()
	return start(t, dir, append([]string{program, "report", book}, args...)...)
}

func TestReport(t *testing.T) {
	dir := newNotebook(t, "hybridnet", imports,
		"%%\nnb.Fit(hybridnet.Run{Data: datasets.Titanic, Epochs: 2})",
		"%%\nhere, _ := os.Getwd()\nfmt.Println(\"in\", here)\nfmt.Fprintln(os.Stderr, \"exit status 1\")")
	before := read(t, dir, book)

	report(t, dir).wait(0)
	contains(t, read(t, dir, "my book.html"), "<title>my book</title>", "Résumé", "data:image/png;base64,", "<table",
		`<span class="keyword">import</span>`, "in "+dir)

	report(t, dir, "-o", "out/executed.ipynb").wait(0)
	executed := read(t, dir, "out/executed.ipynb")
	contains(t, executed, `"in .\n"`, "From the store", `"execution_count": 3`)
	if n := strings.Count(executed, `"image/png": "`); n != 1 {
		t.Errorf("the fit left %d figures, want one", n)
	}
	for _, private := range []string{dir, "iopub"} {
		if strings.Contains(executed, private) {
			t.Errorf("the executed notebook holds %q", private)
		}
	}
	if read(t, dir, book) != before {
		t.Error("the notebook was changed")
	}

	report(t, dir, "--update").wait(0)
	contains(t, read(t, dir, book), `"in .\n"`, `"image/png": "`)
}

func TestReportNamesTheFailedCell(t *testing.T) {
	for name, c := range map[string]struct{ line, cause string }{
		"compile": {"misspelt()", "Line 2: undefined: misspelt"},
		"panic":   {"panic(42)", "panic: 42"},
		"exit":    {"os.Exit(1)", "exit status 1"},
		"signal":  {"syscall.Kill(os.Getpid(), syscall.SIGKILL); time.Sleep(time.Minute)", "signal: killed"},
		"kernel":  {"syscall.Kill(os.Getppid(), syscall.SIGKILL)", "Kernel died"},
		"library": {"nb.Fit(hybridnet.Run{Data: datasets.Titanic, Epochs: -1})", "Epochs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newNotebook(t, "hybridnet", imports, "%%\n"+c.line, "!touch reached")
			const earlier = "an earlier report"
			if err := os.WriteFile(filepath.Join(dir, "my book.html"), []byte(earlier), 0o600); err != nil {
				t.Fatal(err)
			}
			cmd := report(t, dir)
			cmd.wait(1)
			_, cause, _ := strings.Cut(cmd.said(), fmt.Sprintf("%s: cell 3 (In [2], %q) failed:", book, c.line))
			contains(t, cause, c.cause)
			if read(t, dir, "my book.html") != earlier {
				t.Error("the earlier report was replaced")
			}
			if _, err := os.Stat(filepath.Join(dir, "reached")); err == nil {
				t.Error("a later cell was run")
			}
		})
	}
}

func TestReportRunsANotebookForStockGoNB(t *testing.T) {
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := newNotebook(t, "gonb", fmt.Sprintf("!*go work init . %q\n%%noautoget", checkout), imports,
		"%%\nfmt.Printf(\"data: %v\", datasets.Spambase)")
	report(t, dir).wait(0)
	contains(t, read(t, dir, "my book.html"), "data: Spambase")
}

// The module is one that neither the library nor GoNB requires.
func TestCellsCanAddAModule(t *testing.T) {
	const cell = "import \"github.com/dustin/go-humanize\"\n%%\nfmt.Println(\"sum\", humanize.Comma(4200))"
	refused := report(t, newNotebook(t, "hybridnet", cell))
	refused.wait(1)
	contains(t, refused.said(), "!*GOPROXY= go get github.com/dustin/go-humanize")

	dir := newNotebook(t, "hybridnet", "!*GOPROXY= go get github.com/dustin/go-humanize@v1.0.1\n"+cell)
	report(t, dir).wait(0)
	contains(t, read(t, dir, "my book.html"), "sum 4,200")
}

func TestReportNeedsNoNetworkTheSecondTime(t *testing.T) {
	// A network of its own, with nothing but loopback.
	offline := []string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if out, err := exec.Command(offline[0], append(offline[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("cannot make a network namespace: %v: %s", err, out)
	}
	report(t, newNotebook(t, "hybridnet")).wait(0)

	dir := newNotebook(t, "hybridnet",
		"import \"gonum.org/v1/gonum/mat\"\n%%\nfmt.Println(\"trace\", mat.Trace(mat.NewDiagDense(2, []float64{3, 4})))",
		"%%\ngonbui.DisplayHTML(\"<b>bold</b>\")\ngonbui.Sync()",
		imports+"\nimport \"gonum.org/v1/plot\"\n%%\nnb.Show(plot.New())")
	start(t, dir, append(offline, program, "report", book)...).wait(0)
	contains(t, read(t, dir, "my book.html"), "trace 7", "<b>bold</b>", "data:image/png;base64,")
}

func TestInterruptedReportLeavesNothing(t *testing.T) {
	dir := newNotebook(t, "hybridnet", "%%\nsignal.Ignore(os.Interrupt)\nos.WriteFile(\"running\", nil, "+
		"0o600)\ntime.Sleep(time.Hour)")
	cmd := report(t, dir)
	cmd.until("the cell runs", func() bool {
		_, err := os.Stat(filepath.Join(dir, "running"))
		return err == nil
	})
	cmd.signal(os.Interrupt)
	cmd.wait(130)
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v, want the notebook and the cell's file", entries)
	}
}
