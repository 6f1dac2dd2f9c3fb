package nb

import (
	"go/ast"
	"go/parser"
	"go/token"
	"runtime"
)

// usedInPassing reports whether the caller's caller, which called the function
// of this name, did so only for the value: within a larger expression, or for a
// global, which GoNB evaluates again in every cell.
//
// Go cannot tell a function how its result is used, but a cell's source is on
// disk while it runs. Where the source is not, the answer is no.
func usedInPassing(name string) bool {
	_, path, line, ok := runtime.Caller(2)
	return ok && inPassing(path, nil, line, name)
}

// inPassing looks at the calls of name on a line of src, or of the file at path if src is nil.
func inPassing(path string, src any, line int, name string) bool {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, src, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	var calls, alone int
	ast.PreorderStack(file, nil, func(n ast.Node, above []ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok || files.Position(call.Lparen).Line != line || calledName(call) != name {
			return true
		}
		calls++
		switch above[len(above)-1].(type) {
		case *ast.ExprStmt, *ast.AssignStmt, *ast.ReturnStmt, *ast.GoStmt, *ast.DeferStmt:
			alone++
		case *ast.ValueSpec:
			if _, local := above[len(above)-3].(*ast.DeclStmt); local {
				alone++
			}
		}
		return true
	})
	return calls > 0 && alone == 0
}

func calledName(call *ast.CallExpr) string {
	switch f := call.Fun.(type) {
	case *ast.SelectorExpr:
		return f.Sel.Name
	case *ast.Ident:
		return f.Name
	}
	return ""
}
