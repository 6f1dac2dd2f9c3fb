package nb

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"reflect"
	"runtime"
	"strings"

	"github.com/hybridnet-go/lab/hybridnet"
)

// A paste is a cell that shows what Explore showed, with a gap for the values.
type paste struct{ before, after string }

// with returns the cell for the controls' values.
func (p paste) with(controls []control) string {
	if len(controls) == 0 {
		return p.before + p.after
	}
	return p.before + ", " + listed(controls) + p.after
}

// pasteFor is called by Explore with its function. It quotes the caller's source where that is on disk, as a cell's is.
func pasteFor[T any](f any) paste {
	show := "nb.Show"
	if reflect.TypeFor[T]() == reflect.TypeFor[hybridnet.Run]() {
		show = "nb.Fit"
	}
	_, path, line, _ := runtime.Caller(2)
	if source, err := os.ReadFile(path); err == nil {
		if p, ok := quoteCall(string(source), line, show); ok {
			return p
		}
	}
	name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	name = strings.TrimPrefix(name[strings.LastIndex(name, "/")+1:], "main.")
	if name == "" || strings.Contains(name, ".func") || strings.ContainsAny(name, "-[") { // a literal, a method or an instance
		return paste{"%%\n" + show + "(nb.At(f", ")) // f is the function that Explore was given"}
	}
	return paste{"%%\n" + show + "(nb.At(" + name, "))"}
}

// quoteCall rewrites the call of Explore on a line of source. If its function uses the cell's
// own variables, the cell's other statements come too. Another function's variables cannot be pasted.
func quoteCall(source string, line int, show string) (p paste, ok bool) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return p, false
	}
	text := func(from, to token.Pos) string {
		return source[files.Position(from).Offset:files.Position(to).Offset]
	}
	ast.PreorderStack(file, nil, func(n ast.Node, above []ast.Node) bool {
		call, isCall := n.(*ast.CallExpr)
		if !isCall || calledName(call) != "Explore" || files.Position(call.Lparen).Line != line || len(call.Args) == 0 {
			return true
		}
		f := call.Args[0]
		at := show + "(nb.At(" + text(f.Pos(), f.End())
		caller, inFunction := above[1].(*ast.FuncDecl)
		switch {
		case !inFunction || !usesVariablesOf(caller, f):
			p, ok = paste{"%%\n" + outdented(at), "))"}, true
		case caller.Name.Name == "main":
			// GoNB begins every cell's main with flag.Parse.
			before := strings.TrimPrefix(strings.TrimSpace(text(caller.Body.Lbrace+1, call.Pos())+at), "flag.Parse()")
			after := strings.TrimSpace("))" + text(call.End(), caller.Body.Rbrace))
			p, ok = paste{"%%\n" + outdented(strings.TrimSpace(before)), outdented(after)}, true
		}
		return false
	})
	return p, ok
}

// outdented takes off the tab that lines have within a function.
func outdented(code string) string { return strings.ReplaceAll(code, "\n\t", "\n") }

// usesVariablesOf reports whether f has a name that caller declares outside it.
func usesVariablesOf(caller *ast.FuncDecl, f ast.Expr) bool {
	declared := map[string]bool{}
	declare := func(names ...ast.Expr) {
		for _, name := range names {
			if id, ok := name.(*ast.Ident); ok && id.Name != "_" {
				declared[id.Name] = true
			}
		}
	}
	ast.Inspect(caller, func(n ast.Node) bool {
		var names []*ast.Ident
		switch n := n.(type) {
		case *ast.AssignStmt:
			declare(n.Lhs...)
		case *ast.RangeStmt:
			declare(n.Key, n.Value)
		case *ast.TypeSpec:
			declare(n.Name)
		case *ast.ValueSpec:
			names = n.Names
		case *ast.Field:
			names = n.Names
		}
		for _, name := range names {
			declare(name)
		}
		return n != f
	})
	for n := range ast.Preorder(f) {
		if id, ok := n.(*ast.Ident); ok && declared[id.Name] {
			return true
		}
	}
	return false
}
