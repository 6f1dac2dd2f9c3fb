package expr

import (
	"go/ast"
	exact "go/constant"
	"go/token"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// term is a part of a formula that has been read.
type term struct {
	*node
	columns   *width // nil unless it varies with the column
	condition bool   // it is true or false, and not a number
}

// reader turns a formula's syntax into a graph.
type reader struct {
	*graph
	source
	spec  Spec
	names map[string]term
	used  map[string]bool

	inputs  *width // the variables'
	leaves  []*node
	weights []pendingWeight
	depth   int
	sums    int
	maps    int
	trusted bool // the text is the package's own, and may pass through infinities
}

func newReader(text string, spec Spec) *reader {
	return &reader{
		graph: &graph{known: map[form]*node{}}, source: source(text), spec: spec,
		names: map[string]term{}, used: map[string]bool{}, inputs: &width{size: ofVariables},
	}
}

// expand reads one of the package's own formulas, in the given nodes.
func (g *graph) expand(text string, nodes map[string]*node) *node {
	r := &reader{graph: g, source: source(text), names: map[string]term{}, used: map[string]bool{}, trusted: true}
	for name, n := range nodes {
		r.names[name] = term{node: n}
	}
	return r.body(r.statements()).node
}

// formula reads the whole text, and returns the formula without its gradients.
func (r *reader) formula() *Formula {
	statements := r.statements()
	for _, v := range r.spec.Variables {
		t := term{node: r.fresh(form{kind: leaf, extent: v.Extent, width: r.inputs})}
		if v.Extent.has(PerColumn) {
			t.columns = r.inputs
		}
		r.names[v.Name] = t
		r.leaves = append(r.leaves, t.node)
	}
	r.declareWeights(statements)
	result := r.result(r.body(statements), statements[len(statements)-1].Pos())
	for _, name := range slices.Sorted(maps.Keys(r.spec.Weights)) {
		if !r.used[name] {
			failWhole("the formula does not use the weight %s; take it out of Weights", name)
		}
	}
	return &Formula{
		variables: slices.Clone(r.spec.Variables), weights: r.sizedWeights(), width: r.spec.Width,
		leaves: r.leaves, result: result,
	}
}

// result gives the formula's value the extent that its kind calls for.
func (r *reader) result(t term, at token.Pos) *node {
	if r.spec.Kind == Kernel {
		if t.extent.has(PerTerm) {
			r.fail(at, "the rows' columns must be summed, as in sum(abs(x - y))")
		}
		return r.output(t.node, Full, r.inputs)
	}
	first := r.spec.Variables[0].Name
	if !r.used[first] || !t.extent.has(PerRow) {
		failWhole("the formula does not depend on %s", first)
	}
	if r.spec.Kind == Loss && t.extent.has(PerColumn) {
		t = r.sumOf(t, true, at)
	}
	return r.output(t.node, t.extent, t.columns)
}

// body reads the statements and returns the last one's value.
func (r *reader) body(statements []ast.Stmt) term {
	var named []*ast.Ident
	last := len(statements) - 1
	for _, statement := range statements[:last] {
		switch s := statement.(type) {
		case *ast.AssignStmt:
			named = append(named, r.assign(s)...)
		default:
			if !isMarking(s) {
				r.fail(s.Pos(), "only the last statement is a value; name this one, as in u := 2*x")
			}
		}
	}
	value, isValue := statements[last].(*ast.ExprStmt)
	if !isValue {
		r.fail(statements[last].Pos(), "a formula ends with its value, as in u := 2*x; u*u")
	}
	t := r.numeric(value.X)
	for _, name := range named {
		if !r.used[name.Name] {
			r.fail(name.Pos(), "%s is never used", name.Name)
		}
	}
	return t
}

// assign gives names to values, and returns the names.
func (r *reader) assign(s *ast.AssignStmt) []*ast.Ident {
	if s.Tok != token.DEFINE {
		r.fail(s.TokPos, "a value is named once, with :=")
	}
	if len(s.Lhs) != len(s.Rhs) {
		r.fail(s.TokPos, "each name needs one value")
	}
	var values []term
	for _, e := range s.Rhs {
		values = append(values, r.read(e))
	}
	var names []*ast.Ident
	for i, e := range s.Lhs {
		name, isName := e.(*ast.Ident)
		if !isName {
			r.fail(e.Pos(), "only a name can come before :=")
		}
		if r.taken(name.Name) {
			r.fail(e.Pos(), "%s already has a meaning; choose another name", name.Name)
		}
		r.names[name.Name] = values[i]
		names = append(names, name)
	}
	return names
}

func (r *reader) taken(name string) bool {
	_, named := r.names[name]
	return named || r.spec.Definitions[name] != "" || name == "pi" || slices.Contains(functionNames(), name)
}

// numeric reads an expression that must be a number.
func (r *reader) numeric(e ast.Expr) term {
	t := r.read(e)
	if t.condition {
		r.fail(e.Pos(), "a comparison is not a number; write where(x > 0, 1, 0)")
	}
	return t
}

// conditional reads an expression that must be true or false.
func (r *reader) conditional(e ast.Expr) term {
	t := r.read(e)
	if !t.condition {
		r.fail(e.Pos(), "this must be a comparison, such as x > 0")
	}
	return t
}

func (r *reader) read(e ast.Expr) term {
	if _, chained := e.(*ast.BinaryExpr); !chained { // a long sum is not deep
		r.depth++
		defer func() { r.depth-- }()
	}
	if r.depth > MostDepth {
		r.fail(e.Pos(), "the formula is nested more than %d deep; name a part of it, as in u := 2*x", MostDepth)
	}
	t := r.expression(e)
	if t.kind == constant && !r.trusted && !(math.Abs(t.value) <= math.MaxFloat32) {
		r.fail(e.Pos(), "this comes to %v, which is not a finite float32", t.value)
	}
	return t
}

func (r *reader) expression(e ast.Expr) term {
	switch e := e.(type) {
	case *ast.BasicLit:
		return r.literal(e)
	case *ast.Ident:
		return r.name(e)
	case *ast.ParenExpr:
		return r.read(e.X)
	case *ast.UnaryExpr:
		return r.unary(e)
	case *ast.BinaryExpr:
		return r.binary(e)
	case *ast.CallExpr:
		return r.call(e)
	case *ast.SelectorExpr:
		r.fail(e.Pos(), "a formula has no packages; write %s", strings.ToLower(e.Sel.Name))
	case *ast.IndexExpr, *ast.SliceExpr:
		r.fail(e.Pos(), "a formula cannot pick columns; it says what happens to each of them")
	}
	r.fail(e.Pos(), "a formula has only numbers, names, arithmetic and functions")
	return term{}
}

func (r *reader) literal(e *ast.BasicLit) term {
	if e.Kind != token.INT && e.Kind != token.FLOAT {
		r.fail(e.Pos(), "%s is not a real number", e.Value)
	}
	number := exact.MakeFromLiteral(e.Value, e.Kind, 0)
	if number.Kind() == exact.Unknown {
		r.fail(e.Pos(), "%s is too large", e.Value)
	}
	value, _ := exact.Float64Val(number) // the nearest will do
	return term{node: r.number(value)}
}

func (r *reader) name(e *ast.Ident) term {
	r.used[e.Name] = true
	if t, known := r.names[e.Name]; known {
		return t
	}
	if text := r.spec.Definitions[e.Name]; text != "" {
		inner := *r
		inner.source = source(text)
		return inner.body(inner.statements())
	}
	if e.Name == "pi" {
		return term{node: r.number(math.Pi)}
	}
	if slices.Contains(functionNames(), e.Name) {
		r.fail(e.Pos(), "%s is a function; write %[1]s(…)", e.Name)
	}
	var variables []string
	for _, v := range r.spec.Variables {
		variables = append(variables, v.Name)
	}
	variables = append(variables, slices.Sorted(maps.Keys(r.spec.Definitions))...)
	hint := "; a weight needs a start in Weights"
	if r.spec.Kind == Loss {
		hint = ""
	}
	r.fail(e.Pos(), "%s is not known: the formula is in %s%s", e.Name, strings.Join(variables, ", "), hint)
	return term{}
}

func (r *reader) unary(e *ast.UnaryExpr) term {
	switch e.Op {
	case token.ADD:
		return r.numeric(e.X)
	case token.SUB:
		return r.combine(chain.Multiply, e.Pos(), term{node: r.number(-1)}, r.numeric(e.X))
	case token.NOT:
		return r.not(r.conditional(e.X))
	case token.ARROW:
		r.fail(e.Pos(), "<- is one sign in Go; write < -")
	}
	r.fail(e.Pos(), "a formula has no %v", e.Op)
	return term{}
}

func (r *reader) not(t term) term {
	t.node = r.apply(chain.Subtract, r.number(1), t.node)
	return t
}

var (
	arithmetic = map[token.Token]chain.Op{
		token.ADD: chain.Add, token.SUB: chain.Subtract, token.MUL: chain.Multiply, token.QUO: chain.Divide,
	}
	comparisons = map[token.Token]chain.Op{
		token.LSS: chain.Less, token.GTR: chain.Less, token.LEQ: chain.AtMost, token.GEQ: chain.AtMost,
		token.EQL: chain.Equal, token.NEQ: chain.Equal,
	}
	connectives = map[token.Token]chain.Op{token.LAND: chain.Min, token.LOR: chain.Max}
)

func (r *reader) binary(e *ast.BinaryExpr) term {
	if op, found := arithmetic[e.Op]; found {
		return r.combine(op, e.OpPos, r.numeric(e.X), r.numeric(e.Y))
	}
	if op, found := connectives[e.Op]; found {
		t := r.combine(op, e.OpPos, r.conditional(e.X), r.conditional(e.Y))
		t.condition = true
		return t
	}
	op, found := comparisons[e.Op]
	if !found {
		r.fail(e.OpPos, "a formula has no %v; its operators are + - * / and the comparisons", e.Op)
	}
	a, b := r.numeric(e.X), r.numeric(e.Y)
	if e.Op == token.GTR || e.Op == token.GEQ {
		a, b = b, a
	}
	t := r.combine(op, e.OpPos, a, b)
	t.condition = true
	if e.Op == token.NEQ {
		return r.not(t)
	}
	return t
}

// combine applies a function to terms of one width.
func (r *reader) combine(op chain.Op, at token.Pos, terms ...term) term {
	var nodes []*node
	for _, t := range terms {
		nodes = append(nodes, t.node)
	}
	return r.made(r.apply(op, nodes...), at, terms...)
}

// made returns the term of a node that was made from some terms, which must be equally wide.
func (r *reader) made(n *node, at token.Pos, from ...term) term {
	var columns *width
	for _, t := range from {
		switch {
		case t.columns == nil:
		case columns == nil:
			columns = t.columns
		default:
			r.unite(columns.root(), t.columns.root(), at)
		}
	}
	if !n.extent.has(PerColumn) {
		columns = nil
	}
	return term{node: n, columns: columns}
}

func (r *reader) unite(a, b *width, at token.Pos) {
	columnsA, columnsB := a.columns(r.spec.Width), b.columns(r.spec.Width)
	switch {
	case a == b:
	case a.size == 0:
		a.sameAs = b
	case b.size == 0:
		b.sameAs = a
	case columnsA != columnsB && columnsA != 0 && columnsB != 0:
		r.fail(at, "one side has %d columns and the other %d; linear(u, units) changes a width", columnsA, columnsB)
	}
}
