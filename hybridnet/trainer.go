package hybridnet

import (
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Trainer is one of [SGD], [RMSprop] and [Adam].
type Trainer interface {
	// resolve checks the settings and fills in the defaults.
	resolve() (Trainer, error)
	// rate is what the schedule scales.
	rate() float64
	// begin prepares to train, and returns the whole of a step on n rows.
	begin(*lesson) (step func(n int))
}

// A lesson is what a trainer works with.
type lesson struct {
	d     compute.Device
	stack nn.Stack // from the first unfrozen layer up
	feed  *feed
	batch int
	l2    float64

	state map[string]compute.Matrix // the trainer's, which checkpoints hold
}

// keep returns a matrix of zeros that survives an interruption.
func (l *lesson) keep(name string, rows, cols int) compute.Matrix {
	l.state[name] = l.d.Alloc(rows, cols)
	return l.state[name]
}

// descend returns a step that back-propagates and then applies a rule to every learning tensor.
func (l *lesson) descend(rule compute.Update) func(n int) {
	net := l.stack.Training(l.d, l.feed.width(), l.batch)
	updates := make([]compute.Update, len(net.Params))
	for i, p := range net.Params {
		u := rule
		u.W, u.Grad = p.Value, p.Grad
		if p.Penalised {
			u.Decay = float32(2 * l.l2) // the gradient of α‖w‖² is 2αw
		}
		if rule.Rule != compute.RMSprop {
			u.M = l.keep(fmt.Sprintf("%d.m", i), p.Rows, p.Cols)
		}
		if rule.Rule != compute.Momentum {
			u.V = l.keep(fmt.Sprintf("%d.v", i), p.Rows, p.Cols)
		}
		updates[i] = u
	}
	return func(n int) {
		l.feed.gather(net.Input(n))
		net.Backward(l.feed.loss(net.Forward(n)))
		for _, u := range updates {
			l.d.Update(u)
		}
	}
}
