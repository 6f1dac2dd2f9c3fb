package cluster

import (
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/search"
)

// Due returns the round that a study is in, by what a store has of it.
// failure gives the error, if any, with which another process failed to train a key.
func Due(store string, s study.Study, failure func(key string) error) (search.Round, error) {
	p := &planner{Study: s, store: store, failure: failure}
	_, err := study.Fitter{}.Look(p)
	return p.due, err
}

// A planner wraps a study so that study.Fitter.Look hands it the study's course,
// which package study has no exported name for.
type planner struct {
	study.Study
	store   string
	failure func(key string) error
	due     search.Round
}

func (p *planner) Unwrap() study.Study { return p.Study }

func (p *planner) Plan(c *search.Course) (err error) {
	p.due, err = c.Due(search.Fitter{Store: p.store}, p.failure)
	return err
}
