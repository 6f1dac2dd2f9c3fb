package nn

import "github.com/hybridnet-go/lab/internal/compute"

// Level is a placed layer in a Stack.
type Level struct {
	Layer
	// Anchors are an Anchored layer's landmarks, as inputs of the stack's first layer.
	Anchors compute.Matrix
	// Learn is whether the layer is unfrozen in training.
	Learn bool
}

// Stack is layers one on another, the lowest first.
type Stack []Level

// Chunk is how many rows inference takes at a time.
const Chunk = 528

// Inference runs a stack with no dropout and no gradients.
type Inference struct {
	d     compute.Device
	ops   []Op
	embed []embedding // one an op
	width int
}

type embedding struct{ anchors, landmarks compute.Matrix }

// Inference prepares to run s on inputs of the given width, with the tensors' present values.
func (s Stack) Inference(d compute.Device, width, rows int) *Inference {
	n := &Inference{d: d}
	for i := 0; i < len(s); i++ {
		var e embedding
		if a := s[i].Anchors; following(s[i].Layer) {
			e = embedding{a, d.Alloc(a.Rows, width)}
		}
		op, layers := s.op(d, i, Mode{Rows: max(rows, Chunk)})
		i += layers - 1
		n.ops, n.embed, width = append(n.ops, op), append(n.embed, e), s[i].Outputs()
	}
	n.width = width
	n.Refresh()
	return n
}

// op returns the Op for layer i, and how many layers it stands for.
func (s Stack) op(d compute.Device, i int, m Mode) (op Op, layers int) {
	if i+1 < len(s) {
		if op := fold(d, s[i].Layer, s[i+1].Layer, m); op != nil {
			return op, 2
		}
	}
	return s[i].Op(d, m), 1
}

// Outputs returns the width of a result.
func (n *Inference) Outputs() int { return n.width }

// Empty reports whether n has no layers, and returns its input.
func (n *Inference) Empty() bool { return len(n.ops) == 0 }

// Refresh must be called when tensors have changed.
func (n *Inference) Refresh() {
	for i, op := range n.ops {
		refresh(op)
		if e := n.embed[i]; e.anchors.Present() {
			below := Inference{d: n.d, ops: n.ops[:i]}
			below.Apply(e.landmarks, e.anchors)
			op.(Embedder).Embed(e.landmarks)
		}
	}
}

// Forward returns the outputs for at most Chunk rows, or as many as n was made for.
func (n *Inference) Forward(x compute.Matrix) compute.Matrix { return forward(n.ops, x) }

// Apply sets dst to the outputs for any number of rows.
func (n *Inference) Apply(dst, x compute.Matrix) {
	for lo := 0; lo < x.Rows; lo += Chunk {
		hi := min(lo+Chunk, x.Rows)
		n.d.Copy(dst.Slice(lo, hi), n.Forward(x.Slice(lo, hi)))
	}
}

func forward(ops []Op, x compute.Matrix) compute.Matrix {
	for _, op := range ops {
		x = op.Forward(x)
	}
	return x
}

// Apply returns a new matrix of s's outputs for x, and keeps nothing else.
func (s Stack) Apply(d compute.Device, x compute.Matrix) compute.Matrix {
	arena := &compute.Arena{Device: d}
	defer arena.Close()
	n := s.Inference(arena, x.Cols, 0)
	y := d.Alloc(x.Rows, n.Outputs())
	n.Apply(y, x)
	return y
}

// Frozen returns the layers below the first unfrozen one.
func (s Stack) Frozen() Stack {
	first := 0
	for first < len(s) && !s[first].Learn {
		first++
	}
	return s[:first]
}

// Upper returns the other layers. Their anchors have passed through the frozen ones, and are new matrices.
func (s Stack) Upper(d compute.Device) (upper Stack) {
	frozen := s.Frozen()
	for _, l := range s[len(frozen):] {
		if l.Anchors.Present() {
			l.Anchors = frozen.Apply(d, l.Anchors)
		}
		upper = append(upper, l)
	}
	return upper
}
