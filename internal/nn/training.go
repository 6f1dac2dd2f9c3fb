package nn

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Training runs a stack on batches.
//
// Landmarks that lie above a learning layer move as it learns. They travel
// with every batch as extra rows, so gradients reach that layer through both
// arguments of the kernel. The lowest layer's come last, and leave first.
type Training struct {
	// Params are the tensors that learn.
	Params []*Tensor
	// Links are the layers, the lowest first. One may stand for two.
	Links []Link

	d         compute.Device
	lowest    int // the first link that Backward need reach
	input     compute.Matrix
	landmarks compute.Matrix // those that travel
	again     bool
}

// Link is a layer in training.
type Link struct {
	Op
	Params []*Tensor
	X, Y   compute.Matrix // its input and output in the last Forward

	// Separable is whether each row of Y affects only its own example's loss,
	// and Backward can take their gradient to the Params.
	Separable bool
}

// Training prepares to train s, which must have something to learn, on batches
// of at most the given size. Without gradients, Backward must not be called, and
// each link is one layer that goes back only as far as its own tensors.
func (s Stack) Training(d compute.Device, width, batch int, gradients bool) *Training {
	learning := 0 // the first layer that has a gradient
	for !s[learning].Learn || !Learns(s[learning].Layer) {
		learning++
	}
	extra := 0 // how many landmarks are still travelling
	for _, l := range s[learning+1:] {
		if l.Traits().Following {
			extra += l.Anchors.Rows
		}
	}
	t := &Training{d: d, input: d.Alloc(batch+extra, width), landmarks: d.Alloc(extra, width)}
	for i := 0; i < len(s); {
		anchors, following := s[i].Anchors, s[i].Traits().Following
		travelled := following && i > learning
		if travelled {
			extra -= anchors.Rows
			d.Copy(t.landmarks.Slice(extra, extra+anchors.Rows), anchors)
		}
		m := Mode{
			Rows: batch + extra, LandmarkRows: extra, Again: &t.again,
			Learn: s[i].Learn, Propagate: gradients && i > learning,
		}
		link, layers := s.link(d, i, m, gradients)
		if travelled {
			link.Op = newJointOp(d, link.Op, m, anchors.Rows, width)
		} else if following {
			link.Op.(Embedder).Embed(s[:i].Apply(d, anchors))
		}
		if i == learning {
			t.lowest = len(t.Links)
		}
		t.Params = append(t.Params, link.Params...)
		t.Links = append(t.Links, link)
		i += layers
		width = s[i-1].Outputs()
	}
	return t
}

// link returns the Link for layer i, and how many layers it stands for: one, unless it may fold.
func (s Stack) link(d compute.Device, i int, m Mode, mayFold bool) (link Link, layers int) {
	rowsApart := m.LandmarkRows == 0 && !slices.ContainsFunc(s[i+1:], Level.mixesRows)
	link = Link{Params: s[i].learnable(d), Separable: rowsApart && Differentiable(s[i].Layer, m)}
	if mayFold {
		link.Op, layers = s.op(d, i, m)
	} else {
		link.Op, layers = s[i].Op(d, m), 1
	}
	refresh(link.Op)
	return link, layers
}

// learnable returns the tensors that l is learning, with room for their gradients.
func (l Level) learnable(d compute.Device) (params []*Tensor) {
	for _, p := range l.Tensors() {
		if l.Learn && p.Learnable {
			p.Grad = d.Alloc(p.Rows, p.Cols)
			params = append(params, p)
		}
	}
	return params
}

// Refresh must be called when a tensor that is not learning has changed.
func (t *Training) Refresh() {
	for _, l := range t.Links {
		refresh(l.Op)
	}
}

// Input is where to put a batch of n rows.
func (t *Training) Input(n int) compute.Matrix { return t.input.Top(n) }

// Forward returns the outputs for the n rows in Input.
func (t *Training) Forward(n int) compute.Matrix {
	x := t.input.Top(n + t.landmarks.Rows)
	t.d.Copy(x.Slice(n, x.Rows), t.landmarks)
	for i := range t.Links {
		l := &t.Links[i]
		l.X, l.Y = x, l.Forward(x)
		x = l.Y
	}
	return x
}

// From returns the outputs if x were the input of the given link. The links below are left as they are.
func (t *Training) From(link int, x compute.Matrix) compute.Matrix {
	t.again = true
	for i := link; i < len(t.Links); i++ {
		x = t.Links[i].Forward(x)
	}
	t.again = false
	return x
}

// Backward sets the Params' gradients, given that of the last outputs.
func (t *Training) Backward(dy compute.Matrix) {
	for i := len(t.Links) - 1; i >= t.lowest; i-- {
		dy = t.Links[i].Backward(dy)
	}
}

// Absorb has Backward apply the updates that it can while their gradients are in the
// processor's cache, and returns the others. A GPU does better to apply them all at once.
func (t *Training) Absorb(updates []compute.Update) (others []compute.Update) {
	for i, u := range updates {
		at := slices.IndexFunc(t.Links, func(l Link) bool {
			o, ok := beforeActivation(l.Op).(*affineOp)
			return ok && o.w.Value == u.W
		})
		if at < 0 || t.d.Traits().Remote {
			others = append(others, u)
		} else {
			beforeActivation(t.Links[at].Op).(*affineOp).update = &updates[i]
		}
	}
	return others
}

// jointOp takes a layer's landmarks from the last rows of each input.
type jointOp struct {
	d         compute.Device
	op        Embedder
	landmarks int
	dx        compute.Matrix
}

// newJointOp wraps an Embedder that was made in the given mode, for so many landmarks of so many inputs.
func newJointOp(d compute.Device, op Op, m Mode, landmarks, inputs int) Op {
	return &jointOp{d, op.(Embedder), landmarks, allocIf(d, m.Propagate, m.Rows+landmarks, inputs)}
}

func (o *jointOp) refresh() { refresh(o.op) }

func (o *jointOp) Forward(x compute.Matrix) compute.Matrix {
	n := x.Rows - o.landmarks
	o.op.Embed(x.Slice(n, x.Rows))
	return o.op.Forward(x.Top(n))
}

func (o *jointOp) Backward(dy compute.Matrix) compute.Matrix {
	rows, dx := o.op.Backward(dy), o.dx.Top(dy.Rows+o.landmarks)
	if dx.Present() {
		o.d.Copy(dx.Top(dy.Rows), rows)
		o.d.Copy(dx.Slice(dy.Rows, dx.Rows), o.op.LandmarkGrad())
	}
	return dx
}
