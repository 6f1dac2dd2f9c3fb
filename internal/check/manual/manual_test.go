package manual

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/jupyter/notebook"
)

func newPage(t *testing.T, name string) *page {
	t.Helper()
	l, err := openLibrary()
	if err != nil {
		t.Fatal(err)
	}
	return l.page(name)
}

func checkMarkdown(t *testing.T, name, text string) (err error) {
	t.Helper()
	p := newPage(t, name)
	for _, s := range snippetsOf(text) {
		err = errors.Join(err, p.check(s))
	}
	return err
}

func files(t *testing.T, patterns ...string) (names []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(root), pattern)
		names = append(names, found...)
	}
	if len(names) == 0 {
		t.Fatalf("no file matches %q", patterns)
	}
	return names
}

func TestPagesCompile(t *testing.T) {
	for _, name := range files(t, "README.md", "docs/*.md") {
		text, err := fs.ReadFile(os.DirFS(root), name)
		if err := errors.Join(err, checkMarkdown(t, name, string(text))); err != nil {
			t.Error(err)
		}
	}
}

func TestNotebooksCompileAndHaveTheirOutputs(t *testing.T) {
	folder := regexp.MustCompile(`[\s"'(>=]/(home|Users|root|tmp|var|opt|usr|mnt)/\S*`)
	for _, name := range files(t, "notebooks/*.ipynb") {
		n, err := notebook.Read(root + "/" + name)
		if err != nil {
			t.Fatal(err)
		}
		p, ran := newPage(t, name), 0
		for i, c := range n.Cells {
			if c.Type != "code" {
				continue
			}
			p.name = fmt.Sprintf("%s, cell %d", name, i+1)
			if err := p.check(snippet{string(c.Source), 1}); err != nil {
				t.Error(err)
			}
			ran++
			if string(c.Count) != fmt.Sprint(ran) {
				t.Errorf("%s was not run in turn: use `hybridnet report --update`", p.name)
			}
			outputs, _ := json.Marshal(c.Outputs)
			if path := folder.Find(outputs); path != nil {
				t.Errorf("%s shows a machine's folder: %s", p.name, path)
			}
		}
	}
}

func TestTheConvention(t *testing.T) {
	page := func(blocks ...string) string {
		return "```go\n" + strings.Join(blocks, "\n```\ntext\n```go\n") + "\n```\n"
	}
	for text, want := range map[string]string{
		page("var r = hybridnet.Run{}", "!ls\n%%\nnb.Fit(r)"):                  "",
		page("var a, b = 1, 2", "func a() {}\n%%\na()"):                        "",
		page("type k int\nfunc (k) f() {}", "func (k) f(int) {}", "k(0).f(1)"): "",
		page("m, err := hybridnet.Fit(ctx, run)\nreturn err"):                  "",
		page("func run() {}", "run()"):                                         "",
		page("var log = 1", "log++"):                                           "",
		page(`import "math/rand/v2"`, "rand.N(3)"):                             "",
		page("package main\nimport \"fmt\"\nfunc main() { fmt.Println() }"):    "",
		"<!-- go: var n int -->\n" + page("n++"):                               "",
		"```\nnot Go\n```\n":                                                   "",

		page("a := 1", "a++"):                               "p.md:6: undefined: a",
		page("\nhybridnet.Run{Epoch: 1}.Then()"):            "p.md:3: unknown field Epoch",
		page("%%\nnb.Fit(run)"):                             "undefined: run",
		page("%%\na := 1"):                                  "declared and not used",
		page("package main\nfunc main() { fmt.Println() }"): "undefined: fmt",
		page("nb.Fit(…)"):                                   "neither declarations",
		page(`import "no/such/package"`):                    "could not import",
		page("describe.Count(1)"):                           "undefined: describe",
	} {
		err := checkMarkdown(t, "p.md", text)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%sgot %v, want %q", text, err, want)
		}
	}
}
