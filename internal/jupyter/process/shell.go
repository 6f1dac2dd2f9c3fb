package process

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./:,+@-]+$`)

// ShellWord returns s as one word of a POSIX shell, quoted if it has to be.
func ShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
