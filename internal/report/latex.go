package report

import (
	"context"
	_ "embed"
	"fmt"
	"html"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

//go:embed preamble.tex
var preamble string

func (j *job) latex(context.Context) ([]byte, error) {
	var parts []string
	for _, b := range j.Blocks {
		switch {
		case b.Code != "":
			parts = append(parts, printed("code", plain(b.Code)))
		case b.LaTeX != "":
			parts = append(parts, b.LaTeX)
		case b.Raw:
		case len(b.PDF) > 0:
			parts = append(parts, `\noindent`+j.graphic(j.beside(Picture{Type: "application/pdf", Content: b.PDF}), b.Picture.Width))
		case b.Picture != nil:
			parts = append(parts, `\noindent`+j.graphic(j.beside(*b.Picture), b.Picture.Width))
		case b.Markdown != "":
			parts = append(parts, j.proseLaTeX(j.relink(b.Markdown, b.Attachments, j.beside)))
		case plain(b.Text) != "":
			parts = append(parts, printed("printed", plain(b.Text)))
		case b.HTML != "":
			j.warn("of an output that is only HTML, LaTeX has just the text and pictures")
			parts = append(parts, j.untagged(j.relink(b.HTML, nil, j.beside)))
		}
	}
	body := fmt.Sprintf("\\hypersetup{pdftitle={%s}}\n\\begin{document}\n\n%s\n\n\\end{document}\n",
		describe.LaTeX(describe.Line(j.Title)), strings.Join(parts, "\n\n"))
	return []byte(preamble + j.lacking(body) + "\n" + body), nil
}

// lacking declares the characters that might stop pdflatex.
func (j *job) lacking(body string) (declarations string) {
	var rare, foreign []rune
	for _, r := range body {
		if r > unicode.MaxASCII && !slices.Contains(rare, r) {
			rare = append(rare, r)
			declarations += fmt.Sprintf("\\lacking{%c}{%04X}\n", r, r)
			if r > 'ž' && !strings.ContainsRune("—‘’“”„†‡•‰€™ȘșȚț", r) {
				foreign = append(foreign, r)
			}
		}
	}
	if foreign != nil {
		j.warn("TeX's own fonts may lack %.20s: pdflatex then shows a code, and lualatex or xelatex needs "+
			"\\setmainfont", string(foreign))
	}
	return declarations
}

// graphic includes one of the figures, whose width may be 0.
func (j *job) graphic(path string, width int) string {
	name, ours := strings.CutPrefix(path, j.Folder+"/")
	if !ours || !slices.Contains([]string{".png", ".jpeg", ".pdf"}, filepath.Ext(name)) {
		if ours {
			j.warn("%s is not in the report: LaTeX takes only PNG and JPEG pictures", path)
		}
		return `\fbox{\ttfamily ` + describe.LaTeX(fmt.Sprintf("%.60s", path)) + "}"
	}
	size := ""
	if width > 0 {
		const pointsAPixel = 0.65 // a page's 10-point text is to its figures as a screen's 15 pixels are
		size = fmt.Sprintf("[width=%.0fbp]", pointsAPixel*float64(width))
	}
	return `\fitted{\includegraphics` + size + "{" + path + "}}"
}

// printed is not a verbatim environment, which its own text could end and whose lines never wrap.
func printed(environment, text string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString(`\mbox{}` + monospaced(strings.ReplaceAll(line, "\t", "    ")) + "\\par\n")
	}
	return `\begin{` + environment + "}\n" + out.String() + `\end{` + environment + "}"
}

// monospaced keeps every space, and lets a long word break.
func monospaced(line string) string {
	const longest = 24
	words := strings.Split(line, " ")
	for i, word := range words {
		var pieces []string
		for piece := range slices.Chunk([]rune(word), longest) {
			pieces = append(pieces, strings.ReplaceAll(describe.LaTeX(string(piece)), "'", `\textquotesingle{}`))
		}
		words[i] = strings.Join(pieces, `\allowbreak{}`)
	}
	return strings.Join(words, `\ `)
}

// untagged returns the text, line breaks and pictures of some HTML.
func (j *job) untagged(markup string) string {
	var out strings.Builder
	text := func(s string) { out.WriteString(describe.LaTeX(plain(html.UnescapeString(s)))) }
	end := 0
	for _, at := range tags.FindAllStringIndex(markup, -1) {
		text(markup[end:at[0]])
		tag := markup[at[0]:at[1]]
		name, _, _ := strings.Cut(strings.ToLower(strings.Trim(tag, "<>")), " ")
		switch image := imageTag.FindStringSubmatch(tag); {
		case image != nil:
			out.WriteString(j.graphic(image[1]+image[2]+image[3], 0))
		case slices.Contains([]string{"br", "br/", "/p", "/div", "/tr", "/li"}, name):
			out.WriteString(`\ifinner\space\else\par\fi{}`)
		case name == "/td" || name == "/th":
			out.WriteString(`\quad{}`)
		}
		end = at[1]
	}
	text(markup[end:])
	return out.String()
}
