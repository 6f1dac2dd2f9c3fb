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
	clocks, fit := detrended(s, 2*count)
	for len(found) < count && len(clocks) > 0 {
		best, turns, highest := highestPeak(clocks, fit.residual)
		if highest == 0 || fit.size+2 >= len(s.Targets) {
			break
		}
		turns = fit.refine(best.times, turns, 2*turnStep, 1)
		if !fit.addClearCycle(best.times, turns) {
			break
		}
		found = append(found, cycle{best.input, best.span / turns})
	}
	return found
}

// season returns the period of the strongest pattern that repeats in a sample's targets, or 0 if none is clear.
//
// A sharp one, such as a peak in each December, is spread over many harmonics, of which the highest need be neither
// clear nor the first. So that peak is tried as each harmonic in turn, and the Bayesian information criterion decides.
func season(s Sample) (period float64) {
	const fewestHarmonics, mostHarmonics = 6, 12
	if s.Targets == nil {
		return 0
	}
	clocks, fit := detrended(s, 2*mostHarmonics)
	c, peak, height := highestPeak(clocks, fit.residual)
	if height == 0 || fit.size+2 >= len(s.Targets) {
		return 0
	}
	peak = fit.refine(c.times, peak, 2*turnStep, 1)
	free, whole := float64(len(s.Targets)-fit.size), floats.Dot(fit.residual, fit.residual)
	gain := func(turns float64, harmonics int) float64 {
		const rounding = 1e-10 // a smaller share of the targets is not worth a harmonic
		left := max(rounding, 1-fit.trial().addCycle(c.times, turns, harmonics)/whole)
		return -free*math.Log(left) - clearCycle - 2*float64(harmonics-1)*math.Log(free)
	}
	var most float64
	if fit.trial().addClearCycle(c.times, peak) {
		period, most = c.span/peak, max(0, gain(peak, 1))
	}
	for nth := 1; nth <= mostHarmonics && peak/float64(nth) >= fewestTurns; nth++ {
		turns := peak / float64(nth)
		harmonics := min(max(nth, fewestHarmonics), int(c.span/(2*c.step)/turns+0.5), int(free)/6)
		if harmonics < max(nth, 2) {
			continue
		}
		turns = fit.refine(c.times, turns, turnStep/float64(nth), harmonics)
		if g := gain(turns, harmonics); g > most {
			period, most = c.span/turns, g
		}
	}
	return period
}

// detrended returns a sample's clocks, and a fit of a trend in each that has room for so many more terms.
func detrended(s Sample, room int) ([]clock, *leastSquares) {
	clocks := clocksOf(s.Rows)
	fit := &leastSquares{
		residual: slices.Clone(s.Targets), basis: mat.NewDense(1+trendDegree*len(clocks)+room, len(s.Targets), nil),
	}
	for _, c := range clocks {
		for degree := range trendDegree + 1 {
			fit.add(c.times, func(t float64) float64 { return math.Pow(t, float64(degree)) })
		}
	}
	return clocks, fit
}

// highestPeak returns that of the periodograms of some values, on any of the clocks.
func highestPeak(clocks []clock, values []float64) (best clock, turns, highest float64) {
	for _, c := range clocks {
		if at, height := c.peak(values, mostTurns/float64(len(clocks))); height > highest {
			best, turns, highest = c, at, height
		}
	}
	return best, turns, highest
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

// addCycle is add for the cosines and the sines of a cycle's first harmonics.
func (f *leastSquares) addCycle(times []float64, turns float64, harmonics int) (saved float64) {
	for h := range harmonics {
		rate := 2 * math.Pi * turns * float64(h+1)
		saved += f.add(times, func(t float64) float64 { return math.Cos(rate * t) }) +
			f.add(times, func(t float64) float64 { return math.Sin(rate * t) })
	}
	return saved
}

// addClearCycle fits a cycle with no harmonics, and reports whether it saves clearly more than noise would.
func (f *leastSquares) addClearCycle(times []float64, turns float64) bool {
	saving := f.addCycle(times, turns, 1)
	variance := floats.Dot(f.residual, f.residual) / float64(len(f.residual)-f.size)
	return saving > clearCycle*variance
}

// trial returns a copy of the fit to try terms on. It uses the basis's spare rows.
func (f *leastSquares) trial() *leastSquares {
	return &leastSquares{slices.Clone(f.residual), f.basis, f.size}
}

// refine returns the turns, within reach of some, of the cycle that would save most.
func (f *leastSquares) refine(times []float64, turns, reach float64, harmonics int) float64 {
	saving := func(turns float64) float64 { return f.trial().addCycle(times, turns, harmonics) }
	lo, hi := turns-reach, turns+reach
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
