package expr

import "github.com/hybridnet-go/lab/internal/compute/chain"

// NeverNegative reports whether the formula's form shows that it is never negative, whatever its inputs and weights.
func (f *Formula) NeverNegative() bool {
	known := map[*node]bool{}
	var is func(*node) bool
	is = func(n *node) bool {
		answer, found := known[n]
		if !found {
			answer = neverNegative(n, is)
			known[n] = answer
		}
		return answer
	}
	return is(f.result)
}

// neverNegative answers for a node, given a way to ask about its arguments.
func neverNegative(n *node, is func(*node) bool) bool {
	a, b, c := n.args[0], n.args[1], n.args[2]
	switch n.kind {
	case constant, count:
		return n.value >= 0
	case summed:
		return is(a)
	case function:
	default:
		return false
	}
	switch n.op {
	case chain.Abs, chain.Sqrt, chain.Exp, chain.Sigmoid, chain.Softplus:
		return true
	case chain.Sign, chain.Atan, chain.Tanh, chain.Erf:
		return is(a)
	case chain.Multiply:
		return a == b || is(a) && is(b)
	case chain.Add, chain.Divide, chain.Min:
		return is(a) && is(b)
	case chain.Max:
		return is(a) || is(b)
	case chain.Select: // relu is where(c <= 0, 0, c)
		return is(b) && (is(c) || a.op == chain.AtMost && a.args[0] == c && is(a.args[1]))
	}
	return false
}
