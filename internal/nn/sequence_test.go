package nn

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

func sequenceOf(makers ...maker) maker {
	return func(in int) Level {
		var layers []Layer
		next := in
		for _, m := range makers {
			layers = append(layers, m(next).Layer)
			next = layers[len(layers)-1].Outputs()
		}
		l := NewSequence(Flat(in), layers)
		return Level{Layer: l, Learn: !Constant(l)}
	}
}

// A placedNet is a stack whose landmarks can be drawn again.
type placedNet struct {
	Stack
	d      compute.Device
	scopes []random.Scope
	raw    [][]float64
}

var trainingRows = normal("training rows", 40*width)

func (n *placedNet) push(t *testing.T, m maker, scope random.Scope) {
	in := width
	if len(n.Stack) > 0 {
		in = n.Stack[len(n.Stack)-1].Outputs()
	}
	l := m(in)
	l.Learn = !Constant(l.Layer)
	Place(n.d, l.Layer)
	raw, err := l.Init(n.d, scope, someRows{trainingRows, n.Stack})
	if err != nil {
		t.Fatal(err)
	}
	n.Stack, n.scopes, n.raw = append(n.Stack, l), append(n.scopes, scope), append(n.raw, raw)
	n.anchor(len(n.Stack) - 1)
}

func (n *placedNet) anchor(i int) {
	if len(n.raw[i]) > 0 {
		n.Stack[i].Anchors, _ = plainRows{}.Inputs(n.d, n.raw[i])
	}
}

// epoch takes two steps of descent on Σy, with the upkeep of a real epoch, and returns the outputs after them.
func (n *placedNet) epoch(t *testing.T, number int) []float32 {
	d, x := n.d, normal("x", batch*width)
	net := n.Training(d, width, batch, true)
	for range 2 {
		d.Write(net.Input(batch), x)
		y := net.Forward(batch)
		net.Backward(filled(d, y.Rows, y.Cols, 1))
		for _, p := range net.Params {
			d.Add(p.Value, -0.003, p.Grad, p.Value)
		}
	}
	for i, l := range n.Stack {
		if RedrawsAfter(l.Layer, number) {
			if err := Redraw(d, l.Layer, n.scopes[i], someRows{trainingRows, n.Stack[:i]}, n.raw[i], number); err != nil {
				t.Fatal(err)
			}
			n.anchor(i)
		}
	}
	if _, err := n.Refactor(d, 0); err != nil {
		t.Fatal(err)
	}
	return read(t, d, n.Apply(d, compute.Upload(d, batch, width, x)))
}

func TestASequenceTrainsAsItsLayersDo(t *testing.T) {
	exact := Nystrom{Kernel: shared, Count: 4, Exact: true, Refresh: 1}
	redrawn := Nystrom{Kernel: fixed, Count: 4, Redraw: 1, Carry: true, Sampling: KMeans}
	for name, makers := range map[string][]maker{
		"plain":             {tanh, dropoutOf(0.3), normOf(Flat(5), compute.Tanh), linear},
		"sampled landmarks": {tanh, dropoutOf(0.3), nystromOf(4, 0.3), normOf(Flat(4), compute.Tanh), nystromOf(3, 0.3)},
		"landmarks first":   {nystromOf(4, 0.3), learnedAll, nystromOf(2, 0.3)},
		"exact maps":        {of(exact), tanh, of(exact), nystromOf(3, 0.3)},
		"redrawn maps":      {tanh, of(redrawn), of(redrawn), of(exact)},
		"branches":          {tanh, nested, of(redrawn)},
	} {
		for _, below := range []maker{tanh, fourierOf(5, 0.3)} { // one learns, and one does not
			d := cpu.New(1)
			d.Schedule(nil, []compute.Step{{Number: 1}})
			flat, joined := &placedNet{d: d}, &placedNet{d: d}
			for _, n := range []*placedNet{flat, joined} {
				n.push(t, below, random.Scope{Name: "below"})
			}
			for i, m := range makers {
				flat.push(t, m, LayerScope(random.Scope{}, i))
			}
			joined.push(t, sequenceOf(makers...), random.Scope{})
			for _, n := range []*placedNet{flat, joined} {
				n.push(t, nystromOf(3, 0.3), random.Scope{Name: "above"})
			}
			var last []float32
			for number := 1; number <= 3; number++ {
				got, want := joined.epoch(t, number), flat.epoch(t, number)
				near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }
				if !slices.EqualFunc(got, want, near) || slices.EqualFunc(last, want, near) {
					t.Errorf("%s, epoch %d: got\n%.4g, want\n%.4g, after\n%.4g", name, number, got, want, last)
				}
				last = want
			}
		}
	}
}

func TestASequencesTraitsFollowItsOrder(t *testing.T) {
	relu := denseOf(5, compute.ReLU)
	chi := of(Nystrom{Kernel: kernel.Kernel{Family: kernel.ChiSquared{}, Gamma: 1}, Count: 3})
	opaque := func(in int) Level { return Level{Layer: NewCustom(Custom{Inputs: in, Outputs: in})} }
	traits := func(makers ...maker) Traits { return sequenceOf(makers...)(width).Traits() }
	for claim, holds := range map[string]bool{
		"dropout passes a need down":           traits(dropoutOf(0.5), chi).NeedsNonNegative,
		"a ReLU meets it":                      !traits(relu, chi).NeedsNonNegative && traits(relu, chi).Misfit == nil,
		"a linear layer cannot":                errors.Is(traits(linear, chi).Misfit, errNegativeInputs),
		"dropout keeps a sign":                 traits(relu, dropoutOf(0.5)).Sign == NeverNegative,
		"a linear layer loses it":              traits(relu, linear).Sign == EitherSign,
		"own code stops the weights below":     traits(linear, opaque).NoWeightGradient,
		"own code leaves the weights above be": !traits(opaque, linear).NoWeightGradient,
		"images stay images":                   traits(grown).Shape == grownTo,
	} {
		if !holds {
			t.Error("it is not so that", claim)
		}
	}
}

func TestInputGradientAgainstFiniteDifferences(t *testing.T) {
	eachNet(t, func(t *testing.T, d compute.Device, s Stack) {
		const rows, h = 3, 1.0 / 512
		g, err := s.InputGradient(d, batch)
		if err != nil {
			t.Fatal(err)
		}
		x, outputs := normal("x", rows*width), s[len(s)-1].Outputs()
		dy := normal("dy", rows*outputs)
		g.Forward(compute.Upload(d, rows, width, x))
		grad := linalg.Fetch(d, g.Backward(compute.Upload(d, rows, outputs, dy)))
		loss := func(i int, step float32) (sum float64) {
			moved := slices.Clone(x)
			moved[i] += step
			for j, y := range read(t, d, s.Apply(d, compute.Upload(d, rows, width, moved))) {
				sum += float64(y) * float64(dy[j])
			}
			return sum
		}
		for i := range x {
			got, want := grad.At(i/width, i%width), (loss(i, h)-loss(i, -h))/(2*h)
			if !(math.Abs(got-want) <= 2e-3*(1+math.Abs(want))) {
				t.Errorf("input %d: got %v, want %v", i, got, want)
			}
		}
	})
}

func TestInputGradientRefusesCodeWithNone(t *testing.T) {
	s := Stack{{Layer: NewCustom(Custom{Inputs: width, Outputs: 1})}}
	_, err := s.InputGradient(cpu.New(1), 1)
	if !errors.Is(err, ErrNoGradient) {
		t.Error("the error is", err)
	}
}
