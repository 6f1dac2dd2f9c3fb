package nn

import "github.com/hybridnet-go/lab/internal/compute"

// Training runs a stack forwards and backwards on batches.
//
// Landmarks that lie above a learning layer move as it learns. They travel
// with every batch as guest rows, so gradients reach that layer through both
// arguments of the kernel. The lowest layer's come last, and leave first.
type Training struct {
	// Params are the tensors that learn.
	Params []*Tensor

	d      compute.Device
	ops    []Op
	lowest int // the first op that Backward need reach
	input  compute.Matrix
	guests compute.Matrix
}

// Training prepares to train s, which must have something to learn, on batches
// of at most the given size.
func (s Stack) Training(d compute.Device, width, batch int) *Training {
	learning := 0 // the first layer that has a gradient
	for !s[learning].Learn || !Learns(s[learning].Layer) {
		learning++
	}
	guests := 0
	for _, l := range s[learning+1:] {
		guests += l.Anchors.Rows
	}
	t := &Training{d: d, input: d.Alloc(batch+guests, width), guests: d.Alloc(guests, width)}
	for _, l := range s {
		for _, p := range l.Tensors() {
			if l.Learn && p.Learnable {
				p.Grad = d.Alloc(p.Rows, p.Cols)
				t.Params = append(t.Params, p)
			}
		}
	}

	for i := 0; i < len(s); {
		m := Mode{Rows: batch + guests, Guests: guests, Learn: s[i].Learn, Propagate: i > learning}
		op, layers := s.op(d, i, m)
		if r, ok := op.(refresher); ok {
			r.refresh()
		}
		if a := s[i].Anchors; a.Present() && m.Propagate {
			guests -= a.Rows
			d.Copy(t.guests.Slice(guests, guests+a.Rows), a)
		} else if a.Present() {
			op.(Embedder).Embed(s[:i].Apply(d, a))
		}
		if i == learning {
			t.lowest = len(t.ops)
		}
		t.ops, i = append(t.ops, op), i+layers
	}
	return t
}

// Input is where to put a batch of n rows.
func (t *Training) Input(n int) compute.Matrix { return t.input.Top(n) }

// Forward returns the outputs for the n rows in Input.
func (t *Training) Forward(n int) compute.Matrix {
	x := t.input.Top(n + t.guests.Rows)
	t.d.Copy(x.Slice(n, x.Rows), t.guests)
	return forward(t.ops, x)
}

// Backward sets the Params' gradients, given that of the last outputs.
func (t *Training) Backward(dy compute.Matrix) {
	for i := len(t.ops) - 1; i >= t.lowest; i-- {
		dy = t.ops[i].Backward(dy)
	}
}
