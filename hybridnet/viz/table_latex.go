package viz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// pageRows is the most rows in one tabular, which no page can break.
const pageRows = 30

// LaTeX returns the table for a document that uses the booktabs package.
// A long one is cut into pieces of 30 rows, each under the header.
func (t *Table) LaTeX() string {
	var out strings.Builder
	out.WriteString("\\begingroup\\footnotesize\\setlength{\\tabcolsep}{4pt}\n")
	blocks := t.blocks(0)
	for _, b := range blocks {
		switch {
		case b.caption:
		case b.title:
			fmt.Fprintf(&out, "\\par\\noindent\\textbf{%s}\\par\\nopagebreak\\smallskip\n", describe.LaTeX(b.paragraph))
		case b.paragraph != "":
			fmt.Fprintf(&out, "\\par\\noindent %s\\par\n", describe.LaTeX(b.paragraph))
		default:
			for lo := 0; lo == 0 || lo < len(b.rows); lo += pageRows {
				page, hi := b, min(lo+pageRows, len(b.rows))
				page.rows, page.bold = b.rows[lo:hi], b.bold[lo:hi]
				page.writeLaTeX(&out)
			}
		}
	}
	out.WriteString("\\endgroup")
	if len(blocks) == 0 || !blocks[0].caption {
		return out.String()
	}
	return fmt.Sprintf("\\begin{table}[htbp]\n\\centering\n\\caption{%s}\n%s\n\\end{table}",
		describe.LaTeX(blocks[0].paragraph), &out)
}

func (b block) writeLaTeX(out *strings.Builder) {
	fmt.Fprintf(out, "\\par\\noindent\\begin{tabular}{%s}\n\\toprule\n", b.columnTypes())
	line := func(cells []string) { out.WriteString(strings.Join(cells, " & ") + " \\\\\n") }
	if b.header != nil {
		cells := make([]string, len(b.header))
		for j, lines := range b.header {
			side := "l"
			if b.right[j] {
				side = "r"
			}
			cells[j] = strings.Join(latexAll(lines), `\\`)
			if len(lines) > 1 {
				cells[j] = `\begin{tabular}[b]{@{}` + side + `@{}}` + cells[j] + `\end{tabular}`
			}
		}
		line(cells)
		out.WriteString("\\midrule\n")
	}
	for _, row := range b.marked(describe.LaTeX, `{\bfseries\boldmath %s}`) {
		if row == nil {
			line([]string{fmt.Sprintf(`\multicolumn{%d}{l}{%s}`, len(b.right), describe.LaTeX(b.gap))})
		} else {
			line(row)
		}
	}
	out.WriteString("\\bottomrule\n\\end{tabular}\\par\\medskip\n")
}

// columnTypes lets the widest column of text wrap if the table would overrun the line.
func (b block) columnTypes() string {
	const page, padding = 105, 2 // in characters
	types, widths := make([]string, len(b.right)), make([]int, len(b.right))
	total, widest := 0, -1
	for j, right := range b.right {
		if b.header != nil {
			for _, line := range b.header[j] {
				widths[j] = max(widths[j], textWidth(line))
			}
		}
		for _, row := range b.rows {
			if row != nil {
				widths[j] = max(widths[j], textWidth(row[j]))
			}
		}
		total += widths[j] + padding
		types[j] = "r"
		if !right {
			types[j] = "l"
			if widest < 0 || widths[j] > widths[widest] {
				widest = j
			}
		}
	}
	if total > page && widest >= 0 {
		types[widest] = fmt.Sprintf(`p{%.2f\linewidth}`, max(0.15, float64(page-total+widths[widest])/page))
	}
	return strings.Join(types, "")
}

func latexAll(texts []string) []string {
	escaped := slices.Clone(texts)
	for i, s := range escaped {
		escaped[i] = describe.LaTeX(s)
	}
	return escaped
}
