package nn

import (
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// parallel gives one input to several layers, and puts their outputs zₖ side by
// side or takes Σ αₖ·zₖ with learned α. Its landmarks are theirs, one after another.
type parallel struct {
	inputs   int
	branches []Layer
	starts   []int  // where each branch's landmarks begin, and where the last one's end
	alpha    Tensor // no rows unless it sums
}

// NewParallel joins layers that take the given number of inputs. Those to be summed
// must be equally wide. Their tensors' names gain the branch's number.
func NewParallel(inputs int, branches []Layer, sum bool) Layer {
	numberTensors(branches)
	l := &parallel{inputs: inputs, branches: branches, starts: landmarkStarts(branches)}
	if sum {
		l.alpha = Tensor{Name: "weights", Rows: len(branches), Cols: 1, Learnable: true, Pace: kernel.LogPace}
	}
	return l
}

// numberTensors puts each layer's number before the names of its tensors.
func numberTensors(layers []Layer) {
	for i, l := range layers {
		for _, t := range l.Tensors() {
			t.Name = fmt.Sprintf("%d.%s", i, t.Name)
		}
	}
}

// tensorsOf returns the tensors of several layers, one layer after another.
func tensorsOf(layers []Layer) (all []*Tensor) {
	for _, l := range layers {
		all = append(all, l.Tensors()...)
	}
	return all
}

// landmarkStarts returns where each layer's landmarks begin among those of all, and then how many there are.
func landmarkStarts(layers []Layer) []int {
	starts := make([]int, len(layers)+1)
	for i, l := range layers {
		starts[i+1] = starts[i] + Landmarks(l)
	}
	return starts
}

// BranchScope returns the scope of a parallel layer's branch.
func BranchScope(scope random.Scope, i int) random.Scope {
	return scope.In(fmt.Sprintf("branch %d", i))
}

func (l *parallel) summed() bool { return l.alpha.Rows > 0 }

func (l *parallel) Traits() Traits {
	t := Traits{Sign: NeverNegative, visit: l.visit}
	for _, b := range l.branches {
		part := b.Traits()
		t.include(part)
		t.Sign = min(t.Sign, part.Sign)
		t.NeedsNonNegative = t.NeedsNonNegative || part.NeedsNonNegative
	}
	if l.summed() {
		t.Sign = EitherSign
	}
	return t
}

func (l *parallel) visit(d compute.Device, at site, f visitor) error {
	for i, b := range l.branches {
		if err := visit(d, b, at.part(BranchScope(at.scope, i), l.starts[i], l.starts[i+1]), f); err != nil {
			return err
		}
	}
	return nil
}

func (l *parallel) Outputs() (n int) {
	if l.summed() {
		return l.branches[0].Outputs()
	}
	for _, b := range l.branches {
		n += b.Outputs()
	}
	return n
}

func (l *parallel) Tensors() []*Tensor {
	all := tensorsOf(l.branches)
	if l.summed() {
		all = append(all, &l.alpha)
	}
	return all
}

// Init starts α where a sum of independent random features has the mean of their kernels.
func (l *parallel) Init(d compute.Device, scope random.Scope, rows Rows) (anchors []float64, err error) {
	for i, b := range l.branches {
		if l.summed() && b.Outputs() != l.Outputs() {
			return nil, fmt.Errorf("branch %d has %d outputs and branch 0 has %d; those of a Sum must be equally many",
				i, b.Outputs(), l.Outputs())
		}
		raw, err := b.Init(d, BranchScope(scope, i), rows)
		if err != nil {
			return nil, fmt.Errorf("branch %d: %w", i, err)
		}
		anchors = append(anchors, raw...)
	}
	if l.summed() {
		d.Fill(l.alpha.Value, float32(1/math.Sqrt(float64(len(l.branches)))))
	}
	return anchors, nil
}

func (l *parallel) Op(d compute.Device, m Mode) Op {
	width, landmarks := l.Outputs(), Landmarks(l)
	o := &parallelOp{
		parallel: l, Mode: m, d: d, z: make([]compute.Matrix, len(l.branches)), y: d.Alloc(m.Rows, width),
		dx: allocIf(d, m.Propagate, m.Rows, l.inputs),
		dl: allocIf(d, m.Propagate && landmarks > 0, landmarks, l.inputs),
	}
	for _, b := range l.branches {
		o.ops = append(o.ops, b.Op(d, m))
		o.needed = append(o.needed, m.Propagate || m.Learn && Learns(b))
	}
	if l.summed() {
		o.ones = filled(d, 1, width, 1)
		o.weights = d.Alloc(len(l.branches), width)
		o.term = d.Alloc(m.Rows, width)
		o.dots = d.Alloc(1, m.Rows)
	}
	return o
}

type parallelOp struct {
	*parallel
	Mode
	d         compute.Device
	ops       []Op
	needed    []bool // whether Backward has anything to do
	z         []compute.Matrix
	y, dx, dl compute.Matrix

	ones, weights, term, dots compute.Matrix // of a sum; row k of weights is αₖ throughout
}

func (o *parallelOp) refresh() { refreshAll(o.ops) }

// share returns a branch's part of all the landmarks, or of their gradient.
func (o *parallelOp) share(all compute.Matrix, branch int) compute.Matrix {
	return all.Slice(o.starts[branch], o.starts[branch+1])
}

func (o *parallelOp) Embed(landmarks compute.Matrix) {
	for i, op := range o.ops {
		own := o.share(landmarks, i)
		if own.Rows > 0 {
			op.(Embedder).Embed(own)
		}
	}
}

func (o *parallelOp) LandmarkGrad() compute.Matrix { return o.dl }

func (o *parallelOp) Forward(x compute.Matrix) compute.Matrix {
	y, term, at := o.y.Top(x.Rows), o.term.Top(x.Rows), 0
	if o.summed() {
		o.d.Product(compute.Product{C: o.weights, A: o.alpha.Value, B: o.ones})
		o.d.Fill(y, 0)
	}
	for i, op := range o.ops {
		z := op.Forward(x)
		o.z[i] = z
		if o.summed() {
			o.d.Multiply(term, z, o.weights.Slice(i, i+1))
			o.d.Add(y, 1, y, term)
		} else {
			o.d.Copy(y.Columns(at, at+z.Cols), z)
			at += z.Cols
		}
	}
	return y
}

func (o *parallelOp) Backward(dy compute.Matrix) compute.Matrix {
	dx, dots, at := o.dx.Top(dy.Rows), o.dots.Columns(0, dy.Rows), 0
	if o.Propagate {
		o.d.Fill(dx, 0)
	}
	for i, op := range o.ops {
		dz := o.term.Top(dy.Rows)
		if o.summed() {
			o.d.Multiply(dz, dy, o.weights.Slice(i, i+1))
		} else {
			dz = dy.Columns(at, at+o.z[i].Cols)
			at += dz.Cols
		}
		if o.summed() && o.Learn {
			o.d.DotRows(dots, dy, o.z[i])
			o.d.DotRows(o.alpha.Grad.Slice(i, i+1), dots, compute.Matrix{})
		}
		if !o.needed[i] {
			continue
		}
		part := op.Backward(dz)
		if !o.Propagate {
			continue
		}
		o.d.Add(dx, 1, dx, part)
		own := o.share(o.dl, i)
		if own.Rows > 0 {
			o.d.Copy(own, op.(Embedder).LandmarkGrad())
		}
	}
	return dx
}
