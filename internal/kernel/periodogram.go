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
	trendDegree  = 2    // of the polynomial that is taken out of the targets first
	fewestTurns  = 2    // of a cycle, within the rows' span
	mostTurns    = 2000 // for all the inputs together
	mostSearched = 50   // inputs
	fewestValues = 16   // of an input that may have a cycle
	turnStep     = 0.125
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

// cycles returns up to so many cycles of a sample's targets, the strongest first. Each is the highest
// peak of the periodogram of what a trend and the cycles before it leave. The rows need not be evenly spaced.
func cycles(s Sample, count int) (found []cycle) {
	if s.Targets == nil {
		return nil
	}
	var all []*series
	inputs := min(s.Rows.RawMatrix().Cols, mostSearched)
	for i := range inputs {
		all = append(all, newSeries(mat.Col(nil, i, s.Rows), s.Targets, mostTurns/float64(inputs), count))
	}
	for len(found) < count {
		best, bestTurns, bestPower := -1, 0.0, 0.0
		for i, candidate := range all {
			turns, power := candidate.peak()
			if power > bestPower {
				best, bestTurns, bestPower = i, turns, power
			}
		}
		if best < 0 {
			break
		}
		turns := all[best].takeOut(bestTurns)
		found = append(found, cycle{best, all[best].span / turns})
	}
	return found
}

// series is the targets against one input, less what has been fitted to them.
type series struct {
	times    []float64 // the input, from 0 to 1
	span     float64   // of the input
	most     float64   // turns that a cycle may make
	residual []float64
	basis    *mat.Dense // orthonormal rows that span what has been fitted, and room for more
	fitted   int        // how many of them there are
}

func newSeries(input, targets []float64, mostTurns float64, cycles int) *series {
	sorted := slices.Compact(slices.Sorted(slices.Values(input)))
	s := &series{
		span: sorted[len(sorted)-1] - sorted[0], residual: slices.Clone(targets),
		basis: mat.NewDense(trendDegree+1+2*cycles, len(input), nil),
	}
	if len(sorted) < fewestValues {
		return s // a category, or too few rows: it has no cycles
	}
	step := s.span
	for i := range sorted[1:] {
		step = min(step, sorted[i+1]-sorted[i])
	}
	s.most = min(mostTurns, s.span/(2*step)) // on a grid, a quicker cycle is the alias of a slower one
	for _, x := range input {
		s.times = append(s.times, (x-sorted[0])/s.span)
	}
	for degree := range trendDegree + 1 {
		s.fit(s.residual, func(t float64) float64 { return math.Pow(t, float64(degree)) })
	}
	return s
}

// fit adds a function of time to the basis, takes it out of the residual, and returns the sum of squares that saves.
func (s *series) fit(residual []float64, f func(t float64) float64) float64 {
	row := s.basis.RawRowView(s.fitted)
	for i, t := range s.times {
		row[i] = f(t)
	}
	if !linalg.Orthonormalise(row, s.basis, s.fitted) {
		return 0
	}
	s.fitted++
	share := floats.Dot(row, residual)
	floats.AddScaled(residual, -share, row)
	return share * share
}

// fitCycle is fit for the cosine and the sine of a cycle.
func (s *series) fitCycle(residual []float64, turns float64) float64 {
	return s.fit(residual, func(t float64) float64 { return math.Cos(2 * math.Pi * turns * t) }) +
		s.fit(residual, func(t float64) float64 { return math.Sin(2 * math.Pi * turns * t) })
}

// peak returns the turns at which the residual's periodogram is highest, to within turnStep, and its height.
func (s *series) peak() (turns, power float64) {
	terms, steps := make([]complex128, len(s.times)), make([]complex128, len(s.times))
	for i, t := range s.times {
		terms[i] = cmplx.Rect(s.residual[i], 2*math.Pi*fewestTurns*t)
		steps[i] = cmplx.Rect(1, 2*math.Pi*turnStep*t)
	}
	for at := float64(fewestTurns); at <= s.most; at += turnStep {
		var sum complex128
		for i, term := range terms {
			sum += term
			terms[i] *= steps[i]
		}
		if cmplx.Abs(sum) > power {
			turns, power = at, cmplx.Abs(sum)
		}
	}
	return turns, power
}

// takeOut finds the cycle near a peak that fits best by least squares, takes it out of the residual, and returns it.
func (s *series) takeOut(turns float64) float64 {
	saving := func(turns float64) float64 {
		trial := *s // which shares the basis's spare rows
		return trial.fitCycle(slices.Clone(s.residual), turns)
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
	s.fitCycle(s.residual, lo)
	return lo
}
