package expr

import (
	"go/ast"
	"go/token"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// functionNames lists every function of the language.
var functionNames = sync.OnceValue(func() []string {
	names := slices.Concat(slices.Collect(maps.Keys(primitives)), slices.Collect(maps.Keys(defined)), special)
	slices.Sort(names)
	return names
})

// calledName returns the name of the function that e calls, or "" if it is no such call.
func calledName(e ast.Expr) (string, *ast.CallExpr) {
	if call, isCall := ast.Unparen(e).(*ast.CallExpr); isCall {
		if name, isName := call.Fun.(*ast.Ident); isName {
			return name.Name, call
		}
	}
	return "", nil
}

func (r *reader) call(e *ast.CallExpr) term {
	name, _ := calledName(e)
	if !slices.Contains(functionNames(), name) {
		r.failUnknown(e, name)
	}
	switch name {
	case "pow":
		r.expect(e, 2, 2, "pow(x, 2)")
		base, exponent := r.numeric(e.Args[0]), r.numeric(e.Args[1])
		return r.made(r.power(base.node, exponent.node), e.Pos(), base, exponent)
	case "min":
		return r.extreme(e, chain.Min, name)
	case "max":
		return r.extreme(e, chain.Max, name)
	case "where":
		r.expect(e, 3, 3, "where(x > 0, this, that)")
		return r.combine(chain.Select, e.Pos(), r.conditional(e.Args[0]), r.numeric(e.Args[1]), r.numeric(e.Args[2]))
	case "sum", "mean":
		r.expect(e, 1, 1, name+"(x)")
		r.countSum(e)
		return r.sumOf(r.numeric(e.Args[0]), name == "mean", e.Pos())
	case "linear":
		r.expect(e, 1, 3, "linear(x), linear(x, units) or linear(x, units, limit)")
		r.countSum(e)
		return r.linear(e)
	case "positive", "fixed", "shared": // the weights were marked before the reading began
		r.expect(e, 1, 1, name+"(a)")
		return r.numeric(e.Args[0])
	}
	r.expect(e, 1, 1, name+"(x)")
	argument, text := e.Args[0], defined[name]
	inner, innerCall := calledName(argument)
	if name == "log" && logarithms[inner] != "" {
		r.expect(innerCall, 1, 1, inner+"(x)")
		argument, text = innerCall.Args[0], logarithms[inner]
	}
	t := r.numeric(argument)
	if text == "" {
		return r.combine(primitives[name], e.Pos(), t)
	}
	return r.made(r.expand(text, map[string]*node{"a": t.node}), e.Pos(), t)
}

func (r *reader) failUnknown(e *ast.CallExpr, name string) {
	_, isValue := r.names[name]
	if name == "" || isValue {
		r.read(e.Fun) // it may have a better hint
		r.fail(e.Lparen, "an operator is missing; a product is written a*(x + 1)")
	}
	for _, guess := range []string{strings.ToLower(name), otherNames[strings.ToLower(name)]} {
		if slices.Contains(functionNames(), guess) {
			r.fail(e.Pos(), "there is no function %s; use %s", name, guess)
		}
	}
	r.fail(e.Pos(), "there is no function %s; there are %s", name, strings.Join(functionNames(), ", "))
}

// expect checks the number of a call's arguments.
func (r *reader) expect(e *ast.CallExpr, least, most int, usage string) {
	if len(e.Args) < least || len(e.Args) > most || e.Ellipsis.IsValid() {
		r.fail(e.Pos(), "the number of arguments is wrong; write %s", usage)
	}
}

func (r *reader) extreme(e *ast.CallExpr, op chain.Op, name string) term {
	r.expect(e, 2, MostBytes, name+"(x, 0), which compares its arguments element by element")
	t := r.numeric(e.Args[0])
	for _, next := range e.Args[1:] {
		t = r.combine(op, next.Pos(), t, r.numeric(next))
	}
	return t
}

func (r *reader) countSum(e *ast.CallExpr) {
	r.sums++
	if r.sums > MostSums {
		r.fail(e.Pos(), "a formula may have at most %d sums, means and linear maps", MostSums)
	}
}

// sumOf returns the sum or the mean of t, along a row or over a kernel's terms.
func (r *reader) sumOf(t term, mean bool, at token.Pos) term {
	along, over, columns := PerColumn, t.extent, t.columns
	if r.spec.Kind == Kernel {
		along, columns = PerTerm, r.inputs
	}
	if !t.extent.has(along) {
		r.fail(at, "there is nothing to sum: the argument does not vary from one column of a row to the next")
	}
	terms := t.node
	if mean {
		n := r.node(form{kind: count, over: along, width: columns})
		terms = r.apply(chain.Multiply, terms, r.apply(chain.Divide, r.number(1), n))
	}
	return r.made(r.sum(terms, over, over&^along, columns), at, term{columns: columns})
}

// linear reads a learned map, which has weights of its own wherever it is written.
func (r *reader) linear(e *ast.CallExpr) term {
	if r.spec.Kind != Layer {
		r.fail(e.Pos(), "only a layer can have a linear map")
	}
	x := r.numeric(e.Args[0])
	if x.extent != Full {
		r.fail(e.Args[0].Pos(), "a linear map takes whole rows, such as x")
	}
	units, limit := x.columns, 0.0
	if len(e.Args) > 1 {
		n := r.numeric(e.Args[1])
		if n.kind != constant || n.value != math.Round(n.value) || n.value < 1 || n.value > MostUnits {
			r.fail(e.Args[1].Pos(), "the units must be a whole number from 1 to %d", MostUnits)
		}
		units = &width{size: int(n.value)}
		if units.size == r.spec.Width {
			units = r.inputs
		}
	}
	if len(e.Args) > 2 {
		n := r.numeric(e.Args[2])
		if n.kind != constant || n.value <= 0 {
			r.fail(e.Args[2].Pos(), "the limit of the map's first weights must be a positive number")
		}
		limit = n.value
	}
	w, bias := r.declareMap(x.columns, units, limit, e.Pos())
	args := [3]*node{r.inMemory(x.node, Full, x.columns), w, bias}
	return term{node: r.fresh(form{kind: mapped, args: args, extent: Full, width: units}), columns: units}
}
