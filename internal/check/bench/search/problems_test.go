package main

import (
	"math"
	"testing"
)

// These are the published minimisers, so a slip in a constant shows.
func TestRegretIsZeroAtTheMinimum(t *testing.T) {
	log := func(share float64) float64 { return math.Pow(10, 5*share-5) }
	for i, x := range [][]float64{
		{math.Pi, 2.275},
		{0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573},
		{1, 1, 1, 1},
		make([]float64, 10),
		{log(0.114614), log(0.555649), log(0.852547)},
		{-6, -6, -6, -6, -6},
		{1, 3, 1, 3, 3},
		{1, 0, 0, 0.114614, 0.555649, 0.852547},
	} {
		if p := problems[i]; len(x) != len(p.Dims) || !(math.Abs(p.regret(x)) <= 1e-5) {
			t.Errorf("%s: the regret is %v", p.Name, p.regret(x))
		}
	}
}
