package data

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestWhichColumnsFloat32Blurs(t *testing.T) {
	for name, c := range map[string]struct {
		draw func(*rand.Rand) float64
		want bool
	}{
		"normal":          {(*rand.Rand).NormFloat64, false},
		"years":           {func(r *rand.Rand) float64 { return float64(2000 + r.IntN(5)) }, false},
		"0 or 0.1":        {func(r *rand.Rand) float64 { return float64(r.IntN(2)) / 10 }, false},
		"missing":         {func(*rand.Rand) float64 { return math.NaN() }, false},
		"latitudes":       {func(r *rand.Rand) float64 { return 37.77 + r.Float64()/100 }, true},
		"one time":        {func(*rand.Rand) float64 { return 1700000001 }, true},
		"times, mostly 0": {func(r *rand.Rand) float64 { return float64(r.IntN(4)/3) * (1.7e9 + r.Float64()) }, true},
	} {
		values := draws(1000, c.draw)
		if got := Blurs(len(values), func(row int) float64 { return values[row] }); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
