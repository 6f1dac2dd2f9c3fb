package viz

import (
	"errors"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
)

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}

func TestTextLinesUp(t *testing.T) {
	table := &Table{
		Title:  "T",
		Header: []string{"name", "two\nlines"},
		Rows:   [][]string{{"猫", "1.5"}, {"a\x1b\nb", "10.25"}, {"short"}},
		Notes:  []string{"note"},
	}
	const want = `T
         two
name   lines
猫       1.5
a  b   10.25
short

note`
	if got := table.String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLimitLeavesOutTheMiddleOfEveryPart(t *testing.T) {
	part := &Table{}
	for i := range 10 {
		part.Rows = append(part.Rows, []string{strconv.Itoa(i)})
	}
	table := &Table{More: []*Table{part, nil}, Limit: 3}
	if got, want := table.String(), "0\n1\n… 7 more rows\n9"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	contains(t, table.HTML(), "7 more rows")
	contains(t, table.LaTeX(), "7 more rows")
	table.Limit = 0
	if strings.Contains(table.String(), "more") {
		t.Errorf("rows are left out with no limit:\n%s", table)
	}
}

func everywhere(name string) *Table {
	return &Table{Title: name, Header: []string{name}, Rows: [][]string{{name}}, Notes: []string{name}}
}

func TestHTMLKeepsNamesAsText(t *testing.T) {
	page := everywhere(hostile).HTML()
	if strings.Contains(page, "<b><span>$") || regexp.MustCompile(`\$[^<]*\$`).MatchString(page) {
		t.Errorf("a browser or MathJax would read the name as markup:\n%s", page)
	}
	shown := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
	if n := strings.Count(shown, hostile); n != 4 {
		t.Errorf("the name shows %d times of 4 in %q", n, shown)
	}
}

func TestLaTeXKeepsNamesAsText(t *testing.T) {
	const want = `\textless{}b\textgreater{}\$x\_1\$ \& 5\% \textbackslash{}input\{y\} {[}$\gamma$$\omega${]}`
	if got := everywhere(hostile + " [γω]").LaTeX(); strings.Count(got, want) != 4 {
		t.Errorf("want %s four times in\n%s", want, got)
	}
}

func TestLaTeXCompiles(t *testing.T) {
	if _, err := exec.LookPath("pdflatex"); err != nil {
		t.Skip("pdflatex is not installed")
	}
	var document strings.Builder
	document.WriteString(`\documentclass{article}\usepackage{booktabs}\begin{document}`)
	tables := []*Table{
		Describe(datasets.Spambase), Results(awkward()["wordy"]...), Summary(awkward()["deep"][0]), everywhere(`[*~^#|αως→²`),
	}
	for _, table := range tables {
		document.WriteString("\n" + table.LaTeX())
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "t.tex"), []byte(document.String()+`\end{document}`), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestEveryFormGivesTheError(t *testing.T) {
	table := &Table{Title: "unseen", Err: errors.New("it broke")}
	for _, form := range []string{table.String(), table.HTML(), table.LaTeX()} {
		if !strings.Contains(form, "it broke") || strings.Contains(form, "unseen") {
			t.Errorf("want only the error, got %q", form)
		}
	}
}
