package hybridnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Trainer is one of [SGD], [RMSprop], [Adam], [SPSA] and [Ridge].
type Trainer interface {
	// resolve checks the settings and fills in the defaults.
	resolve() (Trainer, error)
	// gains returns, for a step numbered from 1, the rate before the schedule and the size of a perturbation.
	gains(step int) (rate, size float64)
	// begin prepares to train, and returns the whole of a step on n rows. It is
	// called again whenever landmarks have been replaced.
	begin(context.Context, *lesson) (step func(n int), err error)
}

// backPropagates reports whether t needs every layer's derivative.
func backPropagates(t Trainer) bool {
	switch t.(type) {
	case SPSA, Ridge:
		return false
	}
	return true
}

// closedForm reports whether t sets the output layer alone, in one go.
func closedForm(t Trainer) bool {
	_, is := t.(Ridge)
	return is
}

// A lesson is what a trainer works with.
type lesson struct {
	d     compute.Device // what is allocated here lasts until begin is next called
	stack nn.Stack       // from the first unfrozen layer up
	set   *data.Set
	feed  *feed
	batch int
	l2    float64
	scope random.Scope

	net   *nn.Training              // if the trainer made one
	state map[string]compute.Matrix // the trainer's, which checkpoints hold
}

// training makes the lesson's net.
func (l *lesson) training(gradients bool) *nn.Training {
	l.net = l.stack.Training(l.d, l.feed.width(), l.batch, gradients)
	return l.net
}

// keep returns a matrix that starts at zero and lasts through the stage, interrupted or not.
func (l *lesson) keep(name string, rows, cols int) compute.Matrix {
	if !l.state[name].Present() {
		l.state[name] = l.feed.d.Alloc(rows, cols)
	}
	return l.state[name]
}

// updates applies a rule to each of some tensors. Their state is kept under the given prefix.
func (l *lesson) updates(prefix string, params []*nn.Tensor, rule compute.Update) (updates []compute.Update) {
	for i, p := range params {
		u := rule
		u.W, u.Grad, u.Pace = p.Value, p.Grad, cmp.Or(rule.Pace, 1)*cmp.Or(p.Pace, 1)
		if p.Penalised {
			u.Decay = float32(2 * l.l2) // the gradient of α‖w‖² is 2αw
		}
		if rule.Rule != compute.RMSprop {
			u.M = l.keep(fmt.Sprintf("%s%d.m", prefix, i), p.Rows, p.Cols)
		}
		if rule.Rule != compute.Momentum {
			u.V = l.keep(fmt.Sprintf("%s%d.v", prefix, i), p.Rows, p.Cols)
		}
		updates = append(updates, u)
	}
	return updates
}

// descend returns a step that back-propagates and then applies a rule to every learning tensor.
func (l *lesson) descend(rule compute.Update, hiddenScale float64) (func(n int), error) {
	net := l.training(true)
	updates := l.updates("", net.Params, rule)
	output := l.stack[len(l.stack)-1].Tensors()
	for i, p := range net.Params {
		if !slices.Contains(output, p) {
			updates[i].Pace *= float32(hiddenScale)
		}
	}
	updates = net.Absorb(updates)
	return func(n int) {
		l.feed.gather(net.Input(n))
		net.Backward(l.feed.loss(net.Forward(n)))
		for _, u := range updates {
			l.d.Update(u)
		}
	}, nil
}
