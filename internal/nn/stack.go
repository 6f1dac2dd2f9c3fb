package nn

import "github.com/hybridnet-go/lab/internal/compute"

// Level is a placed layer in a Stack.
type Level struct {
	Layer
	// Anchors are the layer's landmarks, if it has any, as inputs of the stack's first layer.
	Anchors compute.Matrix
	// Learn is whether the layer is unfrozen in training.
	Learn bool
}

// mixesRows reports whether, in training, a row of l's outputs depends on other examples.
func (l Level) mixesRows() bool { return l.Learn && l.Traits().MixesRows }

// Stack is layers one on another, the lowest first.
type Stack []Level

// Chunk is how many rows inference takes at a time.
const Chunk = 528

// Inference runs a stack with no dropout and no gradients.
type Inference struct {
	d     compute.Device
	ops   []Op
	embed []embedding // one an op

	inputs, width int

	piece int            // how many rows the ops take
	whole compute.Matrix // where pieces are put together, if there can be more than one

	input   compute.Matrix // these two are made by Each
	staging []float32
}

// imageValues is how many values the layers for images may hold between them in inference on the
// CPU. A deep net's would otherwise take more memory than its training. A GPU needs larger pieces.
const imageValues = 8 << 20

// piece returns how many of at most so many rows s should take at a time.
func (s Stack) piece(d compute.Device, rows int) int {
	values, room := 1, imageValues
	for _, l := range s {
		values += l.Traits().Workspace.Images
		if ShapeOf(l.Layer).Pixels() > 1 {
			values += l.Outputs()
		}
	}
	if d.Traits().Remote {
		room *= 8
	}
	if room/values >= rows {
		return rows
	}
	return max(1, room/values/6) * 6 // whole tiles
}

// embedding is a layer's landmarks as inputs of the stack, and as its own.
type embedding struct{ anchors, landmarks compute.Matrix }

// Inference prepares to run s on inputs of the given width, with the tensors' present values.
func (s Stack) Inference(d compute.Device, width, rows int) *Inference {
	rows = max(rows, Chunk)
	n := &Inference{d: d, inputs: width, piece: s.piece(d, rows)}
	for i := 0; i < len(s); i++ {
		var e embedding
		if s[i].Traits().Following {
			e = embedding{s[i].Anchors, d.Alloc(s[i].Anchors.Rows, width)}
		}
		op, layers := s.op(d, i, Mode{Rows: n.piece})
		i += layers - 1
		n.ops = append(n.ops, op)
		n.embed = append(n.embed, e)
		width = s[i].Outputs()
	}
	n.width = width
	n.whole = allocIf(d, n.piece < rows, rows, width)
	n.Refresh()
	return n
}

// op returns the Op for layer i, and how many layers it stands for.
func (s Stack) op(d compute.Device, i int, m Mode) (op Op, layers int) {
	if i+1 < len(s) {
		op = fold(d, s[i].Layer, s[i+1].Layer, m)
	}
	if op != nil {
		return op, 2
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
		e := n.embed[i]
		if e.anchors.Present() {
			applyInPieces(n.d, n.ops[:i], n.piece, e.landmarks, e.anchors)
			op.(Embedder).Embed(e.landmarks)
		}
	}
}

// Forward returns the outputs for at most Chunk rows, or as many as n was made for.
func (n *Inference) Forward(x compute.Matrix) compute.Matrix {
	if x.Rows <= n.piece {
		return forward(n.ops, x)
	}
	n.Apply(n.whole.Top(x.Rows), x)
	return n.whole.Top(x.Rows)
}

// Apply sets dst to the outputs for any number of rows.
func (n *Inference) Apply(dst, x compute.Matrix) { applyInPieces(n.d, n.ops, n.piece, dst, x) }

// applyInPieces sets dst to the outputs of ops that take so many rows at a time.
func applyInPieces(d compute.Device, ops []Op, piece int, dst, x compute.Matrix) {
	for lo := 0; lo < x.Rows; lo += piece {
		hi := min(lo+piece, x.Rows)
		d.Copy(dst.Slice(lo, hi), forward(ops, x.Slice(lo, hi)))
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
