package hybridnet

import (
	"maps"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
)

// Run describes one stage of training. It is a plain value: declaring one
// costs nothing, and equal runs give equal models.
type Run struct {
	// Name labels the run in figures and tables. It is not part of the key.
	Name string

	// Data is what the run learns from. A stage on the same source as From
	// uses that one's split, and may leave Data nil.
	Data datasets.Source

	// From, if not nil, is the Run or *Model whose hidden layers lie, frozen,
	// below Net.
	From Start

	// Net is this stage's hidden layers; the output layer and the loss follow
	// from the data. With no From, a nil Net is the thesis's shallow hybrid,
	// Dense{Units: 1024} then RFF{Features: 2048}, and Net{} is a linear model.
	Net Net

	Trainer  Trainer  // default RMSprop{}
	Schedule Schedule // how the trainer's rate changes; default Cosine{}
	Epochs   int      // passes over the training rows; default 20, or up to 260 for under 1,537 rows
	Batch    int      // rows a step; default 128

	// L2 is α in the penalty α‖w‖² on the weights of dense layers, the output
	// layer among them, and of convolutions. Biases and Nyström's W are not penalised.
	L2 float64

	// ClassWeights multiplies the training loss of the named classes' rows; the others
	// have 1. Balanced also divides each class's by its number of rows. The weights
	// are then scaled to a mean of 1. Scores are never weighted.
	ClassWeights map[string]float64
	Balanced     bool

	// Smoothing is the share of each training label that is spread evenly over all the classes.
	Smoothing float64

	// Crop and Flip augment the training images, anew at every step: each is moved by up to
	// Crop pixels each way, as if cut from a border of zeros, and half are mirrored. Landmarks
	// are left as they are. Frozen layers must then be run at every step, which is slower.
	Crop int
	Flip bool

	// Watch is the validation score that picks the epoch to keep and that
	// Patience watches. Of epochs that tie, the one with the lower loss is kept.
	// The default is Accuracy, or for a regression RMSE.
	Watch Metric

	// Patience, if not 0, stops training after so many epochs without a gain.
	Patience int

	// Precision trades exactness for speed in training; default float32.
	Precision Precision

	// Seed draws the weights, features, landmarks, batches and dropout, and
	// never the split.
	Seed uint64
}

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
	if t.layers, t.all, t.same = slices.Clone(layers), len(layers) == 0, false; r.From != nil {
		r.From = t
	}
	return r
}

// Retrain returns a stage that starts from r's trained net and trains only the
// given layers, or all of them if none is given. It has r's settings and no name.
func (r Run) Retrain(layers ...int) Run {
	return r.next(thawed{from: r.clone(), layers: slices.Clone(layers), all: len(layers) == 0})
}

// Continue returns a stage that trains the layers that r trained for more
// epochs, starting from the epoch that r kept. Like every stage it starts the
// trainer's state and the schedule afresh.
func (r Run) Continue(epochs int) Run {
	next := r.next(thawed{from: r.clone(), same: true})
	next.Epochs = epochs
	return next
}

// Reseed returns r with the given seed in every stage. A *Model in the chain is
// already trained and stays as it is.
func (r Run) Reseed(seed uint64) Run {
	return r.copyChain(func(stage *Run) { stage.Seed = seed })
}

// Then is [Run.Then] for a model, which may come from Load: the stage starts from
// m's very weights, and never trains m again.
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
	return m.Run.next(from)
}

func (r Run) next(from Start) Run {
	next := r.clone()
	next.Name, next.From, next.Net = "", from, nil
	if _, ridge := next.Trainer.(Ridge); ridge && next.Epochs == 1 && next.Schedule == (Constant{}) {
		next.Epochs, next.Schedule = 0, nil // Resolve set these, and another trainer must not inherit them
	}
	return next
}

func (r Run) clone() Run { return r.copyChain(func(*Run) {}) }

// copyChain copies r deeply, calling edit on the copy of each stage.
func (r Run) copyChain(edit func(*Run)) Run {
	r.Data, r.Trainer, r.Schedule = copySource(r.Data, 0), byValue(r.Trainer), byValue(r.Schedule)
	r.Net, r.ClassWeights = r.Net.clone(), maps.Clone(r.ClassWeights)
	r.From = copyStart(r.From, edit)
	edit(&r)
	return r
}

func (n Net) clone() Net {
	n = slices.Clone(n)
	for i, l := range n {
		n[i] = copyLayer(l)
	}
	return n
}

// copySource copies a source's settings, and not the rows of a Matrix.
func copySource(src datasets.Source, depth int) datasets.Source {
	const deepest = 100 // a Split may contain itself
	src = byValue(src)
	if split, ok := src.(datasets.Split); ok && depth < deepest {
		split.Source = copySource(split.Source, depth+1)
		return split
	}
	return src
}

func copyStart(s Start, edit func(*Run)) Start {
	switch s := s.(type) {
	case Run:
		return s.copyChain(edit)
	case *Run:
		if s == nil {
			return nil
		}
		return s.copyChain(edit)
	case thawed:
		s.from = copyStart(s.from, edit)
		return s
	}
	return s
}
