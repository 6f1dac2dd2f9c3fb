package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// dialect is GitHub's Markdown, as Jupyter's is. The HTML in it is the author's own.
var dialect = goldmark.New(
	goldmark.WithExtensions(extension.GFM),
	goldmark.WithParserOptions(parser.WithAutoHeadingID()),
	goldmark.WithRendererOptions(html.WithUnsafe()),
)

func parse(source []byte) ast.Node { return dialect.Parser().Parse(text.NewReader(source)) }

func walk(n ast.Node, visit func(ast.Node)) {
	visit(n)
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}

// rawHTML returns the text of a node that is HTML.
func rawHTML(n ast.Node, source []byte) string {
	switch n := n.(type) {
	case *ast.RawHTML:
		return string(n.Segments.Value(source))
	case *ast.HTMLBlock:
		if n.HasClosure() {
			return string(n.Lines().Value(source)) + string(n.ClosureLine.Value(source))
		}
		return string(n.Lines().Value(source))
	}
	return ""
}

// replaceOutsideCode replaces the matches in Markdown that neither start nor end in its code.
func replaceOutsideCode(markdown string, pattern *regexp.Regexp, replace func(match string) string) string {
	source := []byte(markdown)
	masked := bytes.Clone(source)
	mask := func(s text.Segment) { copy(masked[s.Start:s.Stop], bytes.Repeat([]byte("x"), s.Stop-s.Start)) }
	walk(parse(source), func(n ast.Node) {
		if n.Kind() == ast.KindCodeBlock || n.Kind() == ast.KindFencedCodeBlock {
			for i := range n.Lines().Len() {
				mask(n.Lines().At(i))
			}
		} else if t, ok := n.(*ast.Text); ok && n.Parent().Kind() == ast.KindCodeSpan {
			mask(t.Segment)
		}
	})
	var out strings.Builder
	end := 0
	for _, at := range pattern.FindAllIndex(masked, -1) {
		out.WriteString(markdown[end:at[0]] + replace(markdown[at[0]:at[1]]))
		end = at[1]
	}
	return out.String() + markdown[end:]
}

// A tex is a formula.
type tex struct {
	body    string
	display bool
}

var (
	// As in Jupyter, no formula within a line goes past a blank line. An escape is matched in order to be passed over.
	formulas = regexp.MustCompile(`\$\$(?s:\\.|[^\\])+?\$\$|\$((\n[ \t]*)?(\\.|[^$\s\\])|[ \t])+\$|` +
		`\\\\\[(?s:.)+?\\\\\]|\\\\\(.+?\\\\\)|` + environments() + `\\\\\$|\\.`)
	blankLine = regexp.MustCompile(`\n\s*\n`)
	quoteMark = regexp.MustCompile(`\n[ \t]*> `)
	stand     = regexp.MustCompile("\uE000(\\d+)\uE001")
)

// environments lists those that may stand alone, since a pattern cannot refer back to a name.
func environments() (pattern string) {
	for name := range strings.FieldsSeq("equation align alignat gather multline eqnarray aligned array cases matrix " +
		"pmatrix bmatrix vmatrix") {
		pattern += fmt.Sprintf(`\\begin\{%s\*?\}(?s:.)*?\\end\{%[1]s\*?\}|`, name)
	}
	return pattern
}

// liftFormulas puts private characters in the place of formulas, whose underscores and
// stars are not Markdown's. Its second result puts them back in what the Markdown became.
func liftFormulas(markdown string, set func(tex) string) (string, func(string) string) {
	var lifted []string
	markdown = replaceOutsideCode(strings.ReplaceAll(markdown, "\uE000", ""), formulas, func(match string) string {
		var t tex
		switch body := quoteMark.ReplaceAllString(match, "\n"); {
		case match == `\\$`: // how Jupyter wants a dollar sign written
			return `\$`
		case match[0] == '\\' && len([]rune(match)) == 2:
			return match
		case strings.HasPrefix(body, `\begin`):
			t = tex{body: body, display: true}
		case strings.HasPrefix(body, `\\`):
			t = tex{body: body[3 : len(body)-3], display: body[2] == '['}
		case strings.HasPrefix(body, "$$"):
			t = tex{body: body[2 : len(body)-2], display: true}
		default:
			t = tex{body: body[1 : len(body)-1]}
		}
		t.body = blankLine.ReplaceAllString(strings.Trim(t.body, "\n"), "\n")
		lifted = append(lifted, set(t))
		return fmt.Sprintf("\uE000%d\uE001", len(lifted)-1)
	})
	return markdown, func(converted string) string {
		return stand.ReplaceAllStringFunc(converted, func(match string) string {
			if i, err := strconv.Atoi(strings.Trim(match, "\uE000\uE001")); err == nil && i < len(lifted) {
				return lifted[i]
			}
			return ""
		})
	}
}
