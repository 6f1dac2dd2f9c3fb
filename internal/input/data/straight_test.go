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

func TestAStraightColumnLeavesTheOthersBent(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	s := &Set{Schema: Schema{Columns: make([]Column, 3), Targets: []string{"y"}}, Scaling: Robust}
	for row := range int32(1000) {
		a, b, c := math.Exp(2*r.NormFloat64()), math.Exp(2*r.NormFloat64()), r.NormFloat64()
		s.Y = append(s.Y, a+math.Log(b)+c+r.NormFloat64()/10)
		if row == 7 {
			c = 1e6
		}
		s.Values, s.Train = append(s.Values, float32(a), float32(b), float32(c)), append(s.Train, row)
	}
	e := NewPreprocessor(s).Columns
	if e[0].Log || e[0].Linear != nil || !e[1].Log || e[2].Linear == nil {
		t.Errorf("a line, a logarithm and a column with a wild cell are encoded as %+v", e)
	}
}
