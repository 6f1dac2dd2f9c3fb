package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
	"unicode/utf8"
)

// Go's parser reads a formula as the body of a function.
const (
	opening = "func(){"
	closing = "\n}"
)

// source is a formula's text. Its methods report a mistake by a panic with an *Error, which Parse recovers.
type source string

// failAt reports a mistake so many bytes into the text.
func (s source) failAt(offset int, format string, args ...any) {
	before := string(s[:min(max(offset, 0), len(s))])
	line := before[strings.LastIndexByte(before, '\n')+1:]
	panic(&Error{
		Line: 1 + strings.Count(before, "\n"), Column: 1 + utf8.RuneCountInString(line),
		Message: fmt.Sprintf(format, args...),
	})
}

// fail reports a mistake at a position that the parser gave.
func (s source) fail(at token.Pos, format string, args ...any) {
	s.failAt(int(at)-1-len(opening), format, args...)
}

// failWhole reports a mistake that has no place in the text.
func failWhole(format string, args ...any) { panic(&Error{Message: fmt.Sprintf(format, args...)}) }

const choiceHint = "a choice is written where(x > 0, this, that)"

// habits are what people write who know other languages, with what to write here.
var habits = []struct{ text, hint string }{
	{"**", "** is not a power; write pow(x, 2)"},
	{"^", "^ is not a power; write pow(x, 2)"},
	{"²", "² is not a power; write pow(x, 2)"},
	{"?", choiceHint},
	{"−", "this is a typographer's minus; write -"},
	{"{", "a formula has no braces; " + choiceHint},
	{"}", "a formula has no braces"},
}

// statements parses the text.
func (s source) statements() []ast.Stmt {
	if len(s) > MostBytes {
		failWhole("the formula has %d bytes, and the most is %d", len(s), MostBytes)
	}
	s.refuseHabits()
	parsed, err := parser.ParseExprFrom(token.NewFileSet(), "", opening+string(s)+closing, parser.SkipObjectResolution)
	var list scanner.ErrorList
	if errors.As(err, &list) {
		s.failSyntax(list[0])
	}
	var statements []ast.Stmt
	for _, statement := range parsed.(*ast.FuncLit).Body.List {
		if _, empty := statement.(*ast.EmptyStmt); !empty {
			statements = append(statements, statement)
		}
	}
	if len(statements) == 0 {
		failWhole("the formula is empty")
	}
	return statements
}

// refuseHabits looks at the start of each token, so that a comment may hold anything.
func (s source) refuseHabits() {
	var tokens scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(s))
	tokens.Init(file, []byte(s), nil, 0)
	for at, kind, _ := tokens.Scan(); kind != token.EOF; at, kind, _ = tokens.Scan() {
		offset := file.Offset(at)
		if kind == token.IF {
			s.failAt(offset, "a formula has no if; %s", choiceHint)
		}
		for _, habit := range habits {
			if strings.HasPrefix(string(s[offset:]), habit.text) {
				s.failAt(offset, "%s", habit.hint)
			}
		}
	}
}

func (s source) failSyntax(err *scanner.Error) {
	offset := err.Pos.Offset - len(opening)
	open := strings.Count(string(s), "(") - strings.Count(string(s), ")")
	switch {
	case open > 0:
		s.failAt(offset, "a ) is missing")
	case open < 0:
		s.failAt(offset, "there is a ) too many")
	case offset >= len(s):
		s.failAt(offset, "the formula ends too soon")
	case strings.HasPrefix(err.Msg, "expected ';'"), strings.HasPrefix(err.Msg, "missing ','"):
		s.failAt(offset, "an operator is missing; a product is written 2*x")
	}
	s.failAt(offset, "%s", err.Msg)
}
