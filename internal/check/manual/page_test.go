package manual

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A snippet is Go from a page, and the line on which it starts.
type snippet struct {
	code string
	line int
}

var (
	fence  = regexp.MustCompile("^\\s*```+\\s*(\\w*)")
	hidden = regexp.MustCompile(`^\s*<!-- go: (.*) -->\s*$`)
)

func snippetsOf(markdown string) (list []snippet) {
	var inside, isGo bool
	for i, line := range strings.Split(markdown, "\n") {
		switch opening, comment := fence.FindStringSubmatch(line), hidden.FindStringSubmatch(line); {
		case opening != nil:
			inside, isGo = !inside, !inside && opening[1] == "go"
			if isGo {
				list = append(list, snippet{line: i + 2})
			}
		case isGo:
			list[len(list)-1].code += line + "\n"
		case comment != nil && !inside:
			list = append(list, snippet{comment[1], i + 1})
		}
	}
	return list
}

// A page is what a document's snippets have declared so far.
type page struct {
	*library
	name     string
	imports  map[string]string // paths by name
	declared []ast.Decl
}

func (l *library) page(name string) *page {
	return &page{library: l, name: name, imports: maps.Clone(l.implicit)}
}

var (
	packageClause = regexp.MustCompile(`(?m)^package \w+`)
	cellMark      = regexp.MustCompile(`(?m)^%%( .*)?$`)
	command       = regexp.MustCompile(`(?m)^[%!].*$`)
)

// given is what a fragment may take for granted.
var given = map[string]string{
	"ctx": "context.Context", "run": "hybridnet.Run", "m": "*hybridnet.Model", "models": "[]*hybridnet.Model", "x": "*mat.Dense",
}

// check type-checks the page's next snippet.
func (p *page) check(s snippet) error {
	parse := func(before, code, after string) (*ast.File, error) {
		text := fmt.Sprintf("%s\n//line %s:%d\n%s\n%s", before, p.name, s.line, code, after)
		return parser.ParseFile(p.files, "", text, parser.SkipObjectResolution)
	}
	if packageClause.MatchString(s.code) {
		file, err := parse("", s.code, "")
		if err != nil {
			return err
		}
		return p.typeCheck(file)
	}

	code, end := s.code, ""
	if cellMark.MatchString(code) {
		code, end = cellMark.ReplaceAllString(code, "func _() {"), "}"
	}
	code = command.ReplaceAllString(code, "")
	file, err := parse("package main", code, end)
	if err == nil {
		return p.typeCheck(p.add(file), "imported and not used", "imported as")
	} else if end != "" {
		return err
	}

	var parameters []string
	for name, kind := range given {
		if !slices.ContainsFunc(p.declared, func(d ast.Decl) bool { return slices.Contains(namesOf(d), name) }) {
			parameters = append(parameters, name+" "+kind)
		}
	}
	file, asFragment := parse("package main; func _("+strings.Join(parameters, ",")+") (_ error) {{", code, "}; return }")
	if asFragment != nil {
		return fmt.Errorf("neither declarations (%w) nor statements (%w)", err, asFragment)
	}
	return p.typeCheck(p.add(file), "imported and not used", "imported as", "declared and not used")
}

// add keeps a snippet's imports and declarations, and returns it as a file with all of the page's.
func (p *page) add(snippet *ast.File) *ast.File {
	var body []ast.Decl
	declare := func(d ast.Decl) {
		names := namesOf(d)
		if len(names) == 0 {
			body = append(body, d)
			return
		}
		p.declared = append(slices.DeleteFunc(p.declared, func(old ast.Decl) bool {
			return slices.ContainsFunc(namesOf(old), func(name string) bool { return slices.Contains(names, name) })
		}), d)
		for _, name := range names {
			delete(p.imports, name)
		}
	}
	for _, spec := range snippet.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		name := path
		if spec.Name != nil {
			name = spec.Name.Name
		} else if pkg, err := p.importer.Import(path); err == nil {
			name = pkg.Name()
		}
		p.imports[name] = path
	}
	for _, d := range snippet.Decls {
		switch group, _ := d.(*ast.GenDecl); {
		case group == nil || group.Tok == token.CONST: // constants may lean on their neighbours
			declare(d)
		case group.Tok != token.IMPORT:
			for _, spec := range group.Specs {
				declare(&ast.GenDecl{Tok: group.Tok, TokPos: group.TokPos, Specs: []ast.Spec{spec}})
			}
		}
	}
	imports := &ast.GenDecl{Tok: token.IMPORT, TokPos: snippet.Package}
	for name, path := range p.imports {
		imports.Specs = append(imports.Specs, &ast.ImportSpec{
			Name: &ast.Ident{Name: name, NamePos: snippet.Package},
			Path: &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(path), ValuePos: snippet.Package},
		})
	}
	whole := *snippet
	whole.Decls = slices.Concat([]ast.Decl{imports}, p.declared, body)
	return &whole
}

// namesOf returns what d declares, a method as "T.M".
func namesOf(d ast.Decl) (names []string) {
	switch d := d.(type) {
	case *ast.FuncDecl:
		names = []string{d.Name.Name}
		if d.Recv != nil && len(d.Recv.List) > 0 {
			names[0] = strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*") + "." + names[0]
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					names = append(names, name.Name)
				}
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "_" })
}

// typeCheck returns the file's errors, but for those with one of the excused phrases.
func (p *page) typeCheck(file *ast.File, excused ...string) (all error) {
	config := types.Config{Importer: p.importer, Error: func(err error) {
		if !slices.ContainsFunc(excused, func(phrase string) bool { return strings.Contains(err.Error(), phrase) }) {
			all = errors.Join(all, err)
		}
	}}
	_, _ = config.Check("main", p.files, []*ast.File{file}, nil) // the first of those above
	return all
}
