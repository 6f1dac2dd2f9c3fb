package data

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestALongTailStaysStraightOnlyIfTheTargetFollowsIt(t *testing.T) {
	tail := draws(1000, func(r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) })
	wild := append(draws(999, (*rand.Rand).Float64), 1e6)
	for name, c := range map[string]struct {
		values   []float64
		target   func(x float64) float64
		straight bool
	}{
		"a line":        {tail, func(x float64) float64 { return 3 - 2*x }, true},
		"a logarithm":   {tail, math.Log, false},
		"no effect":     {tail, func(x float64) float64 { return math.Sin(1e6 * x) }, false},
		"a wild cell":   {wild, func(x float64) float64 { return min(x, 1) }, false},
		"a wild target": {wild, func(x float64) float64 { return min(x, 30) }, false},
	} {
		s := columnSet(c.values, Robust)
		s.Targets, s.Y = []string{"y"}, mapped(c.values, c.target)
		z := scaled(t, NewPreprocessor(s), 0, 100, 200)
		if straight := math.Abs(z[0]+z[2]-2*z[1]) < 1e-4*z[2]; straight != c.straight {
			t.Errorf("%s: 0, 100 and 200 became %v", name, z)
		}
	}
}
