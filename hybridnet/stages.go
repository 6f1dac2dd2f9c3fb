package hybridnet

import (
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/sources"
)

// Start is what a stage builds on: a [Run] or a *[Model].
type Start interface{ start() }

func (Run) start()    {}
func (*Model) start() {}

// thawed is a Start that lets some of a run's layers go on learning, or takes only the first of them.
type thawed struct {
	from      Start // a Run or a *Model
	layers    []int
	all, same bool // instead of layers: every one; those that from itself trained

	cut  bool // only so many hidden layers are kept, and the output layer is new
	keep int
}

// everyLayer is what to keep when their number is not known until the run is resolved.
const everyLayer = math.MinInt

func (thawed) start() {}

// Output stands for the output layer wherever a layer is given by number.
// Hidden layers are numbered from 0 through all the stages.
const Output = -1

// Then returns the next stage: r's trained hidden layers, frozen, then these
// layers and a new output layer. It has r's settings and no name.
func (r Run) Then(layers ...Layer) Run {
	next := r.next(r.clone())
	next.Net = Net(layers).clone()
	return next
}

// Keep is Then on only the first n of r's hidden layers. To train a new head on other
// data, set the result's Data; its images or columns must be like r's.
func (r Run) Keep(n int, layers ...Layer) Run { return r.Then(layers...).keeping(n) }

func (r Run) keeping(n int) Run {
	r.From = thawed{from: r.From, cut: true, keep: n}
	return r
}

// Thaw returns r with some of the layers below its own, or all if none is given,
// learning with them. It is the same stage: r.Keep(4, head).Thaw() fine-tunes as it trains the head.
func (r Run) Thaw(layers ...int) Run {
	r = r.clone()
	t, ok := r.From.(thawed)
	if !ok {
		t = thawed{from: r.From, cut: true, keep: everyLayer}
	}
	t.layers, t.all, t.same = slices.Clone(layers), len(layers) == 0, false
	r.From = t
	return r
}

// Retrain returns a stage that starts from r's trained net and trains only the
// given layers, or all of them if none is given. It has r's settings and no name.
func (r Run) Retrain(layers ...int) Run {
	return r.next(thawed{from: r.clone(), layers: slices.Clone(layers), all: len(layers) == 0})
}

// Continue returns a stage that trains the layers that r trained for more
// epochs, starting from the epoch that r kept. Like every stage it starts the
// trainer's state and the schedule afresh. If no epoch validates better than
// that start, the start is kept, as it is by Retrain.
func (r Run) Continue(epochs int) Run {
	next := r.next(thawed{from: r.clone(), same: true})
	next.Epochs = epochs
	return next
}

// Then is [Run.Then] for a model, which may come from Load: the stage starts from
// m's very weights, and never trains m again. It has the settings of m.Run,
// but for any that were chosen from the data.
func (m *Model) Then(layers ...Layer) Run {
	next := m.next(m)
	next.Net = Net(layers).clone()
	return next
}

// Keep is [Run.Keep] for a model.
func (m *Model) Keep(n int, layers ...Layer) Run { return m.Then(layers...).keeping(n) }

// Retrain is [Run.Retrain] for a model.
func (m *Model) Retrain(layers ...int) Run {
	return m.next(thawed{from: m, layers: slices.Clone(layers), all: len(layers) == 0})
}

// Continue is [Run.Continue] for a model.
func (m *Model) Continue(epochs int) Run {
	next := m.next(thawed{from: m, same: true})
	next.Epochs = epochs
	return next
}

func (m *Model) next(from Start) Run {
	if m == nil {
		return Run{From: from} // which Resolve explains
	}
	asked := m.Run
	if m.core != nil && m.core.Run.Open {
		asked = m.asked() // what was chosen for m need not suit another stage
	}
	next := asked.next(from)
	spec, _ := sources.SpecOf(next.Data) // if this fails, so will Resolve
	if next.Watch == next.defaultWatch(spec) {
		next.Watch = "" // so that it follows the task and the weights, if those are changed
	}
	return next
}

func (r Run) next(from Start) Run {
	next := r.clone()
	next.Name, next.From, next.Net, next.Members = "", from, nil, nil
	onePass := next.solvesOutputOnly() || next.solvesHead() && next.Trainer == nil
	if onePass && next.Epochs == 1 && next.Schedule == (Constant{}) {
		next.Epochs, next.Schedule = 0, nil // Resolve set these, and another trainer must not inherit them
	}
	return next
}
