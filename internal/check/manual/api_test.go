package manual

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write api.txt")

// What is in api.txt is promised to users: a line may be added, but none changed or removed.
func TestAPIIsAsRecorded(t *testing.T) {
	const path = "api.txt"
	l, err := openLibrary()
	if err != nil {
		t.Fatal(err)
	}
	public, err := l.compile("./...")
	if err != nil {
		t.Fatal(err)
	}
	delete(public, "main")
	var got []string
	for _, path := range public {
		p, err := l.importer.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, exported(p)...)
	}
	slices.Sort(got)
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(got, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Error("gone, which breaks users' programs:", line)
		}
	}
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Error("new, and to be kept for good:", line)
		}
	}
	if t.Failed() {
		t.Log("If that is meant, run: go test ./internal/check/manual -run API -update")
	}
}

// exported has a line for each name, field and method that another package can use.
func exported(p *types.Package) (lines []string) {
	add := func(name string, what ...any) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(append([]any{p.Name() + "." + name}, what...)...)))
	}
	for _, name := range p.Scope().Names() {
		o := p.Scope().Lookup(name)
		if !o.Exported() {
			continue
		}
		switch o := o.(type) {
		case *types.Const:
			add(name, "const", spell(o.Type()), "=", o.Val().ExactString())
		case *types.Var:
			add(name, "var", spell(o.Type()))
		case *types.Func:
			add(name, spell(o.Type()))
		case *types.TypeName:
			add(name, "type", kind(o.Type()))
			if s, ok := o.Type().Underlying().(*types.Struct); ok {
				for f := range s.Fields() {
					if f.Exported() {
						add(name+"."+f.Name(), map[bool]string{false: "field", true: "embedded"}[f.Embedded()], spell(f.Type()))
					}
				}
			}
			for _, receiver := range []types.Type{o.Type(), types.NewPointer(o.Type())} {
				for m := range types.NewMethodSet(receiver).Methods() {
					if m := m.Obj(); m.Exported() &&
						(receiver == o.Type() || types.NewMethodSet(o.Type()).Lookup(p, m.Name()) == nil) {
						add(name+"."+m.Name(), "method of", spell(receiver), spell(m.Type()))
					}
				}
			}
		}
	}
	return lines
}

// spell leaves out the names of a function's parameters, which may change.
func spell(t types.Type) string {
	f, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(vars *types.Tuple, variadic bool) string {
		var all []string
		for v := range vars.Variables() {
			all = append(all, spell(v.Type()))
		}
		if variadic {
			all[len(all)-1] = "..." + all[len(all)-1][len("[]"):]
		}
		return "(" + strings.Join(all, ", ") + ")"
	}
	var generic strings.Builder
	for p := range f.TypeParams().TypeParams() {
		fmt.Fprintf(&generic, "[%v %s]", p, spell(p.Constraint()))
	}
	return "func" + generic.String() + list(f.Params(), f.Variadic()) + strings.TrimSuffix(" "+list(f.Results(), false), " ()")
}

// kind says what users can rely on, of a type: whether they can compare it, or implement it.
func kind(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		if types.Comparable(u) {
			return "comparable struct"
		}
		return "struct"
	case *types.Interface:
		for m := range u.Methods() {
			if !m.Exported() {
				return "sealed interface"
			}
		}
		return fmt.Sprintf("interface with %d methods", u.NumMethods())
	default:
		return spell(u)
	}
}
