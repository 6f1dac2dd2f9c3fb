package data

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	sweeps       = 3 // through the columns; each time, less of the others' effects is in the way
	targetsAsked = 4 // of a regression that has more, to bound the cost
)

// straighten takes the bend out of the robust scaling of each column that a regression's target
// follows in a straight line, tail and all. Its far values are then no outliers, but most of the signal.
//
// It fits the target by backfitting: each column in turn gets a line through what the others leave.
func (p *Preprocessor) straighten(s *Set, bent []int) {
	targets := targetColumns(s, s.Train)
	for _, errs := range targets[:min(len(targets), targetsAsked)] {
		fits := make([]lineFit, len(p.Columns))
		for range sweeps {
			for j := range p.Columns {
				if len(p.Columns[j].Shares) == 0 && !s.Columns[j].Date {
					fits[j].refit(errs, p.Columns[j].trainingColumn(s, j), slices.Contains(bent, j))
				}
			}
		}
		for _, j := range bent {
			if fits[j].straight {
				p.Columns[j].keepStraight(p.Columns[j].trainingColumn(s, j).raw)
			}
		}
	}
}

// trainingColumn is a number's training values, as they are and as its encoding scales them. A missing one is the mean.
type trainingColumn struct{ raw, scaled []float64 }

func (e *Encoding) trainingColumn(s *Set, j int) trainingColumn {
	_, present := e.present(s, j)
	var mean float64
	if len(present) > 0 {
		mean, _ = moments(present)
	}
	c := trainingColumn{make([]float64, len(s.Train)), make([]float64, len(s.Train))}
	for i, row := range s.Train {
		c.raw[i] = mean
		if x := s.At(int(row), j); !e.isMissing(x) {
			c.raw[i], c.scaled[i] = x, e.standardise(e.reshape(x))
		}
	}
	return c
}

// lineFit is a column's part in the fit of a target.
type lineFit struct {
	slope    float64
	straight bool // the line is in the raw values, and not the scaled ones
}

// refit chooses the line again, and updates the errors of the whole fit.
func (f *lineFit) refit(errs []float64, c trainingColumn, bent bool) {
	raw, scaled := centred(c.raw), centred(c.scaled)
	chosen := func() []float64 {
		if f.straight {
			return raw
		}
		return scaled
	}
	floats.AddScaled(errs, f.slope, chosen())
	f.straight = bent && followsStraight(errs, raw, scaled)
	f.slope = slopeOf(errs, chosen())
	floats.AddScaled(errs, -f.slope, chosen())
}

// followsStraight reports whether a line in raw fits y clearly better than one in scaled, and leaves
// no slope in the bulk of the rows. A wild row that is wild in y too passes only the first test.
func followsStraight(y, raw, scaled []float64) bool {
	chance := 16 / float64(len(y)) // the share of an error that a column seldom explains by luck
	rawErrs := errorsOf(y, raw)
	if squares(rawErrs) >= (1-chance)*squares(errorsOf(y, scaled)) {
		return false
	}
	all := sampleOf(scaled)
	inBulk := func(values []float64) (some []float64) {
		for i, z := range scaled {
			if z >= all.at(0.05) && z <= all.at(0.95) {
				some = append(some, values[i])
			}
		}
		return centred(some)
	}
	left := inBulk(rawErrs)
	missed := squares(left) - squares(errorsOf(left, inBulk(scaled)))
	return missed <= chance*squares(left)+squares(inBulk(y))/100
}

// keepStraight makes an encoding linear over all the training values, and a little beyond.
func (e *Encoding) keepStraight(values []float64) {
	e.Log, e.Origin, e.Knee = false, 0, 0
	e.Mean, e.Deviation = moments(values)
	span := Range{slices.Min(values), slices.Max(values)}
	e.Linear = span.widened(span.High - span.Low)
}

func centred(values []float64) []float64 {
	mean, _ := moments(values)
	return mapped(values, func(x float64) float64 { return x - mean })
}

func squares(values []float64) float64 { return floats.Dot(values, values) }

// slopeOf returns the slope of the least-squares line through 0.
func slopeOf(y, x []float64) float64 {
	return floats.Dot(x, y) / max(squares(x), math.SmallestNonzeroFloat64)
}

func errorsOf(y, x []float64) []float64 {
	return floats.AddScaledTo(make([]float64, len(y)), y, -slopeOf(y, x), x)
}
