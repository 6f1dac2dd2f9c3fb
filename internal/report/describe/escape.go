package describe

import (
	"html"
	"strings"
	"unicode"

	"github.com/hybridnet-go/lab/internal/input/spreadsheet"
)

// Line makes a name safe to print on one line: control characters, which could
// break a table or steer a terminal, become spaces.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// HTML escapes text for a notebook. MathJax typesets what lies between two
// dollar signs even when they are entities, and JupyterLab's ignores the class
// that should stop it; but it does not look across elements.
func HTML(s string) string { return noMath.Replace(html.EscapeString(s)) }

var noMath = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`)

// Cell is a name for a CSV file: on one line, and no formula to a spreadsheet.
func Cell(s string) string { return Line(spreadsheet.Text(s)) }
