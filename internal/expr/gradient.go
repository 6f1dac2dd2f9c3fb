package expr

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute/chain"
)

// share is a part of a node's gradient that has still to be summed down to the node's own extent.
//
// Sums are put off until a stored node is reached. A gradient thus passes through a weight's
// exponential, say, element by element, in the same chain as the rest and with no further operation.
type share struct {
	terms *node
	over  Extent
	width *width
}

// backward is reverse-mode differentiation under way.
type backward struct {
	*graph
	shares map[*node][]share
	result *node
}

// differentiate sets the formula's seed and gradients.
func (r *reader) differentiate(f *Formula) {
	b := backward{r.graph, map[*node][]share{}, f.result}
	forward := slices.Clone(r.nodes)
	f.seed = b.fresh(form{kind: leaf, extent: f.result.extent, width: f.result.width})
	b.add(f.result, share{f.seed, f.seed.extent, f.seed.width})
	for _, n := range slices.Backward(forward) {
		if len(b.shares[n]) > 0 || n.kind == mapped { // only a product can set a map's gradient, even to 0
			b.passOn(n)
		}
	}
	f.gradients = make([]*node, len(f.leaves))
	for i, n := range f.leaves {
		if i >= len(f.variables) || r.used[f.variables[i].Name] {
			f.gradients[i] = b.output(b.total(n), n.extent, n.width)
		}
	}
}

func (b *backward) add(n *node, s share) {
	if s.terms.is(0) || n.kind < function {
		return
	}
	for i, other := range b.shares[n] {
		if other.over == s.over && other.width.columns(ofVariables) == s.width.columns(ofVariables) {
			b.shares[n][i].terms = b.apply(chain.Add, other.terms, s.terms)
			return
		}
	}
	b.shares[n] = append(b.shares[n], s)
}

// total returns the whole gradient of a stored node.
func (b *backward) total(n *node) *node {
	total := b.number(0)
	for _, s := range b.shares[n] {
		if s.over != n.extent {
			s.terms = b.sum(s.terms, s.over, n.extent, s.width)
		}
		total = b.apply(chain.Add, total, s.terms)
	}
	return total
}

// valueOf returns n, or the result if that has stored it and so spares a second exponential.
func (b *backward) valueOf(n *node) *node {
	costly := n.op == chain.Exp || n.op == chain.Tanh || n.op == chain.Sigmoid
	stored := form{kind: summed, args: [3]*node{n}, over: Full, extent: Full, width: b.result.width}
	if costly && b.result.form == stored {
		return b.result
	}
	return n
}

// passOn gives n's arguments their shares of its gradient.
func (b *backward) passOn(n *node) {
	switch n.kind {
	case function:
		names := map[string]*node{"a": n.args[0], "b": n.args[1], "c": n.args[2], "y": b.valueOf(n)}
		for i, rule := range slopes[n.op] {
			slope := b.expand(rule, names)
			for _, s := range b.shares[n] {
				// Carry keeps a gradient of 0 so, even where the side that was not chosen is infinite or NaN.
				b.add(n.args[i], share{b.apply(chain.Carry, s.terms, slope), s.over, s.width})
			}
		}
	case summed:
		b.add(n.args[0], share{b.total(n), n.over, n.width})
	case mapped:
		x, w, bias := n.args[0], n.args[1], n.args[2]
		terms := b.total(n)
		dy := b.inMemory(terms, Full, n.width)
		dx := b.node(form{kind: mappedBack, args: [3]*node{dy, w}, extent: Full, width: x.width})
		dw := b.node(form{kind: outer, args: [3]*node{x, dy}, extent: w.extent})
		b.add(x, share{dx, Full, x.width})
		b.add(w, share{dw, w.extent, nil})
		b.add(bias, share{terms, Full, n.width})
	}
}
