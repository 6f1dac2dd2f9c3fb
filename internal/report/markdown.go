package report

import (
	"context"
	"strings"
)

func (j *job) markdown(context.Context) ([]byte, error) {
	var parts []string
	for _, b := range j.Blocks {
		switch {
		case b.Code != "":
			parts = append(parts, fenced("go", plain(b.Code)))
		case b.Markdown != "":
			parts = append(parts, strings.Trim(j.relink(b.Markdown, b.Attachments, j.beside), "\n"))
		case b.Raw:
		case b.Picture != nil:
			parts = append(parts, "![]("+j.beside(*b.Picture)+")")
		case b.HTML != "":
			parts = append(parts, j.relink(b.HTML, nil, j.beside))
		case b.LaTeX != "":
			parts = append(parts, b.LaTeX)
		case plain(b.Text) != "":
			parts = append(parts, fenced("text", plain(b.Text)))
		}
	}
	return []byte(strings.Join(parts, "\n\n") + "\n"), nil
}

// fenced returns a block of code that nothing in its text can end.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence
}
