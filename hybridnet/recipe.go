package hybridnet

import (
	"cmp"
	"slices"

	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// recipe returns what is to be trained for a resolved run, on top of the layers of the stage before.
func (r Run) recipe(below []train.Layer, head train.Head) train.Recipe {
	recipe := train.Recipe{
		Layers: r.allLayers(below, head), Head: head,
		Epochs: r.Epochs, Batch: r.Batch, Patience: r.Patience, Crop: r.Crop, Flip: r.Flip,
		Watch: score.Metric(r.Watch), Weighted: r.Balanced || r.ClassWeights != nil,
	}
	if r.isEnsemble() {
		return recipe
	}
	if r.isOpen() {
		recipe.Open = r.open(below, head)
		return recipe
	}
	recipe.Solver, recipe.Notes = r.solver(), r.idleNotes()
	return recipe
}

// solver returns what fits a resolved run that leaves nothing open.
func (r Run) solver() train.Solver {
	if head, solved := r.Head.(solvedHead); solved {
		return head.solver(r)
	}
	return r.Trainer.solver(r)
}

// allLayers lists the inherited layers, the run's own, and the output layer.
func (r Run) allLayers(below []train.Layer, head train.Head) (layers []train.Layer) {
	if !r.keepsOutput() {
		below = below[:len(r.hidden())-len(r.Net)]
	}
	for _, l := range below {
		l.Inherited = true
		layers = append(layers, l)
	}
	own := r.Net
	switch {
	case r.isEnsemble():
		own = append(slices.Clip(own), Net{}) // which passes the features on
	case r.solvesHead():
		own = append(slices.Clip(own), r.Head.(solvedHead).output())
	case !r.keepsOutput():
		own = append(slices.Clip(own), Dense{Units: head.Outputs()})
	}
	for _, l := range own {
		layers = append(layers, train.Layer{Settings: layerSettings{l}, Stage: len(r.Stages())})
	}
	learning := r.learning()
	for i := range layers {
		layers[i].Frozen = !slices.Contains(learning, i)
	}
	return layers
}

// isOpen reports whether a resolved run leaves any settings of its layers, or of their training, to its data.
func (r Run) isOpen() bool {
	if h, ok := r.Head.(GP); ok {
		return r.Trainer == nil && (h.trainsLayers(r) || r.Net.hasOpenBandwidth())
	}
	return r.Trainer == nil && !r.solvesHead()
}

// open describes what a resolved run with no trainer leaves to its data.
func (r Run) open(below []train.Layer, head train.Head) *train.Open {
	hidden, learning := r.hidden(), r.learningLayers()
	narrow, pace := r, 1.0
	if inherited := len(hidden) - len(r.Net); r.unfrozen()[0] >= inherited {
		// Otherwise layers that cannot be narrowed learn too, at the same rate.
		narrow.Net, pace = r.Net.narrowed()
	}
	_, squared := head.(train.Squared)
	plain := r.Epochs == 0 && r.Schedule == Cosine{} && r.L2 == 0 && r.Patience == 0 && r.Crop == 0 && !r.Flip
	return &train.Open{
		With:   func(c train.Choice) train.Recipe { return r.spelled(&c).recipe(below, head) },
		Narrow: func(c train.Choice) train.Recipe { return narrow.spelled(&c).recipe(below, head) },
		Pace:   pace,

		FewestEpochs:  defaultEpochs(r.Data),
		Bandwidth:     r.Net.hasOpenBandwidth(),
		LeastSquares:  squared && plain && r.From == nil && len(r.Net) == 0,
		LearnsHidden:  len(learning) > 0,
		FixedFeatures: !slices.ContainsFunc(learning, func(i int) bool { return !onlyMixes(hidden[i]) }),
	}
}

// spelled returns a copy of a resolved run, with a choice spelled out unless that is nil.
func (r Run) spelled(c *train.Choice) Run {
	r = r.clone()
	if c == nil {
		return r
	}
	r.Epochs = cmp.Or(c.Epochs, r.Epochs)
	r.Net = r.Net.withScale(cmp.Or(c.Scale, 1))
	if r.solvesProcessOnly() {
		return r
	}
	if c.Alpha != 0 {
		r.Trainer, r.Schedule = Ridge{Alpha: c.Alpha}, Constant{}
		return r
	}
	// A rate from a file is checked if the run is fitted.
	r.Trainer, _ = Adam{Rate: c.Rate, Beta2: 0.99, HiddenScale: c.HiddenScale}.resolve()
	return r
}
