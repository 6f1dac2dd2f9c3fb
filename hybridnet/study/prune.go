package study

import "github.com/hybridnet-go/lab/internal/search"

// Pruner is a rule for giving up on trials early: [Hopeless] or [Halving].
//
// It judges a run's last stage by the best validation score up to some epoch. A
// pruned trial is only paused: fitting its run goes on from that epoch.
type Pruner interface {
	rule() search.Pruner
}

// ruleOf returns nil if there is no pruner.
func ruleOf(p Pruner) search.Pruner {
	if isNil(p) {
		return nil
	}
	return p.rule()
}

// Hopeless prunes a trial that is no better than always answering with the majority class,
// or the mean, after a third of its epochs. The thesis's rule is Hopeless{Score: 0.5, After: 50}.
type Hopeless struct {
	Score float64 // the objective to beat instead of the baseline's
	After int     // the number of epochs instead of a third
}

func (h Hopeless) rule() search.Pruner { return search.Hopeless(h) }

// Halving is successive halving. By default trials are judged after a ninth and
// after a third of their epochs, and one goes on if it is among the best third of
// those on its data that have got so far, in its round and the rounds before.
type Halving struct {
	Factor int // one in so many goes on, for so many times the epochs; default 3
	Rungs  int // how often a trial is judged; default 2
}

func (h Halving) rule() search.Pruner { return search.Halving(h) }
