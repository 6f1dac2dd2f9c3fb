package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/report/mathml"
)

var (
	// These make a display themselves, and cannot stand in one.
	displayed = regexp.MustCompile(`^\s*\\begin\{(equation|align|alignat|gather|multline|eqnarray)\*?\}`)
	// LaTeX takes this only in the preamble.
	operator  = regexp.MustCompile(`\\DeclareMathOperator(\*?)\s*\{?\s*(\\[a-zA-Z]+)\s*\}?\s*(\{[^{}]*\})`)
	nonASCII  = regexp.MustCompile(`[^\x00-\x7f]`)
	openQuote = regexp.MustCompile(`(^|[\s(])"(\S)`)
)

func (j *job) proseLaTeX(markdown string) string {
	markdown, restore := liftFormulas(markdown, func(t tex) string {
		body := nonASCII.ReplaceAllStringFunc(t.body,
			func(c string) string { return `\text{` + describe.LaTeX(c) + "}" })
		if strings.Contains(body, "%") { // a comment would hide the closing mark
			body += "\n"
		}
		macros, body := mathml.Definitions(body) // in a formula they would end with it
		before := operator.ReplaceAllString(strings.Join(macros, ""), `\def$2{\operatorname$1$3}`)
		switch {
		case strings.TrimSpace(body) == "":
			return before
		case displayed.MatchString(body):
			return before + body
		case t.display:
			return before + `\[` + body + `\]`
		}
		return before + `\(` + body + `\)`
	})
	source := []byte(markdown)
	return strings.TrimSpace(restore(texWriter{j, source}.children(parse(source))))
}

// A texWriter turns Markdown's tree into LaTeX.
type texWriter struct {
	*job
	source []byte
}

func (w texWriter) children(n ast.Node) string {
	var out strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		out.WriteString(w.node(child))
	}
	return out.String()
}

func (w texWriter) node(n ast.Node) string {
	within := func(name, options string) string {
		return `\begin{` + name + "}" + options + "\n" + strings.TrimSpace(w.children(n)) + "\n\\end{" + name + "}\n\n"
	}
	switch n := n.(type) {
	case *ast.Heading:
		return `\` + []string{"section", "subsection", "subsubsection", "paragraph"}[min(n.Level, 4)-1] +
			"{" + w.children(n) + "}\n\n"
	case *ast.Paragraph, *ast.TextBlock:
		return w.children(n) + "\n\n"
	case *ast.Blockquote:
		return within("quote", "")
	case *ast.List:
		if n.IsOrdered() {
			return within("enumerate", fmt.Sprintf(`\setcounter{\csname @enumctr\endcsname}{%d}`, n.Start-1))
		}
		return within("itemize", "")
	case *ast.ListItem:
		return `\item{} ` + strings.TrimSpace(w.children(n)) + "\n"
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return printed("code", plain(string(n.Lines().Value(w.source)))) + "\n\n"
	case *ast.ThematicBreak:
		return "\\noindent\\hrulefill\n\n"
	case *ast.HTMLBlock:
		return w.untagged(rawHTML(n, w.source)) + "\n\n"
	case *east.Table:
		return w.table(n)
	}
	return w.inline(n)
}

func (w texWriter) inline(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Text:
		text := plain(html.UnescapeString(string(util.UnescapePunctuations(n.Value(w.source)))))
		text = describe.LaTeX(strings.ReplaceAll(openQuote.ReplaceAllString(text, "$1“$2"), `"`, "”"))
		if n.HardLineBreak() {
			return text + "\\newline\n"
		} else if n.SoftLineBreak() {
			return text + "\n"
		}
		return text
	case *ast.CodeSpan:
		var code strings.Builder
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			code.Write(child.(*ast.Text).Value(w.source))
		}
		return `\texttt{` + monospaced(describe.Line(code.String())) + "}"
	case *ast.Emphasis:
		return []string{`\emph{`, `\textbf{`}[n.Level-1] + w.children(n) + "}"
	case *ast.Link:
		return link(string(n.Destination), w.children(n))
	case *ast.AutoLink:
		return link(string(n.URL(w.source)), `\texttt{`+monospaced(string(n.Label(w.source)))+"}")
	case *ast.Image:
		return w.graphic(string(n.Destination), 0)
	case *ast.RawHTML:
		return w.untagged(rawHTML(n, w.source))
	case *east.Strikethrough:
		return `\textcolor{gray}{[` + w.children(n) + "]}"
	case *east.TaskCheckBox:
		return map[bool]string{false: `$\square$ `, true: `$\boxtimes$ `}[n.IsChecked]
	}
	return w.children(n)
}

var inAddress = strings.NewReplacer("%", `\%`, "#", `\#`, "&", `\&`, `\`, `\%5C`, "{", `\%7B`, "}", `\%7D`, "^",
	`\%5E`, "~", `\%7E`)

// link leaves as text one that points into the notebook's folder, which a reader of the PDF does not have.
func link(address, text string) string {
	if !remote.MatchString(address) {
		return text
	}
	return `\href{` + inAddress.Replace(string(util.URLEscape([]byte(address), true))) + "}{" + text + "}"
}

// table shares the line among the columns by their longest cells, if they would overrun it.
func (w texWriter) table(t *east.Table) string {
	const line, padding, widest = 100, 3, 60 // in characters
	widths := make([]int, len(t.Alignments))
	var rows strings.Builder
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			widths[len(cells)] = max(widths[len(cells)], min(widest, len(cell.Lines().Value(w.source)))+padding)
			cells = append(cells, w.children(cell))
		}
		rows.WriteString(strings.Join(cells, " & ") + " \\tabularnewline\n")
		if row == t.FirstChild() {
			rows.WriteString("\\midrule\\endhead\n")
		}
	}
	total, columns := 0, ""
	for _, width := range widths {
		total += width
	}
	for i, alignment := range t.Alignments {
		switch {
		case total > line || widths[i] == widest+padding:
			columns += fmt.Sprintf(`p{\dimexpr%.3f\linewidth-2\tabcolsep}`,
				float64(widths[i])/float64(max(line, total+1)))
		case alignment == east.AlignRight:
			columns += "r"
		case alignment == east.AlignCenter:
			columns += "c"
		default:
			columns += "l"
		}
	}
	return "{\\small\\begin{longtable}[l]{" + columns + "}\n\\toprule\n" + rows.String() +
		"\\bottomrule\n\\end{longtable}}\n\n"
}
