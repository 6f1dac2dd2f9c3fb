package viz

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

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
		if size >= 1e8 || size >= 1e6 && step >= 1e5 || size < 1e-4 {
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

// dateTicks marks an axis of Unix times at a few round dates, or times of day.
type dateTicks struct{}

func (dateTicks) Ticks(low, high float64) (marks []plot.Tick) {
	const (
		day, year = 86400, 365.2425 * 86400
		most      = 4 // steps along the axis
	)
	least := (high - low) / most
	if !(least > 0 && least < 1e4*year) {
		return nil
	}
	from := time.Unix(int64(low), 0).UTC()
	months := func(step int) func(int) time.Time {
		first := from.Year() * 12 / step * step
		return func(i int) time.Time { return time.Date(0, time.Month(1+first+i*step), 1, 0, 0, 0, 0, time.UTC) }
	}
	seconds := func(step int) func(int) time.Time {
		first := from.Unix() / int64(step)
		return func(i int) time.Time { return time.Unix((first+int64(i))*int64(step), 0).UTC() }
	}
	var nth func(int) time.Time
	var layout string
	switch {
	case least > year/2:
		nth, layout = months(12*stepOf(least/year, 1, 2, 5, 10, 20, 50, 100, 1000, 10_000)), "2006"
	case least > 14*day:
		nth, layout = months(stepOf(12*least/year, 1, 2, 3, 6)), "2006-01"
	case least > day/2:
		nth, layout = seconds(day*stepOf(least/day, 1, 2, 7, 14)), time.DateOnly
	case least > 30:
		nth, layout = seconds(60*stepOf(least/60, 1, 5, 15, 30, 60, 180, 360, 720)), "Jan 2 15:04"
	default:
		nth, layout = seconds(stepOf(least, 1, 5, 15, 30)), time.TimeOnly
	}
	for i := 0; float64(nth(i).Unix()) <= high; i++ {
		at := float64(nth(i).Unix())
		if at >= low {
			marks = append(marks, plot.Tick{Value: at, Label: nth(i).Format(layout)})
		}
	}
	return marks
}

// stepOf returns the first of some rising steps that is no less than the least, or else the last.
func stepOf(least float64, steps ...int) int {
	i, _ := slices.BinarySearch(steps, int(math.Ceil(least)))
	return steps[min(i, len(steps)-1)]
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
