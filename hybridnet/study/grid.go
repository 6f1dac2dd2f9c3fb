package study

import (
	"cmp"
	"fmt"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/search"
)

// Grid is a [Study] of every combination of the values that its function asks for.
// The setting that is asked for last changes fastest.
type Grid struct {
	Name string // a title for figures and tables
	Run  func(*Trial) hybridnet.Run

	// Points is how many values a range is given, evenly spaced on its scale
	// from end to end. The default is 5.
	Points int

	// Repeats is how often each trial is fitted; the default is once. Repeat i,
	// from 0, has the run's Seed + i in every stage, and with Resplit every stage's
	// Split.Seed + i as well. So repeat 0 is the run as it is written.
	Repeats int
	Resplit bool

	// Folds, if it is set, fits every repeat on each fold of a cross-validation: see datasets.Split.
	Folds int

	// Objective is the validation score that [Results.Best] and Prune go by. The
	// default is what the first run watches, but Accuracy for unweighted classes unless it names a Watch.
	// Losses of different heads cannot be compared, so among those the default is RMSE or Accuracy.
	Objective hybridnet.Metric

	// Prune, if it is not nil, pauses the trials that do badly. All the trials are one round.
	Prune Pruner
}

func (g Grid) course() (*search.Course, error) {
	if g.Run == nil {
		return nil, errNoFunction("Grid")
	}
	if g.Points < 0 || g.Points == 1 || g.Points > search.MostRuns {
		return nil, fmt.Errorf("Grid.Points is %d; a range needs at least its two ends, and 0 gives it 5 values",
			g.Points)
	}
	design := search.Design{
		Name:      g.Name,
		Run:       runFunc(g.Run),
		Repeats:   g.Repeats,
		Resplit:   g.Resplit,
		Folds:     g.Folds,
		Objective: g.Objective,
		Pruner:    ruleOf(g.Prune),
	}
	return search.NewGrid(design, cmp.Or(g.Points, 5))
}
