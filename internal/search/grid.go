package search

import (
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// NewGrid returns the course of a grid that gives each range so many points.
func NewGrid(d Design, points int) (*Course, error) {
	all, err := combinations(d.Run, points)
	if err != nil {
		return nil, err
	}
	if err := d.check(len(all)); err != nil {
		return nil, err
	}
	return &Course{Design: d, total: len(all), grid: all}, nil
}

// combinations counts through a grid's trials like an odometer, whose wheels are found by calling the function.
func combinations(run func(*Trial) hybridnet.Run, points int) (all []*Trial, err error) {
	var wheels []int
	for len(all) < MostRuns {
		var sizes []int
		t := try(run, func(setting tpe.Dim) float64 {
			values := gridValues(setting, points)
			sizes = append(sizes, len(values))
			if len(wheels) < len(sizes) {
				wheels = append(wheels, 0)
			}
			return values[wheels[len(sizes)-1]%len(values)]
		})
		if t.err != nil {
			return nil, t.err
		}
		all = append(all, t)

		// Turn the last wheel that has further to go, and forget those after it.
		last := len(sizes) - 1
		for last >= 0 && wheels[last]+1 >= sizes[last] {
			last--
		}
		if last < 0 {
			return all, nil
		}
		wheels = wheels[:last+1]
		wheels[last]++
	}
	return nil, fmt.Errorf("the grid has over %d combinations; ask for fewer, or use a Search", MostRuns)
}

// gridValues returns the indices of a choice, or evenly spaced points of a range.
func gridValues(setting tpe.Dim, points int) (values []float64) {
	if setting.Choices != nil {
		for i := range setting.Choices {
			values = append(values, float64(i))
		}
		return values
	}
	for i := range points {
		values = append(values, setting.Between(float64(i)/float64(points-1)))
	}
	return slices.Compact(values)
}
