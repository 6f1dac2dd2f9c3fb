//go:build linux

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-rod/rod/lib/proto"
)

// Each would be markup, a formula or a command somewhere.
const (
	awkwardClass  = `<i>a</i> $b_1$ 5%`
	awkwardColumn = `=x|y & \input{z}`
	awkwardRun    = "`r` #1 {~^} [s](t) --u"
)

const proseWithFormulas = `## The kernel $k_\gamma$

Costs \\$5, with *γ* ≤ 1 "quotes" and [a link](other.md). $\newcommand{\norm}[1]{\lVert #1 \rVert}$

$$
k(x, y) = \exp\left(-\gamma \norm{x - y}^2\right) \approx \frac{2}{D} \sum_{i=1}^D z_i(x) z_i(y)
$$

\begin{align*}
A &= \begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix} \\
x &\in \mathbb{R}^d
\end{align*}

| map | cost |
|---|---:|
| RFF | $O(Dd)$ |

1. first
   - nested
2. second
`

// awkwardNotebook has formulas, a model with awkward names, and a table too wide and one too long for a page.
func awkwardNotebook(t *testing.T) (dir string) {
	dir = newNotebook(t, "hybridnet", imports+fmt.Sprintf(`
%%%%
// a remark in the code
m := nb.Fit(hybridnet.Run{Name: %q, Data: datasets.Split{Source: datasets.File{Path: "t.csv"}, Seed: 77}, Epochs: 2, Seed: 4242})
wide, long := &viz.Table{Rows: [][]string{nil}}, &viz.Table{Header: []string{"row"}}
for i := range 90 {
	long.Rows = append(long.Rows, []string{fmt.Sprint("row", i)})
	if i < 20 {
		wide.Rows[0] = append(wide.Rows[0], fmt.Sprint("column", i))
	}
}
nb.Show(datasets.File{Path: "t.csv"}, viz.Confusion(m), wide, long, "\x1b[31mred\x1b[0m \\end{code} 中")`, awkwardRun))
	var n map[string]any
	err := json.Unmarshal([]byte(read(t, dir, book)), &n)
	n["cells"] = append(n["cells"].([]any),
		map[string]any{"cell_type": "markdown", "metadata": map[string]any{}, "source": proseWithFormulas})
	text, _ := json.Marshal(n)
	rows := []byte(awkwardColumn + ",class\n")
	for i := range 60 {
		rows = fmt.Appendf(rows, "%d.5,%s\n", i*37%61, []string{awkwardClass, "plain"}[i%2])
	}
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, book), text, 0o600),
		os.WriteFile(filepath.Join(dir, "t.csv"), rows, 0o600)); err != nil {
		t.Fatal(err)
	}
	return dir
}

// shows checks the text that a reader of the awkward notebook's report sees.
func shows(t *testing.T, text string) {
	t.Helper()
	text = strings.Join(strings.Fields(text), " ")
	body, ending, _ := strings.Cut(text, "How these results were made")
	contains(t, body, awkwardClass, awkwardColumn, "column19", "row45", "row89", "Costs $5", `red \end{code}`)
	contains(t, ending, awkwardRun, "4242", "77", "GoNB v", "go1.", "threads")
	if !regexp.MustCompile(`[0-9a-f]{64}`).MatchString(ending) {
		t.Errorf("there is no digest in %s", ending)
	}
	for _, raw := range []string{`\gamma`, `\begin`, `\frac`, `\norm`} {
		if strings.Contains(body, raw) {
			t.Errorf("%s was not typeset", raw)
		}
	}
}

func output(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	if _, err := exec.LookPath(argv[0]); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, out)
	}
	return string(out)
}

// textOf returns what lies on a PDF's pages, and keeps the file for go test -artifacts.
func textOf(t *testing.T, dir, name string) string {
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name), []byte(read(t, dir, name)), 0o600); err != nil {
		t.Fatal(err)
	}
	return output(t, dir, "pdftotext", "-layout", name, "-")
}

func TestReportFormats(t *testing.T) {
	dir := awkwardNotebook(t)
	t.Run("html", func(t *testing.T) {
		report(t, dir, "-o", "r.html").wait(0)
		page := newPage(t)
		var mu sync.Mutex
		var requests []string
		go page.EachEvent(func(e *proto.NetworkRequestWillBeSent) {
			mu.Lock()
			defer mu.Unlock()
			if !strings.HasPrefix(e.Request.URL, "data:") {
				requests = append(requests, e.Request.URL)
			}
		})()
		page.MustNavigate("file://" + filepath.Join(dir, "r.html")).MustWaitLoad()
		shows(t, page.MustEval(`() => document.body.innerText`).Str())
		got := page.MustEval(`async () => { await document.fonts.ready; return [
			document.querySelectorAll("math[display=block]").length,
			[...document.fonts].some(f => f.family == "Formula" && f.status == "loaded"),
			[...document.images].filter(i => i.naturalWidth > 0).length,
			document.querySelectorAll("pre.code").length, document.scripts.length].join() }`).Str()
		if want := "2,true,2,1,0"; got != want {
			t.Errorf("displayed formulas, their font, pictures, cells and scripts are %s, want %s", got, want)
		}
		mu.Lock()
		defer mu.Unlock()
		if len(requests) != 1 {
			t.Errorf("the browser asked for %q, want the page alone", requests)
		}
	})
	t.Run("pdf", func(t *testing.T) {
		report(t, dir, "-o", "r.pdf", "--no-code").wait(0)
		text := textOf(t, dir, "r.pdf")
		shows(t, text)
		if strings.Contains(text, "a remark in the code") {
			t.Error("the code is in the report")
		}
		if strings.Contains(read(t, dir, "r.pdf"), "file://") {
			t.Error("the report links to a folder of this machine")
		}
	})
	t.Run("md", func(t *testing.T) {
		report(t, dir, "-o", "out/r.md").wait(0)
		contains(t, read(t, dir, "out/r.md"), proseWithFormulas, "```go\n", `| \<i>a\</i> \$b\_1\$ 5% |`,
			"![](r-md-figures/figure-2.png)", "## How these results were made")
		contains(t, read(t, dir, "out/r-md-figures/figure-2.png"), "PNG")
	})
	t.Run("tex", func(t *testing.T) {
		report(t, dir, "-o", "my paper.tex").wait(0)
		if log := output(t, dir, "pdflatex", "-halt-on-error", "-interaction=nonstopmode",
			"my paper.tex"); strings.Contains(log, "Overfull") {
			t.Errorf("something runs over the page:\n%s", log)
		}
		text := textOf(t, dir, "my paper.pdf")
		shows(t, text)
		contains(t, text, "a remark in the code", "[U+4E2D]")
		if vector := regexp.MustCompile(`figure-\d+\.pdf`); !vector.MatchString(read(t, dir, "my paper.tex")) {
			t.Error("no figure is a vector drawing")
		}
	})
}
