// Package spreadsheet keeps users' text as text in the CSV files that are written.
package spreadsheet

import (
	"regexp"
	"strings"
)

// Text keeps a spreadsheet from running a name as a formula. Numbers stay as they are.
func Text(s string) string {
	name := strings.TrimSpace(s)
	if len(name) > 1 && strings.ContainsRune("=+-@", rune(name[0])) && !numbers.MatchString(name) {
		return "'" + s
	}
	return s
}

// numbers matches a signed number, also with an interval or a deviation after it: nothing that could call a function.
var numbers = regexp.MustCompile(`^[-+](Inf|[\d.]+(e[-+]?\d+)?%?( [±(\[][-+\d.,e% ±)\]to]*)?†?)$`)
