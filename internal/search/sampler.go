package search

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/report/describe"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// roundSize is how many trials a search proposes before it learns from them.
const roundSize = 5

// Sampling says how a search draws its trials. Its fields are as in study.Search.
type Sampling struct {
	Trials    int
	Random    bool
	Seed      uint64
	Widenings []Widening
}

// A Widening is a setting's range from one trial on.
type Widening struct {
	Setting   string
	Low, High float64
	First     int // the trial, from 0
}

// NewSearch returns the course of a search.
func NewSearch(d Design, s Sampling) (*Course, error) {
	if err := d.check(s.Trials); err != nil {
		return nil, err
	}
	return &Course{Design: d, total: s.Trials, sampler: &sampler{Sampling: s, run: d.Run}}, nil
}

// widened returns a setting with the range that it has for a trial.
func (s Sampling) widened(setting tpe.Dim, trial int) tpe.Dim {
	for _, w := range s.Widenings {
		if w.Setting == setting.Name && w.First <= trial && setting.Choices == nil {
			setting.Low, setting.High = w.Low, w.High
		}
	}
	return setting
}

// A sampler proposes a search's trials, and ranks those that have ended.
type sampler struct {
	Sampling
	run     func(*Trial) hybridnet.Run
	history tpe.History
	ranks   []rank // of the trials that have ended, in their order
	order   []int  // of those, from the best to the worst
	scored  int    // how many of them have a score
}

// round proposes the trials that follow those so far.
func (s *sampler) round(done []*Trial, objective hybridnet.Metric) (round []*Trial) {
	for _, t := range done[len(s.ranks):] {
		s.learn(rankOf(t, objective))
	}
	s.history.Rank(s.order, s.scored)
	for i := len(done); i < min(len(done)+roundSize, s.Trials); i++ {
		stream := random.New(s.Seed, fmt.Sprintf("trial %d", i))
		candidate := func(draw func(tpe.Dim) float64) *Trial { return s.candidate(i, draw) }
		t := tpe.Propose(stream, &s.history, !s.Random, candidate)
		t.fail(s.checkWidenings(i, done, round))
		round = append(round, t)
	}
	return round
}

// candidate makes a trial from values that are drawn in the ranges of the trial with that number.
func (s *sampler) candidate(number int, draw func(tpe.Dim) float64) *Trial {
	var err error
	t := try(s.run, func(setting tpe.Dim) float64 {
		wide := s.widened(setting, number)
		err = cmp.Or(err, checkSetting(wide), checkWhole(wide))
		if err != nil {
			return setting.Low
		}
		return draw(wide)
	})
	t.fail(err)
	return t
}

func checkWhole(s tpe.Dim) error {
	if s.Whole && (s.Low != math.Trunc(s.Low) || s.High != math.Trunc(s.High)) {
		return fmt.Errorf("%q is a whole number, so it cannot range from %v to %v", s.Name, s.Low, s.High)
	}
	return nil
}

// checkWidenings refuses one that begins at this trial and names no range of the trials before.
func (s Sampling) checkWidenings(number int, done, round []*Trial) error {
	for _, w := range s.Widenings {
		hasRange := func(t *Trial) bool {
			setting, asked := t.setting(w.Setting)
			return asked && setting.Choices == nil
		}
		if w.First == number && !slices.ContainsFunc(round, hasRange) && !slices.ContainsFunc(done, hasRange) {
			return fmt.Errorf("Search.Widen names %q, but no trial was asked for a range of that name", w.Setting)
		}
	}
	return nil
}

// A rank orders trials from the best to the worst: the finished by their scores, then the
// pruned by how far they got and their scores there, then those that failed.
type rank struct{ tier, merit float64 }

func rankOf(t *Trial, objective hybridnet.Metric) rank {
	merit := describe.Merit(objective, t.score(objective))
	switch {
	case math.IsNaN(merit):
		return rank{0, merit}
	case t.prunedAt > 0:
		return rank{float64(len(t.merits)), merit}
	}
	return rank{math.Inf(1), merit}
}

// learn puts the next trial in its place, behind any that it ties with.
func (s *sampler) learn(r rank) {
	at := sort.Search(len(s.order), func(i int) bool {
		other := s.ranks[s.order[i]]
		return cmp.Or(cmp.Compare(r.tier, other.tier), cmp.Compare(r.merit, other.merit)) > 0
	})
	s.order = slices.Insert(s.order, at, len(s.ranks))
	s.ranks = append(s.ranks, r)
	if !math.IsNaN(r.merit) {
		s.scored++
	}
}
