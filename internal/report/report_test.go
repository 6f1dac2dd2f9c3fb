package report

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/jupyter/setup"
	"github.com/hybridnet-go/lab/internal/model"
)

func made(t *testing.T, path string, d Document) (*Report, string) {
	t.Helper()
	r, err := Make(t.Context(), d, path)
	if err != nil {
		t.Fatal(err)
	}
	return r, string(r.Content)
}

func prose(markdown string) Document { return Document{Blocks: []Block{{Markdown: markdown}}} }

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, w := range words {
		if !strings.Contains(text, w) {
			t.Errorf("%q is not in:\n%s", w, text[max(0, len(text)-2500):])
		}
	}
}

func TestWhatIsAFormula(t *testing.T) {
	for markdown, want := range map[string]string{
		`$a_1 * b_2$ and $c$`:                   `<a_1 * b_2> and <c>`,
		"$$\nx\n=\n- y\n$$":                     "<<x\n=\n- y>>",
		"> $$a\n> b$$":                          "> <<a\nb>>",
		`\begin{align*}a\\b\end{align*}`:        `<<\begin{align*}a\\b\end{align*}>>`,
		`\\(a\\) \\[b\\]`:                       `<a> <<b>>`,
		`\$5 or \\$6, $\$$`:                     `\$5 or \$6, <\$>`,
		"`$HOME` and `$PATH`":                   "`$HOME` and `$PATH`",
		"```sh\n$a $b\n```\n\n    $c $d\n\n$e$": "```sh\n$a $b\n```\n\n    $c $d\n\n<e>",
		"$5\n\nor $6":                           "$5\n\nor $6",
	} {
		lifted, restore := liftFormulas(markdown, func(f tex) string {
			if f.display {
				return "<<" + f.body + ">>"
			}
			return "<" + f.body + ">"
		})
		if got := restore(lifted); got != want {
			t.Errorf("%q gives %q, want %q", markdown, got, want)
		}
	}
}

func TestHTMLHoldsItsFormulasAndFetchesNothing(t *testing.T) {
	d := prose(`$\newcommand{\R}{\mathbb{R}}\newcommand{\half}{\frac12}$ $$\half \in \R \label{a}$$ $\nosuch<b>$`)
	r, page := made(t, "r.html", d)
	contains(t, page, `<code class="unset">\half \in`)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "install pandoc") {
		t.Errorf("with no pandoc the warnings are %q", r.Warnings)
	}
	var err error
	d.Pandoc, err = exec.LookPath("pandoc")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	r, page = made(t, "r.html", d)
	contains(t, page, "<mfrac><mn>1</mn><mn>2</mn></mfrac>", "data:font/otf", `<code class="unset">\nosuch&lt;b&gt;</code>`)
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], `unexpected control sequence \nosuch`) {
		t.Errorf("the warnings are %q", r.Warnings)
	}
	if found := regexp.MustCompile(`url\([^d].{0,40}|<script|<link`).FindString(page); found != "" {
		t.Errorf("the page has %s", found)
	}
	if _, page := made(t, "r.html", prose("no formula")); len(page) > 10000 {
		t.Errorf("a page with no formula has %d bytes", len(page))
	}
}

func TestPicturesGoWithTheReport(t *testing.T) {
	var dot bytes.Buffer
	if err := png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	p := Picture{Type: "image/png", Content: dot.Bytes()}
	d := Document{Dir: t.TempDir(), Blocks: []Block{{Picture: &p}, {
		Markdown: "![a](my%20dot.png) ![b](attachment:b.png) <img src=\"my dot.png\" width=9> `![a](my%20dot.png)` " +
			"![](gone.png) ![](https://example.invalid/x.png)",
		Attachments: map[string]Picture{"b.png": p},
	}}}
	if err := os.WriteFile(filepath.Join(d.Dir, "my dot.png"), p.Content, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, use := range map[string]string{
		"a.html": p.dataURL(), "50% b.md": "50-b-md-figures/figure-", "c.TEX": `\includegraphics{c-tex-figures/figure-`,
	} {
		r, text := made(t, path, d)
		if got := strings.Count(text, use); got != 4 || path != "a.html" && !bytes.Equal(r.Figures["figure-4.png"], p.Content) {
			t.Errorf("%s shows %d pictures and has %d beside it, want 4", path, got, len(r.Figures))
		}
		contains(t, strings.Join(r.Warnings, "\n"), "gone.png", "x.png is not in the report: it needs the network")
	}
}

func TestCodeAndOutputStayText(t *testing.T) {
	const awkward = "</pre><b>$x$ \\end{code}\\input{y} 5% ```"
	d := Document{
		Title: awkward, Blocks: []Block{{Code: "f(`" + awkward + "`)"}, {Text: "10%\r\x1b[31m" + awkward + "\x1b[0m\x07\r\n"}},
	}
	for path, want := range map[string]string{
		"r.html": "<pre>&lt;/pre&gt;&lt;b&gt;$x$ \\end{code}\\input{y} 5% ```</pre>",
		"r.md":   "````text\n" + awkward + "\n````",
		"r.tex":  `\textbackslash{}end\{code\}\textbackslash{}input\{y\}\ 5\%`,
	} {
		_, text := made(t, path, d)
		contains(t, text, want)
		if path == "r.html" && strings.Contains(text, "<b>") || path == "r.tex" && strings.Contains(text, `\input`) {
			t.Errorf("markup got into %s:\n%s", path, text)
		}
	}
}

func TestProseAsLaTeX(t *testing.T) {
	r, text := made(t, "r.tex", prose("# A & *b*\n\n3. `a_b --c` \"γ\" [d](https://example.invalid/#e)\n\n| f | g "+
		"|\n|---|--:|\n| $γ_1$ | 中 |\n\n$\\newcommand{\\h}[1]{{#1}^2}\\DeclareMathOperator*{\\m}{min}$"))
	contains(t, text, `\section{A \& \emph{b}}`, `\endcsname}{2}`,
		`\texttt{a\_b\ -\kern0pt{}-c} “$\gamma$” \href{https://example.invalid/\#e}{d}`,
		"[l]{lr}", `\(\text{$\gamma$}_1\) & 中`, `\lacking{中}{4E2D}`,
		"\n\\newcommand{\\h}[1]{{#1}^2}\\def\\m{\\operatorname*{min}}\n")
	contains(t, strings.Join(r.Warnings, ""), "may lack 中:")
}

func TestProvenance(t *testing.T) {
	run := func(name, digest, device string, seed uint64) model.Summary {
		return model.Summary{Name: name, Data: "t.csv", Digest: digest, Device: device, Seed: seed, SplitSeed: 9, Results: 1}
	}
	p := Provenance{Notebook: "n.ipynb", Parameters: []string{"size=quick"},
		Setup: &setup.Setup{Module: "../..", Go: setup.Toolchain{Version: "go1.99"}},
		Runs: []model.Summary{
			run("a|b", "f1", "cpu", 7), run("a|b", "f1", "cpu", 1), run("a|b", "f1", "cpu", 0), run("a|b", "f1", "gpu", 2), run("c",
				"e2", "cpu", 0),
		}}
	_, text := made(t, "r.md", Document{Blocks: p.Blocks(t.Context())})
	contains(t, text, "n.ipynb, size=quick", "go1.99, GoNB "+setup.GoNB.Version+", gonum v", "results version 1",
		`| a\|b | 3 | t.csv | 0–1, 7 | 9 | cpu |`, `| a\|b | 1 | t.csv | 2 | 9 | gpu |`, "| c | 1 | t.csv (2) |", "| t.csv | f1 |",
		"| t.csv (2) | e2 |")
}

func TestAMissingBrowserIsExplained(t *testing.T) {
	t.Setenv(BrowserVariable, filepath.Join(t.TempDir(), "absent"))
	if _, err := Browser(); err == nil || !strings.Contains(err.Error(), BrowserVariable) {
		t.Errorf("got %v", err)
	}
	t.Setenv(BrowserVariable, "true")
	dir := t.TempDir()
	_, err := Make(t.Context(), prose("a"), filepath.Join(dir, "r.pdf"))
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "it wrote none") || len(left) > 0 {
		t.Errorf("a program that prints nothing gives %v, and leaves %v", err, left)
	}
}
