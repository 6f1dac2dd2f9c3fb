package data

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// series returns a regression of n dates, a step apart, whose target is f of the time since the first, with noise.
func series(n int, step float64, f func(t float64) float64) *Set {
	times := make([]float64, n)
	y := draws(n, (*rand.Rand).NormFloat64)
	for i := range times {
		times[i] = 1.6e9 + float64(i)*step
		y[i] = 0.3*y[i] + f(float64(i)*step)
	}
	s := columnSet(times, Robust)
	s.Columns[0].Date, s.Targets, s.Y, s.Times = true, []string{"y"}, y, times
	return s
}

func wave(period float64) func(float64) float64 {
	return func(t float64) float64 { return math.Sin(2 * math.Pi * t / period) }
}

func flat(float64) float64 { return 0 }

func TestADateGetsTheCyclesThatItsSpanShows(t *testing.T) {
	faintWeek := Cycle{Period: week, Amplitude: faintGain}
	for name, c := range map[string]struct {
		set  *Set
		want []Cycle
	}{
		"an hour":     {series(60, 60, flat), nil},
		"years apart": {series(40, 365*day, flat), nil},
		"months":      {series(60, year/12, wave(year)), []Cycle{{Period: year, Amplitude: 1}}},
		"weeks":       {series(30, week, flat), nil},
		"days":        {series(530, day, wave(year)), []Cycle{faintWeek, {Period: year, Amplitude: 1}}},
		"only a trend": {
			series(530, day, func(t float64) float64 { return 9 * t / year }), []Cycle{
				faintWeek, {Period: year, Amplitude: faintGain},
			},
		},
		"tides": {
			series(500, day/24, wave(day/2)), []Cycle{
				{Period: day, Amplitude: 1}, {Period: day / 2, Amplitude: overtoneGain}, faintWeek,
			},
		},
	} {
		p := NewPreprocessor(c.set)
		checkRoundTrip(t, p)
		if got := p.Columns[0].Cycles; !slices.Equal(got, c.want) || p.Width() != 1+2*len(c.want) {
			t.Errorf("%s: got %v and %d outputs, want %v", name, got, p.Width(), c.want)
		}
	}
}

func TestOnlyASteadyTrendGoesOnBeyondTheTrainingRows(t *testing.T) {
	for name, c := range map[string]struct {
		f      func(float64) float64
		spread float64 // the place in time's deviation
		goesOn bool
	}{
		"seasons":             {wave(year), noTrendGain, false},
		"a step":              {func(t float64) float64 { return math.Copysign(2, t-year) }, 1, false},
		"a trend and seasons": {func(t float64) float64 { return t/year + wave(year)(t) }, trendGain, true},
	} {
		s := series(1000, day, c.f)
		first, last := s.Times[0], s.Times[999]
		z := scaled(t, NewPreprocessor(s), first, last, last+(last-first)/2)
		want := []float64{-math.Sqrt(3), math.Sqrt(3), math.Sqrt(3)} // the ends of a uniform distribution
		if c.goesOn {
			want[2] *= 2
		}
		if !slices.EqualFunc(z, want, func(got, want float64) bool { return math.Abs(got/c.spread-want) < 0.01 }) {
			t.Errorf("%s: the first, the last and a later date have the places %v", name, z)
		}
	}
}

func TestACycleIsASineAndACosine(t *testing.T) {
	s := series(60, year/12, wave(year))
	s.Exact[0][0], s.Decisions = math.NaN(), []Decision{}
	for scaling, want := range map[Scaling][2][]float32{
		Robust: {{1, 0, 0}, {0, 0, 1}},
		MinMax: {{1, 0.5, 0}, {0.5, 0.5, 1}},
	} {
		s.Scaling = scaling
		p, got := NewPreprocessor(s), make([]float32, 4)
		for i, when := range []float64{51.25 * year, math.NaN()} {
			err := p.Apply(got, []float64{when})
			if err != nil || !slices.EqualFunc(got[1:], want[i], func(a, b float32) bool { return max(a-b, b-a) < 1e-6 }) {
				t.Errorf("%q: %v became %v, %v; want a place and then %v", scaling, when, got, err, want[i])
			}
		}
	}
}
