package mathml

import (
	"fmt"
	"regexp"
	"strings"
)

// definition matches as far as the brace that opens a macro's body.
var definition = regexp.MustCompile(
	`\\(?:(?:new|renew|provide)command|DeclareMathOperator|def)\*?\s*(?:\{\s*\\[a-zA-Z]+\s*\}|\\[a-zA-Z]+)\s*(?:\[[^\]]*\]|#\d)*\s*\{`)

// Definitions takes out of a formula the macros that it defines, which in Jupyter outlast it.
func Definitions(tex string) (macros []string, rest string) {
	for {
		at := definition.FindStringIndex(tex)
		if at == nil {
			return macros, rest + tex
		}
		end := closing(tex, at[1])
		if end < 0 {
			return macros, rest + tex
		}
		macros, rest, tex = append(macros, tex[at[0]:end]), rest+tex[:at[0]], tex[end:]
	}
}

// closing returns the position after the brace that ends the group which from is in, or -1.
func closing(tex string, from int) int {
	for i, depth := from, 1; i < len(tex); i++ {
		switch tex[i] {
		case '\\':
			i++
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

var (
	primitive = regexp.MustCompile(`\\def\s*(\\[a-zA-Z]+)\s*((?:#\d)*)`)
	oldFont   = regexp.MustCompile(`\{\s*\\(rm|bf|it|cal|sf|tt)\b`)
)

// Left to itself, pandoc drops a tag.
const prelude = `\newcommand{\tag}[1]{\qquad\text{(#1)}}`

// asInJupyter respells what MathJax knows and pandoc does not.
func asInJupyter(macros, tex string, display bool) string {
	macros = primitive.ReplaceAllStringFunc(macros, func(match string) string {
		parts := primitive.FindStringSubmatch(match)
		return fmt.Sprintf(`\newcommand{%s}[%d]`, parts[1], strings.Count(parts[2], "#"))
	})
	if display && strings.Contains(tex, `\\`) && !strings.Contains(tex, `\begin`) {
		tex = `\begin{gathered}` + tex + "\n" + `\end{gathered}`
	}
	return prelude + oldFont.ReplaceAllString(macros+tex, `\math$1{`)
}
