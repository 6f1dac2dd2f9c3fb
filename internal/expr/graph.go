package expr

import (
	"cmp"
	"math"

	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// nodeKind says how a node's value comes about. From leaf on, it is stored in a matrix.
type nodeKind uint8

const (
	constant nodeKind = iota
	count             // how many columns, or terms, a sum has
	function          // of its arguments, element by element

	leaf       // a variable, a weight, or the result's gradient
	summed     // its argument, summed along all that `over` has and the node has not
	mapped     // a·b + c
	mappedBack // a·bᵀ
	outer      // aᵀ·b
)

// node is a value in a formula or in its gradient.
type node struct {
	id int // greater than its arguments'
	form
}

// form is all that tells one node from another.
type form struct {
	kind   nodeKind
	op     chain.Op
	args   [3]*node
	value  float64
	extent Extent
	over   Extent
	width  *width // of the columns in extent or over, for a count or a stored node
}

func (n *node) stored() bool { return n.kind >= leaf }

func (n *node) is(value float64) bool { return n.kind == constant && n.value == value }

func (n *node) arguments() []*node {
	for i, a := range n.args {
		if a == nil {
			return n.args[:i]
		}
	}
	return n.args[:]
}

// width is a number of columns. A weight's is unknown until it meets another value, whose width it then shares.
type width struct {
	size   int // 0 if it is unknown, and so in the end the variables'; or ofVariables
	sameAs *width
}

const ofVariables = -1

func (w *width) root() *width {
	for w.sameAs != nil {
		w = w.sameAs
	}
	return w
}

// columns returns the width, given that of the variables.
func (w *width) columns(variables int) int {
	if w == nil || w.root().size <= 0 {
		return variables
	}
	return w.root().size
}

// graph makes nodes. It makes each only once, and works out what it can.
type graph struct {
	nodes []*node
	known map[form]*node
}

// fresh returns a node that is shared with no other of its form.
func (g *graph) fresh(f form) *node {
	n := &node{id: len(g.nodes), form: f}
	g.nodes = append(g.nodes, n)
	return n
}

func (g *graph) node(f form) *node {
	n := g.known[f]
	if n == nil {
		n = g.fresh(f)
		g.known[f] = n
	}
	return n
}

func (g *graph) number(value float64) *node { return g.node(form{kind: constant, value: value}) }

// apply returns a function of some nodes.
func (g *graph) apply(op chain.Op, args ...*node) *node {
	f := form{kind: function, op: op}
	var values [3]float64
	allConstant := true
	for i, a := range args {
		f.args[i], values[i] = a, a.value
		f.extent |= a.extent
		allConstant = allConstant && a.kind == constant
	}
	if allConstant {
		return g.number(op.Apply(values[0], values[1], values[2]))
	}
	commutes := op == chain.Add || op == chain.Multiply || op == chain.Carry
	if commutes && order(f.args[0], f.args[1]) > 0 {
		f.args[0], f.args[1] = f.args[1], f.args[0]
	}
	if simpler := g.simplify(op, f.args[0], f.args[1], f.args[2]); simpler != nil {
		return simpler
	}
	return g.node(f)
}

// order puts constants first.
func order(a, b *node) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.id, b.id)) }

// simplify returns a cheaper node of the same value, or nil if it knows none.
func (g *graph) simplify(op chain.Op, a, b, c *node) *node {
	switch {
	case op == chain.Add && a.is(0), op == chain.Multiply && a.is(1):
		return b
	case op == chain.Subtract && b.is(0), op == chain.Carry && a.is(0):
		return a
	case op == chain.Carry && ordinary(a):
		return g.apply(chain.Multiply, a, b)
	case op == chain.Divide && ordinary(b):
		return g.apply(chain.Multiply, g.number(1/b.value), a)
	case op == chain.Multiply && ordinary(a) && b.op == chain.Multiply && ordinary(b.args[0]):
		return g.apply(chain.Multiply, g.number(a.value*b.args[0].value), b.args[1])
	case op == chain.Select && a.is(0):
		return c
	case op == chain.Select && a.is(1):
		return b
	}
	return nil
}

// ordinary reports whether n is a constant that float32 can still hold when it is inverted or squared.
func ordinary(n *node) bool {
	return n.kind == constant && math.Abs(n.value) > 1e-18 && math.Abs(n.value) < 1e18
}

// power multiplies out a whole exponent, which is quick, and right for a negative base too.
func (g *graph) power(base, exponent *node) *node {
	const mostWhole = 1 << 24
	n := exponent.value
	switch {
	case exponent.kind != constant || 2*n != math.Round(2*n) || math.Abs(n) > mostWhole:
		return g.apply(chain.Exp, g.apply(chain.Carry, exponent, g.apply(chain.Log, base)))
	case n == 0:
		return g.number(1)
	case n < 0:
		return g.apply(chain.Divide, g.number(1), g.power(base, g.number(-n)))
	case n != math.Round(n):
		return g.apply(chain.Multiply, g.power(base, g.number(n-0.5)), g.apply(chain.Sqrt, base))
	case math.Mod(n, 2) == 1:
		return g.apply(chain.Multiply, g.power(base, g.number(n-1)), base)
	}
	half := g.power(base, g.number(n/2))
	return g.apply(chain.Multiply, half, half)
}

// sum adds n, repeated to fill the extent over, along all that the extent to lacks. With the two equal, it stores n.
func (g *graph) sum(n *node, over, to Extent, w *width) *node {
	return g.node(form{kind: summed, args: [3]*node{n}, over: over, extent: to, width: w})
}

// inMemory returns n as a matrix of the given extent.
func (g *graph) inMemory(n *node, e Extent, w *width) *node {
	if n.stored() && n.extent == e {
		return n
	}
	return g.sum(n, e, e, w)
}

// output is inMemory for a node whose matrix is the caller's. Equal results must still be two nodes.
func (g *graph) output(n *node, e Extent, w *width) *node {
	switch n.kind {
	case leaf:
		return g.fresh(g.sum(n, e, e, w).form)
	case mapped: // a copy would be a second map with the same weights
		return n
	}
	return g.fresh(g.inMemory(n, e, w).form)
}

// storedBelow returns the stored nodes that n is computed from.
func storedBelow(n *node) []*node {
	var found []*node
	seen := map[*node]bool{}
	var visit func(*node)
	visit = func(n *node) {
		for _, a := range n.arguments() {
			switch {
			case seen[a]:
			case a.stored():
				found = append(found, a)
			default:
				visit(a)
			}
			seen[a] = true
		}
	}
	visit(n)
	return found
}
