package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/search/tpe"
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
	Objective hybridnet.Metric

	// Prune, if it is not nil, pauses the trials that do badly. All the trials are one round.
	Prune Pruner
}

// mostRuns is far beyond what a store can hold, so a study that has more is a slip.
const mostRuns = 100_000

func (g Grid) design() (design, error) {
	d := design{
		name: g.Name, repeats: g.Repeats, resplit: g.Resplit, folds: g.Folds, objective: g.Objective, pruner: g.Prune,
	}
	if g.Run == nil {
		return d, errNoFunction("Grid")
	}
	if g.Points < 0 || g.Points == 1 || g.Points > mostRuns {
		return d, fmt.Errorf("Grid.Points is %d; a range needs at least its two ends, and 0 gives it 5 values",
			g.Points)
	}
	all, err := g.trials()
	d.trials = len(all)
	d.next = func([]*trial, hybridnet.Metric) []*Trial { return all }
	return d, err
}

// trials counts through the combinations like an odometer, whose wheels are found by calling the function.
func (g Grid) trials() (all []*Trial, err error) {
	var wheels []int
	for len(all) < mostRuns {
		var sizes []int
		t := try(g.Run, func(s Setting) float64 {
			points := g.points(s)
			sizes = append(sizes, len(points))
			if len(wheels) < len(sizes) {
				wheels = append(wheels, 0)
			}
			return points[wheels[len(sizes)-1]%len(points)]
		})
		if t.err != nil {
			return nil, t.err
		}
		all, wheels = append(all, t), wheels[:len(sizes)]
		for len(wheels) > 0 && wheels[len(wheels)-1]+1 >= sizes[len(wheels)-1] {
			wheels = wheels[:len(wheels)-1]
		}
		if len(wheels) == 0 {
			return all, nil
		}
		wheels[len(wheels)-1]++
	}
	return nil, fmt.Errorf("the grid has over %d combinations; ask for fewer, or use a Search", mostRuns)
}

func (g Grid) points(s Setting) (points []float64) {
	for i := range s.Choices {
		points = append(points, float64(i))
	}
	for i, n := 0, cmp.Or(g.Points, 5); i < n && s.Choices == nil; i++ {
		points = append(points, tpe.Dim(s).Between(float64(i)/float64(n-1)))
	}
	return slices.Compact(points)
}
