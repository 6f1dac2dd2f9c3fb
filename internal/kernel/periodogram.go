package kernel

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/linalg"
)

// cycle is a period with which the targets follow one input.
type cycle struct {
	input  int
	period float64
}

const (
	trendDegree  = 2     // of the polynomial in each input that is taken out of the targets first
	fewestValues = 16    // of an input that may have a cycle, and rows for each input that is searched
	fewestTurns  = 2     // of a cycle, within the rows' span
	mostTurns    = 2000  // for all the inputs together
	turnStep     = 0.125 // of the periodogram
	// clearCycle is how many times the residual's variance a cycle must explain. Noise alone passes
	// that at one frequency with the chance exp(−12), and so at any of them about one time in fifty.
	clearCycle = 24
)

// spans returns the length of each input's range, or 1 for one that is constant.
func spans(rows *mat.Dense) []float64 {
	spans := make([]float64, rows.RawMatrix().Cols)
	for i := range spans {
		values := mat.Col(nil, i, rows)
		spans[i] = cmp.Or(floats.Max(values)-floats.Min(values), 1)
	}
	return spans
}

// cycles returns up to so many clear cycles of a sample's targets, the strongest first. Each is the highest
// peak of the periodogram of what a trend and the cycles before it leave. The rows need not be evenly spaced.
func cycles(s Sample, count int) (found []cycle) {
	if s.Targets == nil {
		return nil
	}
	clocks := clocksOf(s.Rows)
	fit := leastSquares{
		residual: slices.Clone(s.Targets), basis: mat.NewDense(1+trendDegree*len(clocks)+2*count, len(s.Targets), nil),
	}
	for _, c := range clocks {
		for degree := range trendDegree + 1 {
			fit.add(c.times, func(t float64) float64 { return math.Pow(t, float64(degree)) })
		}
	}
	for len(found) < count && len(clocks) > 0 {
		var best clock
		var turns, highest float64
		for _, c := range clocks {
			at, height := c.peak(fit.residual, mostTurns/float64(len(clocks)))
			if height > highest {
				best, turns, highest = c, at, height
			}
		}
		if highest == 0 || fit.size+2 >= len(s.Targets) {
			break
		}
		turns = fit.refine(best.times, turns)
		saving := fit.addCycle(best.times, turns)
		variance := floats.Dot(fit.residual, fit.residual) / float64(len(s.Targets)-fit.size)
		if !(saving > clearCycle*variance) {
			break
		}
		found = append(found, cycle{best.input, best.span / turns})
	}
	return found
}

// clock is an input that may have cycles.
type clock struct {
	input      int
	times      []float64 // its values, from 0 to 1
	span, step float64   // its range, and the least gap between two values
}

// clocksOf returns the first of the inputs that have many values, as many as the rows can tell apart.
func clocksOf(rows *mat.Dense) (clocks []clock) {
	n, inputs := rows.Dims()
	for i := 0; i < inputs && len(clocks) < n/fewestValues; i++ {
		times := mat.Col(nil, i, rows)
		sorted := slices.Compact(slices.Sorted(slices.Values(times)))
		if len(sorted) < fewestValues {
			continue
		}
		c := clock{input: i, times: times, span: sorted[len(sorted)-1] - sorted[0], step: math.Inf(1)}
		for j := range sorted[1:] {
			c.step = min(c.step, sorted[j+1]-sorted[j])
		}
		floats.AddConst(-sorted[0], times)
		floats.Scale(1/c.span, times)
		clocks = append(clocks, c)
	}
	return clocks
}

// peak returns the turns, up to some most, at which the periodogram of some values is highest, and its height.
func (c clock) peak(values []float64, most float64) (turns, height float64) {
	most = min(most, c.span/(2*c.step)) // on a grid, a quicker cycle is the alias of a slower one
	terms, steps := make([]complex128, len(values)), make([]complex128, len(values))
	for i, t := range c.times {
		terms[i] = cmplx.Rect(values[i], 2*math.Pi*fewestTurns*t)
		steps[i] = cmplx.Rect(1, 2*math.Pi*turnStep*t)
	}
	for at := float64(fewestTurns); at <= most; at += turnStep {
		var sum complex128
		for i, term := range terms {
			sum += term
			terms[i] *= steps[i]
		}
		if cmplx.Abs(sum) > height {
			turns, height = at, cmplx.Abs(sum)
		}
	}
	return turns, height
}

// leastSquares is a fit of the targets that gains a term at a time.
type leastSquares struct {
	residual []float64
	basis    *mat.Dense // orthonormal rows that span the terms, and room for more
	size     int        // how many of those there are
}

// add fits one more function of time, and returns the sum of squares that it saves.
func (f *leastSquares) add(times []float64, term func(t float64) float64) float64 {
	row := f.basis.RawRowView(f.size)
	for i, t := range times {
		row[i] = term(t)
	}
	if !linalg.Orthonormalise(row, f.basis, f.size) {
		return 0
	}
	f.size++
	share := floats.Dot(row, f.residual)
	floats.AddScaled(f.residual, -share, row)
	return share * share
}

// addCycle is add for the cosine and the sine of a cycle.
func (f *leastSquares) addCycle(times []float64, turns float64) float64 {
	return f.add(times, func(t float64) float64 { return math.Cos(2 * math.Pi * turns * t) }) +
		f.add(times, func(t float64) float64 { return math.Sin(2 * math.Pi * turns * t) })
}

// refine returns the turns, near a peak of the periodogram, of the cycle that would save most.
func (f *leastSquares) refine(times []float64, turns float64) float64 {
	saving := func(turns float64) float64 {
		trial := leastSquares{slices.Clone(f.residual), f.basis, f.size} // it uses the basis's spare rows
		return trial.addCycle(times, turns)
	}
	lo, hi := turns-2*turnStep, turns+2*turnStep
	for range 40 {
		third := (hi - lo) / 3
		if saving(lo+third) < saving(hi-third) {
			lo += third
		} else {
			hi -= third
		}
	}
	return lo
}
