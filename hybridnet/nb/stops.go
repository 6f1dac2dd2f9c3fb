package nb

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hybridnet-go/lab/internal/search/tpe"
)

// stops are the values that a slider can take: the range's ends, and round numbers between
// them. They are few, so that a slider which comes back finds its run in the store.
func stops(d tpe.Dim) []float64 {
	all := []float64{d.Low, d.High}
	add := func(digits float64, power int) {
		// Through text, so that 3×10⁻⁴ is the 0.0003 that one would type.
		x, err := strconv.ParseFloat(fmt.Sprintf("%.0fe%d", digits, power), 64)
		if err == nil && x > d.Low && x < d.High {
			all = append(all, x+0)
		}
	}
	width := d.High - d.Low
	switch {
	case d.Log && d.High >= 10*d.Low:
		for power := int(math.Floor(math.Log10(d.Low))); math.Pow10(power) < d.High; power++ {
			for _, digits := range []float64{10, 12, 15, 20, 25, 30, 40, 50, 60, 80} {
				add(digits, power-1)
			}
		}
	case width > 0:
		const most = 50 // steps
		power := int(math.Floor(math.Log10(width/most) + 1e-9))
		if d.Whole {
			power = max(power, 0)
		}
		steps := []float64{1, 2, 5, 10}
		spansRange := func(step float64) bool { return step*math.Pow10(power)*most >= width*(1-1e-9) }
		step := steps[max(0, slices.IndexFunc(steps, spansRange))]
		for i := range most + 2 {
			add((math.Floor(d.Low/math.Pow10(power)/step)+float64(i))*step, power)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// middle is the stop that is nearest the middle of the range, on its scale.
func middle(d tpe.Dim) float64 {
	off := func(x float64) float64 { return math.Round(1e9 * math.Abs(d.Share(x)-0.5)) }
	return slices.MinFunc(stops(d), func(a, b float64) int { return cmp.Compare(off(a), off(b)) })
}
