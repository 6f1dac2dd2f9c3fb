package data

import (
	"math"
	"slices"
)

// The cycles of the calendar, in seconds.
const (
	day  = 24 * 60 * 60
	week = 7 * day
	year = 365.2425 * day
)

// How much of a date's parts reaches the net. An input that does not matter still blurs a kernel's
// distances, so a part that shows no effect on the training targets is faint. It is not left out,
// since it may act together with another column.
const (
	fullGain     = 1
	overtoneGain = 0.5
	faintGain    = 0.2

	// In a forecast, every row lies beyond the training rows' times.
	trendGain   = 0.3  // a net is nearly linear over so short a range, and so follows a steady trend on
	noTrendGain = 0.05 // a net would otherwise tell the training rows apart by their times
)

const (
	overtones    = 3    // a cycle, its half and its third: with those a line fits any pattern of weekdays
	bendCount    = 6    // the cosines by which a change in time is told from a straight line
	calendarRows = 5000 // the most that effects are measured on
)

// Cycle is two outputs of a date t: Centre + Amplitude·sin(2πt/Period), and the same with the cosine.
type Cycle struct {
	Period    float64 `json:"period"`
	Amplitude float64 `json:"amplitude"`
	Centre    float64 `json:"centre,omitempty"` // which both are if the date is missing
}

func (c Cycle) at(t float64) (sin, cos float64) {
	if math.IsNaN(t) {
		return c.Centre, c.Centre
	}
	sin, cos = math.Sincos(2 * math.Pi * math.Mod(t, c.Period) / c.Period)
	return c.Centre + float64(c.Amplitude*sin), c.Centre + float64(c.Amplitude*cos)
}

// learnDate sets the encoding of a column of dates, which the given training rows have: their place in time,
// and in each cycle.
func (e *Encoding) learnDate(s *Set, rows []int32, times []float64) {
	scaling := Robust
	if s.Scaling == MinMax {
		scaling = MinMax
	}
	e.learn(slices.Clone(times), scaling)
	if len(times) == 0 || e.Known != nil && e.Known.Low == e.Known.High {
		return
	}
	e.Known = nil // times are always close together for their size
	span := Range{slices.Min(times), slices.Max(times)}
	if e.Linear != nil && !e.Log {
		span = Range{e.Linear.clamp(span.Low), e.Linear.clamp(span.High)}
	}
	periods := periodsShown(times, span)
	effects := dateEffectsOn(s, rows, times, span, periods)

	for i, period := range periods {
		e.Cycles = append(e.Cycles, cyclesOf(period, effects.cycles[i])...)
	}
	if !effects.steady {
		e.Held = &span
	}
	switch {
	case scaling == MinMax:
		for i, c := range e.Cycles {
			e.Cycles[i].Amplitude, e.Cycles[i].Centre = c.Amplitude/2, 0.5
		}
	case s.Times == nil: // the rows to predict lie among the training rows
	case effects.steady:
		e.Deviation /= trendGain
	case !effects.changes:
		e.Deviation /= noTrendGain
	}
}

// periodsShown returns the cycles that the times go round, in steps that are shorter than a turn.
func periodsShown(times []float64, span Range) (periods []float64) {
	const slack = 0.9 // for years and days that are shorter than the mean
	distinct := slices.Compact(slices.Sorted(slices.Values(times)))
	step := math.Inf(1)
	for i := 1; i < len(distinct); i++ {
		step = min(step, distinct[i]-distinct[i-1])
	}
	for _, period := range []float64{day, week, year} {
		if step < slack*period && span.High-span.Low > slack*period {
			periods = append(periods, period)
		}
	}
	return periods
}

// cyclesOf returns a cycle, and those of its overtones that have an effect.
func cyclesOf(period float64, effect [overtones]bool) []Cycle {
	cycles := []Cycle{{Period: period, Amplitude: faintGain}}
	if slices.Contains(effect[:], true) {
		cycles[0].Amplitude = fullGain
	}
	for k := 1; k < overtones; k++ {
		if effect[k] {
			cycles = append(cycles, Cycle{Period: period / float64(k+1), Amplitude: overtoneGain})
		}
	}
	return cycles
}

// dateEffects is how the training targets depend on a date.
type dateEffects struct {
	cycles  [][overtones]bool // by period, whether they follow it and each overtone
	changes bool              // they change with time, cycles apart
	steady  bool              // and do so along a straight line
}

func dateEffectsOn(s *Set, rows []int32, times []float64, span Range, periods []float64) dateEffects {
	var some []int32
	var at []float64
	for _, i := range spreadOver(len(rows), calendarRows) {
		some, at = append(some, rows[i]), append(at, times[i])
	}
	place := func(t float64) float64 { return (span.clamp(t) - span.Low) / (span.High - span.Low) }
	line := term{mapped(at, place)}
	var bends term
	for k := range bendCount {
		cosine := func(t float64) float64 { return math.Cos(math.Pi * float64(k+1) * place(t)) }
		bends = append(bends, mapped(at, cosine))
	}
	var waves []term
	for _, period := range periods {
		for k := range overtones {
			waves = append(waves, waveOf(at, period/float64(k+1)))
		}
	}

	// Over a few turns a trend looks like part of a cycle, and a cycle like a trend. So each is judged after the other.
	targets := targetColumns(s, some)
	afterLine := analyse(targets, slices.Concat([]term{line}, waves, []term{bends}))
	afterWaves := analyse(targets, slices.Concat(waves, []term{line, bends}))

	effects := dateEffects{cycles: make([][overtones]bool, len(periods))}
	for i := range waves {
		effects.cycles[i/overtones][i%overtones] = afterLine[1+i].clear
	}
	straight, bent := afterWaves[len(waves)], afterWaves[len(waves)+1]
	effects.changes = straight.clear || bent.clear
	effects.steady = straight.clear && (!bent.clear || bent.squares < straight.squares/10)
	return effects
}

func waveOf(times []float64, period float64) term {
	wave := term{make([]float64, len(times)), make([]float64, len(times))}
	for i, t := range times {
		wave[0][i], wave[1][i] = Cycle{Period: period, Amplitude: 1}.at(t)
	}
	return wave
}

func mapped(values []float64, f func(float64) float64) []float64 {
	results := make([]float64, len(values))
	for i, x := range values {
		results[i] = f(x)
	}
	return results
}
