package hybridnet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// Ridge fits the output layer in closed form, to the least
//
//	Σᵢ ‖zᵢ·W + b − tᵢ‖² + α‖W‖²,
//
// where z are the last hidden layer's outputs and t the targets, or the classes
// one-hot. On one fixed kernel layer it is classical kernel ridge regression. It
// takes one pass and memory for a square matrix as wide as z, however many rows there are.
//
// All the hidden layers stay as they are, so a run may not end with Ridge on a new layer
// whose Learn is set. Epochs, Schedule, L2, Patience, Crop and Flip do not apply. A classifier's outputs are
// then multiplied by the one number that makes them the best logits for the validation rows, which changes no
// answer.
//
// For a quick start, follow it with Retrain and another trainer; for a finish, give
// it to a run's Retrain(Output).
type Ridge struct {
	Alpha float64 // α, as in scikit-learn; default 0.1
}

func (t Ridge) resolve() (Trainer, error) {
	t.Alpha = cmp.Or(t.Alpha, 0.1)
	return t, nn.CheckPositive("Alpha", t.Alpha)
}

func (t Ridge) solver(Run) train.Solver { return train.Ridge(t) }

// resolveOnePass clears the settings that mean nothing to a trainer that sets the output layer in one pass.
func (r *Run) resolveOnePass() error {
	if r.Head != nil {
		return fmt.Errorf("a Ridge fit is by least squares, so it cannot fit the Head %s; "+
			"leave out one of the two", kindOf(r.Head))
	}
	r.Epochs, r.Schedule, r.Patience = 1, Constant{}, 0
	r.L2, r.Crop, r.Flip = 0, 0, false
	if !slices.Contains(r.unfrozen(), len(r.hidden())) {
		return errors.New("a Ridge fit sets only the output layer, which this stage leaves frozen; " +
			"use Retrain(hybridnet.Output), or another trainer")
	}
	return nil
}

// idleNotes warns of a stage that has kept its parent's Ridge, though it was given layers to train.
func (r Run) idleNotes() []string {
	parent, chained := runOf(r.From)
	idle := r.learningLayers()
	if !chained || !r.solvesOutputOnly() || r.Trainer != parent.Trainer || len(idle) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("This stage has its parent's %s, which sets only the output layer, "+
		"so layer %d is not trained. To train it, give the stage another Trainer.", kindOf(r.Trainer), idle[0])}
}

// checkLearning refuses a resolved run that ends with a ridge fit on a new layer whose Learn is set.
// An earlier stage may have one, since a later stage can train it.
func (r Run) checkLearning() error {
	for i, member := range r.Members {
		if err := member.checkLearning(); err != nil {
			return inMember(i, member, err)
		}
	}
	if !r.solvesOutputOnly() {
		return nil
	}
	first := len(r.hidden()) - len(r.Net)
	for i, l := range r.Net {
		if asksToLearn(l) {
			return fmt.Errorf("%s has Learn set, but Ridge fits only the output layer; "+
				"leave out Learn, or train with another "+
				"trainer and then give Ridge to Retrain(hybridnet.Output)", nameOf("layer", first+i, l))
		}
	}
	return nil
}
