package nn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// sequence is layers one on another, as one layer. Its landmarks are theirs, the lowest layer's first.
type sequence struct {
	in     compute.Image
	layers []Layer
	starts []int // where each layer's landmarks begin, and where the last one's end
}

// NewSequence joins one or more layers, the lowest first, each of which takes the outputs
// of the one before. The first takes inputs of the given shape. Their tensors' names gain the layer's number.
func NewSequence(in compute.Image, layers []Layer) Layer {
	numberTensors(layers)
	return &sequence{in: in, layers: layers, starts: landmarkStarts(layers)}
}

// LayerScope returns the scope of a layer within a sequence.
func LayerScope(scope random.Scope, i int) random.Scope { return scope.In(fmt.Sprintf("layer %d", i)) }

func (l *sequence) Outputs() int       { return l.layers[len(l.layers)-1].Outputs() }
func (l *sequence) Tensors() []*Tensor { return tensorsOf(l.layers) }

// inputsOf returns the width of a layer's inputs.
func (l *sequence) inputsOf(layer int) int {
	if layer == 0 {
		return l.in.Values()
	}
	return l.layers[layer-1].Outputs()
}

var errNegativeInputs = errors.New("a χ² kernel's inputs must not be negative, and these can be; " +
	"put ReLU or Sigmoid below it")

func (l *sequence) Traits() Traits {
	t := Traits{Sign: SignOfInputs, visit: l.visit}
	learnsBelow := false
	for i, layer := range l.layers {
		part := layer.Traits()
		if part.NeedsNonNegative && t.Sign == EitherSign {
			part.Misfit = cmp.Or(part.Misfit, errNegativeInputs)
		}
		if part.Misfit != nil {
			part.Misfit = fmt.Errorf("layer %d: %w", i, part.Misfit)
		}
		t.include(part)
		t.NeedsNonNegative = t.NeedsNonNegative || part.NeedsNonNegative && t.Sign == SignOfInputs
		t.NoWeightGradient = t.NoWeightGradient || part.NoInputGradient && learnsBelow
		learnsBelow = learnsBelow || Learns(layer)
		if part.Sign != SignOfInputs {
			t.Sign = part.Sign
		}
		t.Shape = part.Shape

		values := valuesPerRow(layer, l.inputsOf(i))
		t.Workspace.PerRow += values
		t.Workspace.Fixed += values * float64(l.starts[len(l.layers)]-l.starts[i+1])
		if part.Shape.Pixels() > 1 {
			t.Workspace.Images += layer.Outputs()
		}
	}
	return t
}

func (l *sequence) Init(d compute.Device, scope random.Scope, rows Rows) (anchors []float64, err error) {
	for i, layer := range l.layers {
		var raw []float64
		raw, rows, err = InitBelow(d, layer, LayerScope(scope, i), rows)
		if err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
		anchors = append(anchors, raw...)
	}
	return anchors, nil
}

// InitBelow is l.Init, and also returns the rows as a layer above l sees them, for as long as d keeps its memory.
func InitBelow(d compute.Device, l Layer, scope random.Scope, rows Rows) (anchors []float64, above Rows, err error) {
	anchors, err = l.Init(d, scope, rows)
	level := Level{Layer: l}
	if err == nil && len(anchors) > 0 {
		level.Anchors, err = rows.Inputs(d, anchors)
	}
	return anchors, rowsAbove{rows, Stack{level}}, err
}

// rowsAbove are training rows that have passed through some more layers.
type rowsAbove struct {
	Rows
	below Stack
}

func (r rowsAbove) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	x, err := r.Rows.Inputs(d, raw)
	if err != nil {
		return x, err
	}
	return r.below.Apply(d, x), nil
}

// stack returns the layers, given all their landmarks as inputs of the first.
func (l *sequence) stack(landmarks compute.Matrix) Stack {
	s := make(Stack, len(l.layers))
	for i, layer := range l.layers {
		s[i].Layer = layer
		if l.starts[i] < l.starts[i+1] {
			s[i].Anchors = landmarks.Slice(l.starts[i], l.starts[i+1])
		}
	}
	return s
}

func (l *sequence) visit(d compute.Device, at site, f visitor) error {
	for i, layer := range l.layers {
		s := l.stack(at.landmarks()) // a layer below may just have drawn others
		part := at.part(LayerScope(at.scope, i), l.starts[i], l.starts[i+1])
		part.rows = rowsAbove{at.rows, s[:i]}
		part.landmarks = func() compute.Matrix {
			own := at.landmarks().Slice(l.starts[i], l.starts[i+1])
			if own.Rows == 0 {
				return compute.Matrix{}
			}
			return s[:i].Apply(d, own)
		}
		if err := visit(d, layer, part, f); err != nil {
			return fmt.Errorf("layer %d: %w", i, err)
		}
		at.moving = at.moving || at.learn && changes(layer)
	}
	return nil
}

func (l *sequence) Op(d compute.Device, m Mode) Op {
	if !m.Learn && !m.Propagate {
		return l.frozenOp(d, m)
	}
	o := &sequenceOp{sequence: l, d: d, lowest: len(l.layers), places: make([]Span, len(l.layers))}
	for i, layer := range slices.Backward(l.layers) {
		if layer.Traits().Following {
			o.places[i] = Span{o.extra, o.extra + Landmarks(layer)}
			o.extra = o.places[i].Hi
		}
		if m.Propagate || Learns(layer) {
			o.lowest = i
		}
	}
	o.input = allocIf(d, o.extra > 0, m.Rows+o.extra, l.in.Values())
	o.dl = allocIf(d, m.Propagate && l.starts[len(l.layers)] > 0, l.starts[len(l.layers)], l.in.Values())
	extra := o.extra
	for i, layer := range l.layers {
		own := o.places[i].Hi - o.places[i].Lo
		extra -= own
		inner := m
		inner.Rows += extra
		inner.LandmarkRows += extra
		inner.Learn = m.Learn && !Constant(layer)
		inner.Propagate = m.Propagate || i > o.lowest
		op := layer.Op(d, inner)
		if own > 0 {
			op = newJointOp(d, op, inner, own, l.inputsOf(i))
		}
		o.ops = append(o.ops, op)
	}
	return o
}

// sequenceOp runs a sequence that a gradient passes through. As in [Training], the landmarks
// travel below each input as extra rows. The lowest layer's come last, and leave first.
type sequenceOp struct {
	*sequence
	d      compute.Device
	ops    []Op
	lowest int    // the first layer that Backward need reach
	extra  int    // how many landmarks travel
	places []Span // where each layer's are among those

	landmarks, input, dl compute.Matrix
}

func (o *sequenceOp) refresh() { refreshAll(o.ops) }

func (o *sequenceOp) Embed(landmarks compute.Matrix) { o.landmarks = landmarks }

func (o *sequenceOp) LandmarkGrad() compute.Matrix { return o.dl }

// views returns a layer's landmarks both among the sequence's and among the extra rows.
func (o *sequenceOp) views(layer int, all, extra compute.Matrix) (inAll, inExtra compute.Matrix) {
	place, first := o.places[layer], o.starts[layer]
	return all.Slice(first, first+place.Hi-place.Lo), extra.Slice(place.Lo, place.Hi)
}

func (o *sequenceOp) Forward(x compute.Matrix) compute.Matrix {
	if o.extra == 0 {
		return forward(o.ops, x)
	}
	input := o.input.Top(x.Rows + o.extra)
	o.d.Copy(input.Top(x.Rows), x)
	for i := range o.layers {
		from, to := o.views(i, o.landmarks, input.Slice(x.Rows, input.Rows))
		if from.Rows > 0 {
			o.d.Copy(to, from)
		}
	}
	return forward(o.ops, input)
}

func (o *sequenceOp) Backward(dy compute.Matrix) compute.Matrix {
	rows := dy.Rows
	for i := len(o.ops) - 1; i >= o.lowest; i-- {
		dy = o.ops[i].Backward(dy)
	}
	if !o.dl.Present() {
		return dy.Top(rows)
	}
	for i := range o.layers {
		to, from := o.views(i, o.dl, dy.Slice(rows, dy.Rows))
		if from.Rows > 0 {
			o.d.Copy(to, from)
		}
	}
	return dy.Top(rows)
}

// frozenSequenceOp runs a sequence that only goes forward, so its landmarks need pass through it only once.
type frozenSequenceOp struct {
	*sequence
	d         compute.Device
	rows      int
	ops       []Op
	landmarks []compute.Matrix // of each layer whose landmarks follow, as its inputs
}

func (l *sequence) frozenOp(d compute.Device, m Mode) Op {
	o := &frozenSequenceOp{sequence: l, d: d, rows: m.Rows}
	for i, layer := range l.layers {
		o.ops = append(o.ops, layer.Op(d, m))
		o.landmarks = append(o.landmarks, allocIf(d, layer.Traits().Following, Landmarks(layer), l.inputsOf(i)))
	}
	return o
}

func (o *frozenSequenceOp) refresh() { refreshAll(o.ops) }

func (o *frozenSequenceOp) Embed(landmarks compute.Matrix) {
	for i, own := range o.landmarks {
		if own.Present() {
			applyInPieces(o.d, o.ops[:i], o.rows, own, landmarks.Slice(o.starts[i], o.starts[i+1]))
			o.ops[i].(Embedder).Embed(own)
		}
	}
}

func (o *frozenSequenceOp) LandmarkGrad() compute.Matrix { return compute.Matrix{} }

func (o *frozenSequenceOp) Forward(x compute.Matrix) compute.Matrix { return forward(o.ops, x) }

func (o *frozenSequenceOp) Backward(compute.Matrix) compute.Matrix { return compute.Matrix{} }
