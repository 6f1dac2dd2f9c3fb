package nn

import (
	"errors"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// InputGradient runs a stack as [Inference] does, and takes gradients of its outputs back to its inputs.
// It learns nothing, and the landmarks stay where they are.
type InputGradient struct{ ops []Op }

// ErrNoGradient is the error for a stack that no gradient can pass through.
var ErrNoGradient = errors.New("a layer's or a kernel's own code has no Backward or Grad method")

// InputGradient prepares to run s on at most so many rows at a time, with the tensors' present values.
func (s Stack) InputGradient(d compute.Device, rows int) (*InputGradient, error) {
	g, m := &InputGradient{}, Mode{Rows: rows, Propagate: true, FullPrecision: true}
	for i, l := range s {
		if !Differentiable(l.Layer, m) {
			return nil, ErrNoGradient
		}
		op := l.Op(d, m)
		refresh(op)
		if l.Traits().Following {
			op.(Embedder).Embed(s[:i].Apply(d, l.Anchors))
		}
		g.ops = append(g.ops, op)
	}
	return g, nil
}

// Forward returns the outputs y for x, which must stay as it is until Backward has been called.
func (g *InputGradient) Forward(x compute.Matrix) compute.Matrix { return forward(g.ops, x) }

// Backward returns the gradient of Σ dy ⊙ y by the last Forward's x. Since each row of y depends on
// its own row of x alone, that is each row's own gradient. It may overwrite dy, and each call needs a Forward of its own.
func (g *InputGradient) Backward(dy compute.Matrix) compute.Matrix {
	for _, op := range slices.Backward(g.ops) {
		dy = op.Backward(dy)
	}
	return dy
}
