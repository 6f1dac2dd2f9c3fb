package hybridnet

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/train"
)

// Head turns the last hidden layer's outputs into predictions, and says what they cost.
// It is one of [GP], [KernelRidge], [Huber], [Quantiles], [MeanVariance] and [LossFormula].
type Head interface {
	// resolve checks the settings for a regression, or else for classes, and fills in the defaults.
	resolve(regression bool) (Head, error)
	// build makes a resolved head for a task.
	build(t task) train.Head
	// traits describes a resolved head.
	traits() headTraits
}

// headTypes has a value of each head's type. That lets the store hash it and the model file name it.
var headTypes = []any{GP{}, KernelRidge{}, Huber{}, Quantiles{}, MeanVariance{}, LossFormula{}}

// headTraits are what a run must know of its head. The zero traits are those of the default one.
type headTraits struct {
	valuesOnly bool // it cannot classify
	robust     bool // its targets are scaled by their quartiles

	// outputs says what the output layer gives, unless that is just the values or the logits.
	// A stage can take over the output layer below only if its head says the same.
	outputs string

	covers    bool // it has intervals of its own, and so a Coverage on the validation rows
	noDensity bool // it has no LogLikelihood
}

// A solvedHead has no dense output layer. Its own solver fits it whole, on the inputs if the run names no Net.
type solvedHead interface {
	Head
	// settle checks the run's training settings, and fills in their defaults.
	settle(r *Run) error
	solver(r Run) train.Solver
	// output returns the output layer, which passes the features on as they are.
	output() Layer
}

// A task is what a head is to predict.
type task struct {
	scales  train.Scales  // of a regression's targets; empty for classes
	softmax train.Softmax // the classes, and the run's settings for them
}

// head returns the head of a resolved run, for data of the given schema.
func (r Run) head(schema data.Schema, scales train.Scales) train.Head {
	t := task{scales, train.Softmax{
		Classes: len(schema.Classes), ClassWeights: r.ClassWeights, Balanced: r.Balanced, Smoothing: r.Smoothing,
	}}
	switch {
	case r.Head != nil:
		return r.Head.build(t)
	case len(scales) > 0:
		return train.Squared{Scales: scales}
	}
	return t.softmax
}

func (r *Run) resolveHead() error {
	if r.Head == nil {
		return nil
	}
	if !codec.Knows(r.Head) {
		return fmt.Errorf("Run.Head is a %T; use one of this package's heads, such as hybridnet.Huber{}", r.Head)
	}
	spec, err := sources.SpecOf(r.Data)
	if err != nil {
		return err
	}
	head, err := r.Head.resolve(spec.Regression)
	if err != nil {
		return fmt.Errorf("%s: %w", kindOf(r.Head), err)
	}
	if head.traits().valuesOnly && !spec.Regression {
		return fmt.Errorf("%s is a head for a regression, and %v has classes; leave Run.Head out, or use a LossFormula",
			kindOf(head), r.Data)
	}
	r.Head = head
	return nil
}

// headTraits returns those of r's head, which may be the default one.
func (r Run) headTraits() headTraits {
	if !codec.Knows(r.Head) {
		return headTraits{}
	}
	return r.Head.traits()
}

// solvesHead reports whether r's head is fitted whole by a solver of its own.
func (r Run) solvesHead() bool {
	_, solved := r.Head.(solvedHead)
	return solved
}

// sameOutputs reports whether a dense output layer means the same to the heads of two runs.
func sameOutputs(a, b Run) bool {
	return !a.solvesHead() && !b.solvesHead() && a.headTraits().outputs == b.headTraits().outputs
}

// copyHead returns h by value, sharing nothing with it but a user's own code.
func copyHead(h Head) Head {
	h = byValue(h)
	if s, ok := h.(interface{ detach() Head }); ok && codec.Knows(h) {
		return s.detach()
	}
	return h
}
