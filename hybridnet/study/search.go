package study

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

// Search is a [Study] that looks for the settings with the best validation score,
// by a tree-structured Parzen estimator (TPE) or at random.
//
// Trials are asked for in rounds of five, each round knowing only those before it,
// and the first two rounds are random. So a search repeats exactly on any number of
// workers, and raising Trials adds to the trials so far.
//
// TPE compares its trials, so they must all have the same targets to predict.
type Search struct {
	Name string // a label for figures and tables; the default is "TPE" or "random"
	Run  func(*Trial) hybridnet.Run

	Trials int    // default 30
	Random bool   // draw every trial at random
	Seed   uint64 // draws the trials' values, and not their models

	// These are as in a [Grid], and a trial's score is the mean of its runs'. But
	// the folds rotate the validation rows, and the test rows stay out of them all.
	Repeats int
	Resplit bool
	Folds   int

	// Objective is the validation score to improve, taken at a run's kept epoch.
	// The default is as in a [Grid].
	Objective hybridnet.Metric

	// Prune, if it is not nil, pauses the trials that do badly.
	Prune Pruner

	widenings []widening
}

// A widening is a setting's range from one trial on.
type widening struct {
	name      string
	low, high float64
	first     int // from 0
}

const roundSize = 5

// Widen returns a search that begins with s's trials, learns from them, and goes on
// for so many more with a setting's range changed to run from low to high.
// Changing the range in the function instead would draw every trial anew.
func (s Search) Widen(setting string, low, high float64, more int) Search {
	s.widenings = append(slices.Clone(s.widenings), widening{setting, low, high, s.trials()})
	s.Trials = s.trials() + more
	return s
}

func (s Search) trials() int { return cmp.Or(s.Trials, 30) }

func (s Search) design() (design, error) {
	d := design{
		name: cmp.Or(s.Name, "TPE"), repeats: s.Repeats, resplit: s.Resplit, folds: s.Folds, objective: s.Objective,
		pruner: s.Prune,
		search: true, learns: !s.Random, trials: s.trials(), next: (&sampler{Search: s}).round,
		widest: func(setting Setting) Setting { return s.inForce(setting, math.MaxInt) },
	}
	if s.Random {
		d.name = cmp.Or(s.Name, "random")
	}
	if s.Run == nil {
		return d, errNoFunction("Search")
	}
	if s.Trials < 0 {
		return d, fmt.Errorf("Search.Trials is %d; it cannot be negative", s.Trials)
	}
	for _, w := range s.widenings {
		if w.first >= s.trials() {
			return d, fmt.Errorf("Search.Widen(%q) leaves no trials for the new range; give it some more", w.name)
		}
	}
	return d, nil
}

// inForce returns a setting with the range that it has for a trial.
func (s Search) inForce(setting Setting, trial int) Setting {
	for _, w := range s.widenings {
		if w.name == setting.Name && w.first <= trial && setting.Choices == nil {
			setting.Low, setting.High = w.low, w.high
		}
	}
	return setting
}

// A sampler is a search under way.
type sampler struct {
	Search
	history tpe.History
	ranks   []rank // of the trials that have ended, in their order
	order   []int  // of those, from the best to the worst
	scored  int
}

// round proposes the trials that follow those so far.
func (s *sampler) round(done []*trial, objective hybridnet.Metric) (round []*Trial) {
	for _, t := range done[len(s.ranks):] {
		s.learn(rankOf(t, objective))
	}
	s.history.Rank(s.order, s.scored)
	for i := len(done); i < min(len(done)+roundSize, s.trials()); i++ {
		propose := func(draw func(tpe.Dim) float64) *Trial {
			var err error
			t := try(s.Run, func(setting Setting) float64 {
				wide := s.inForce(setting, i)
				if err = cmp.Or(err, wide.check(), wide.checkWhole()); err != nil {
					return setting.Low
				}
				return draw(tpe.Dim(wide))
			})
			t.fail(err)
			return t
		}
		stream := random.New(s.Seed, fmt.Sprintf("trial %d", i))
		t := tpe.Propose(stream, &s.history, !s.Random, propose)
		t.fail(s.checkWidenings(i, done, round))
		round = append(round, t)
	}
	return round
}

func (s Setting) checkWhole() error {
	if s.Whole && (s.Low != math.Trunc(s.Low) || s.High != math.Trunc(s.High)) {
		return fmt.Errorf("%q is a whole number, so it cannot range from %v to %v", s.Name, s.Low, s.High)
	}
	return nil
}

// checkWidenings refuses one that begins at this trial and names no range of the trials before.
func (s Search) checkWidenings(number int, done []*trial, round []*Trial) error {
	for _, w := range s.widenings {
		has := func(t *Trial) bool {
			i := slices.IndexFunc(t.asked, named(w.name))
			return i >= 0 && t.asked[i].Choices == nil
		}
		if w.first == number && !slices.ContainsFunc(round, has) && !slices.ContainsFunc(done,
			func(t *trial) bool { return has(t.Trial) }) {
			return fmt.Errorf("Search.Widen names %q, but no trial was asked for a range of that name", w.name)
		}
	}
	return nil
}

// A rank orders trials from the best to the worst: the finished by their scores, then the
// pruned by how far they got and their scores there, then those that failed.
type rank struct{ tier, merit float64 }

func rankOf(t *trial, objective hybridnet.Metric) rank {
	r := rank{math.Inf(1), describe.Merit(objective, t.score(objective))}
	if math.IsNaN(r.merit) {
		r.tier = 0
	} else if t.prunedAt > 0 {
		r.tier = float64(len(t.merits))
	}
	return r
}

// learn puts the next trial in its place, behind any that it ties with.
func (s *sampler) learn(r rank) {
	at := sort.Search(len(s.order), func(i int) bool {
		other := s.ranks[s.order[i]]
		return cmp.Or(cmp.Compare(r.tier, other.tier), cmp.Compare(r.merit, other.merit)) > 0
	})
	s.order, s.ranks = slices.Insert(s.order, at, len(s.ranks)), append(s.ranks, r)
	if !math.IsNaN(r.merit) {
		s.scored++
	}
}
