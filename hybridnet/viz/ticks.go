package viz

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// ticks marks an axis at round numbers, with no more decimals than they need.
type ticks struct {
	axis  *plot.Axis // for its scale, which the user may change
	whole bool       // whole numbers only
}

func (t ticks) Ticks(lo, hi float64) []plot.Tick {
	if span := hi - lo; math.IsNaN(span) || math.IsInf(span, 0) || span <= 0 {
		return nil
	}
	if _, log := t.axis.Scale.(plot.LogScale); log && lo > 0 && hi/lo >= 10 {
		return logTicks(lo, hi)
	}
	const most = 7.5 // steps along the axis
	power := math.Floor(math.Log10((hi - lo) / most))
	step := math.Pow(10, power)
	for _, f := range []float64{1, 2, 5, 10} {
		if f*step*most >= hi-lo {
			step *= f
			break
		}
	}
	if t.whole {
		step = max(step, 1)
	}
	decimals := max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	size := max(math.Abs(lo), math.Abs(hi))
	var marks []plot.Tick
	first := math.Ceil(lo/step - 1e-9)
	for i := range 8 {
		v := (first + float64(i)) * step
		if v > hi+step*1e-9 {
			break
		}
		label := strconv.FormatFloat(v, 'f', decimals, 64)
		if size >= 1e6 || size < 1e-4 {
			label = describe.Number(v, 6)
		}
		// Rounding must not push a mark at either end off the axis.
		marks = append(marks, plot.Tick{Value: min(max(v, lo), hi), Label: strings.Replace(label, "-", "−", 1)})
	}
	return marks
}

// logTicks marks 1, 2 and 5 of each decade, or fewer as the decades grow many.
func logTicks(lo, hi float64) []plot.Tick {
	decades := math.Log10(hi) - math.Log10(lo)
	within, stride := []float64{1}, int(math.Ceil(decades/6))
	if lo < 1e-5 { // six labels as long as 0.0001 collide in one of three plots in a row
		stride = int(math.Ceil(decades / 4))
	}
	if decades <= 2.5 {
		within = []float64{1, 2, 5}
	}
	var marks []plot.Tick
	for e := int(math.Floor(math.Log10(lo))); math.Pow10(e) <= hi; e++ {
		for _, f := range within {
			if v := f * math.Pow10(e); e%stride == 0 && v >= lo && v <= hi {
				marks = append(marks, plot.Tick{Value: v, Label: strings.Replace(describe.Number(v, 3), "-", "−", 1)})
			}
		}
	}
	return marks
}

// nameAxis puts names at 0, 1, 2 and so on.
func nameAxis(a *plot.Axis, names []string) {
	var marks plot.ConstantTicks
	for i, name := range names {
		marks = append(marks, plot.Tick{Value: float64(i), Label: name})
	}
	a.Min, a.Max, a.Tick.Marker = -0.5, float64(len(names))-0.5, marks
}

// nameAcross is nameAxis for a horizontal one, where names that are long together are slanted.
func nameAcross(a *plot.Axis, names []string) {
	const narrowest = 130 // points: the axis of one of three plots in a row
	nameAxis(a, names)
	if slices.ContainsFunc(names,
		func(name string) bool { return a.Tick.Label.Width(name)*vg.Length(len(names)) > narrowest }) {
		a.Tick.Label.Rotation, a.Tick.Label.XAlign, a.Tick.Label.YAlign = math.Pi/6, text.XRight, text.YTop
	}
}
