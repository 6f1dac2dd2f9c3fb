package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/search"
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

	widenings []search.Widening
}

// Widen returns a search that begins with s's trials, learns from them, and goes on
// for so many more with a setting's range changed to run from low to high.
// Changing the range in the function instead would draw every trial anew.
func (s Search) Widen(setting string, low, high float64, more int) Search {
	wider := search.Widening{Setting: setting, Low: low, High: high, First: s.trials()}
	s.widenings = append(slices.Clone(s.widenings), wider)
	s.Trials = s.trials() + more
	return s
}

func (s Search) trials() int { return cmp.Or(s.Trials, 30) }

func (s Search) course() (*search.Course, error) {
	if s.Run == nil {
		return nil, errNoFunction("Search")
	}
	if s.Trials < 0 {
		return nil, fmt.Errorf("Search.Trials is %d; it cannot be negative", s.Trials)
	}
	for _, w := range s.widenings {
		if w.First >= s.trials() {
			return nil, fmt.Errorf("Search.Widen(%q) leaves no trials for the new range; give it some more", w.Setting)
		}
	}
	method := "TPE"
	if s.Random {
		method = "random"
	}
	design := search.Design{
		Name:      cmp.Or(s.Name, method),
		Run:       runFunc(s.Run),
		Repeats:   s.Repeats,
		Resplit:   s.Resplit,
		Folds:     s.Folds,
		Objective: s.Objective,
		Pruner:    ruleOf(s.Prune),
	}
	sampling := search.Sampling{Trials: s.trials(), Random: s.Random, Seed: s.Seed, Widenings: s.widenings}
	return search.NewSearch(design, sampling)
}
