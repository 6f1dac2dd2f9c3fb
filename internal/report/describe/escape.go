package describe

import (
	"html"
	"regexp"
	"strings"
	"unicode"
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

// Cell keeps a spreadsheet from running a name in a CSV file as a formula. Numbers stay as they are.
func Cell(s string) string {
	name := strings.TrimSpace(s)
	if len(name) > 1 && strings.ContainsRune("=+-@", rune(name[0])) && !numbers.MatchString(name) {
		s = "'" + s
	}
	return Line(s)
}

// numbers matches a signed number, also with an interval or a deviation after it: nothing that could call a function.
var numbers = regexp.MustCompile(`^[-+](Inf|[\d.]+(e[-+]?\d+)?%?( [±(\[][-+\d.,e% ±)\]to]*)?)$`)
