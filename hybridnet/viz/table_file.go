package viz

import (
	"encoding/csv"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/report/describe"
)

// Save writes the table in the form that path ends in: .md, .tex, .html, .txt or .csv. The last has only
// the header and the rows, as they are shown; study.Results.Save writes every run at full precision.
func (t *Table) Save(path string) error {
	if t.Err != nil {
		return t.Err
	}
	forms := map[string]func() string{
		".md": t.Markdown, ".tex": t.LaTeX, ".html": t.HTML, ".txt": t.String, ".csv": t.csv,
	}
	form, ok := forms[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return fmt.Errorf("saving %s: the name must end in .md, .tex, .html, .txt or .csv", path)
	}
	return store.WriteFile(path, []byte(strings.TrimSuffix(form(), "\n")+"\n"))
}

func (t *Table) csv() string {
	var out strings.Builder
	b := t.grid(0)
	if b.header != nil {
		b.rows = append([][]string{b.headings()}, b.rows...)
	}
	for _, row := range b.rows {
		for j, cell := range row {
			row[j] = describe.Cell(cell)
		}
	}
	_ = csv.NewWriter(&out).WriteAll(b.rows) // a Builder never fails
	return out.String()
}

// headings has each on one line.
func (b block) headings() []string {
	headings := make([]string, len(b.right))
	for j, lines := range b.header {
		headings[j] = describe.Line(strings.Join(lines, " "))
	}
	return headings
}

var markdown = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "<", `\<`, "&", `\&`, "$",
	`\$`, "~", `\~`, "#", `\#`, "](", `]\(`)

// Markdown returns the table as GitHub and Jupyter write one.
func (t *Table) Markdown() string {
	var parts []string
	for _, b := range t.blocks(0) {
		switch {
		case b.title:
			parts = append(parts, "**"+markdown.Replace(b.paragraph)+"**")
		case b.paragraph != "":
			parts = append(parts, markdown.Replace(b.paragraph))
		default:
			parts = append(parts, b.markdown())
		}
	}
	return strings.Join(parts, "\n\n")
}

func (b block) markdown() string {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	headings := b.headings()
	for j, heading := range headings {
		headings[j] = markdown.Replace(heading)
	}
	rules := make([]string, len(b.right))
	for j, right := range b.right {
		rules[j] = "---"
		if right {
			rules[j] = "---:"
		}
	}
	lines := []string{line(headings), "|" + strings.Join(rules, "|") + "|"}
	for _, row := range b.marked(markdown.Replace, "**%s**") {
		if row == nil {
			row = []string{b.gap}
		}
		lines = append(lines, line(row))
	}
	return strings.Join(lines, "\n")
}
