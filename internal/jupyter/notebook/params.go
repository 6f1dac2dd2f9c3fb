package notebook

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/hybridnet-go/lab/internal/jupyter/parameter"
)

// A declaration is a call of nb.Param whose name is written out.
type declaration struct {
	name   string
	cell   int
	values []ast.Expr // the default, then those allowed; nil if the call's form hides them
}

// A setting is a parameter's value, and the cell that declares it.
type setting struct {
	name, value string
	cell        int
}

// Set gives a parameter a value, from name=value. It refuses a name that no cell
// declares, and a value that the declaration's literals show to be wrong, so
// that a slip costs no training. The cells check the rest.
func (n *Notebook) Set(assignment string) error {
	name, value, ok := strings.Cut(assignment, "=")
	if !ok {
		return fmt.Errorf("--set %s lacks a value: write --set %[1]s=VALUE", assignment)
	}
	if slices.ContainsFunc(n.settings, func(s setting) bool { return s.name == name }) {
		return fmt.Errorf("the parameter %s is set twice: leave one out", name)
	}
	var names []string
	for _, d := range n.declarations() {
		if d.name == name {
			n.settings = append(n.settings, setting{name, value, d.cell})
			return d.check(value)
		}
		if !slices.Contains(names, d.name) {
			names = append(names, d.name)
		}
	}
	if names == nil {
		return fmt.Errorf("%s has no parameter %q, nor any other: a cell declares one with nb.Param(%[2]q, DEFAULT), "+
			"the name written out", n.Path, name)
	}
	return fmt.Errorf("%s has no parameter %q: it has %s", n.Path, name, strings.Join(names, ", "))
}

func (d declaration) check(text string) (err error) {
	if allowed, ok := literals(d.values, strconv.Unquote); ok {
		_, err = parameter.Parse(d.name, text, allowed)
	} else if allowed, ok := literals(d.values, parseInt); ok {
		_, err = parameter.Parse(d.name, text, allowed)
	} else if allowed, ok := literals(d.values, parseFloat); ok {
		_, err = parameter.Parse(d.name, text, allowed)
	} else if allowed, ok := literals(d.values, parseBool); ok {
		_, err = parameter.Parse(d.name, text, allowed)
	}
	return err
}

// literals returns the allowed values, if they and the default all parse as Ts.
func literals[T any](values []ast.Expr, parse func(string) (T, error)) (allowed []T, ok bool) {
	for _, v := range values {
		x, err := parse(types.ExprString(v))
		if err != nil {
			return nil, false
		}
		allowed = append(allowed, x)
	}
	return allowed[min(1, len(allowed)):], len(allowed) > 0
}

func parseInt(s string) (int, error) {
	n, err := strconv.ParseInt(s, 0, 0)
	return int(n), err
}

// parseFloat and parseBool do not take a variable named inf or t for a literal.
func parseFloat(s string) (float64, error) {
	if token.IsIdentifier(s) {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(s, 64)
}

func parseBool(s string) (bool, error) {
	if s != "true" && s != "false" {
		return false, strconv.ErrSyntax
	}
	return s == "true", nil
}

// declarations finds the calls token by token, since a cell is not a Go file.
func (n *Notebook) declarations() (found []declaration) {
	for i, c := range n.Cells {
		if c.Type != "code" || c.tagged("skip-execution") {
			continue
		}
		var s scanner.Scanner
		file := token.NewFileSet().AddFile("", -1, len(c.Source))
		s.Init(file, []byte(c.Source), nil, 0)
		for pos, tok, text := s.Scan(); tok != token.EOF; pos, tok, text = s.Scan() {
			if tok == token.IDENT && text == "Param" {
				if d, ok := declared(string(c.Source[file.Offset(pos):])); ok {
					d.cell = i
					found = append(found, d)
				}
			}
		}
	}
	return found
}

// declared reads the call that source starts with.
func declared(source string) (d declaration, ok bool) {
	for end, r := range source {
		if r != ')' {
			continue
		}
		expr, err := parser.ParseExpr(source[:end+1])
		if err != nil {
			continue
		}
		call, ok := expr.(*ast.CallExpr)
		if !ok || len(call.Args) < 2 {
			break
		}
		if _, inferred := call.Fun.(*ast.Ident); inferred {
			d.values = call.Args[1:]
		}
		d.name, err = strconv.Unquote(types.ExprString(call.Args[0]))
		return d, err == nil
	}
	return d, false
}

// noteSettings says under each declaring cell what its parameter was, since the
// cell's source shows only the default.
func (n *Notebook) noteSettings() {
	for _, s := range n.settings {
		text := Text(fmt.Sprintf("%s = %s, by --set\n", s.name, s.value))
		n.Cells[s.cell].Outputs = append(n.Cells[s.cell].Outputs, Output{Type: "stream", Stream: "stdout", Text: &text})
	}
}
