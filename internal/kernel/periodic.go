package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// Periodic is MacKay's (1998) kernel, exp(−2·Σ sin²(π(xᵢ − yᵢ)/Period)/Length²).
type Periodic struct {
	Period, Length float64
	Learn          bool

	learnLength bool // even without Learn
}

// withDefaults is for a kernel that has not been adapted, whose sizes are all that is asked for.
func (k Periodic) withDefaults() Periodic {
	k.Period, k.Length = cmp.Or(k.Period, 1), cmp.Or(k.Length, 1)
	return k
}

func (k Periodic) formula() Formula {
	k = k.withDefaults()
	marks := "fixed(period, length)"
	if k.Learn {
		marks = "positive(period, length)"
	} else if k.learnLength {
		marks = "fixed(period); positive(length)"
	}
	return Formula{
		Expr:    marks + "; exp(-2*sum(pow(sin(pi/period*(x - y)), 2))/(length*length))",
		Weights: map[string]float64{"period": k.Period, "length": k.Length},
		paces:   map[string]float32{"period": periodPace},
	}
}

func (k Periodic) resolve() (Family, error) {
	check := func(field string, x, least, most float64) error {
		if x == 0 || x >= least && x <= most {
			return nil
		}
		return fmt.Errorf("its %s is %v; give a number from %v to %v, or leave it at 0", field, x, least, most)
	}
	// Within these, what the formula makes of them fits a float32.
	return k, cmp.Or(check("Period", k.Period, 1e-30, 1e30), check("Length", k.Length, 1e-15, 1e15))
}

func (k Periodic) traits() Traits { return Traits{Far: alwaysFar, ownUnits: true, learnSet: k.Learn} }

// adapt takes the strongest season of the targets. With none, the period is so long that no rows wrap round.
func (k Periodic) adapt(s Sample) (Family, error) {
	inputs := s.Rows.RawMatrix().Cols / max(s.Channels, 1)
	k.Length = cmp.Or(k.Length, math.Sqrt(float64(inputs)))
	if k.Period != 0 {
		return k, k.checkUnits(s)
	}
	for _, span := range spans(s.Rows) {
		k.Period = max(k.Period, 2*span)
	}
	k.Period = cmp.Or(season(s), k.Period)
	return k.resolve()
}

// checkUnits refuses a period that would turn a thousand times between any two rows.
func (k Periodic) checkUnits(s Sample) error {
	clocks := clocksOf(s.Rows)
	if len(clocks) == 0 || slices.ContainsFunc(clocks, func(c clock) bool { return c.step < 1000*k.Period }) {
		return nil
	}
	return fmt.Errorf("its Period is %v, but the rows lie at least %.3g apart; give it in the column's own units, "+
		"which for dates are seconds, so that a year is 365.25 * 86400", k.Period, clocks[0].step)
}

// LearningOpenPeriods returns a kernel that has not been adapted, with each period that is left to the data learned.
func (k Kernel) LearningOpenPeriods() Kernel {
	return k.rewrite(func(part Kernel) Kernel {
		if p, ok := part.Family.(Periodic); ok && p.Period == 0 {
			p.Learn = true
			part.Family = p
		}
		return part
	})
}

func (k Periodic) learningAll() Family {
	k.learnLength = true
	return k
}

func (k Periodic) weights(inputs int) []Weight { return k.formula().weights(inputs) }

func (k Periodic) onHost(s hostSetting) Host { return k.formula().onHost(s) }

func (k Periodic) onDevice(d compute.Device, s deviceSetting) Op { return k.formula().onDevice(d, s) }

// spectrum is that of the harmonics. In one input the kernel is exp((cos θ − 1)/Length²), with θ = 2π(x − y)/Period.
// That is the mean of cos nθ, where n is the difference of two Poisson draws of mean 1/(2·Length²).
func (k Periodic) spectrum(float64) (Spectrum, error) {
	k = k.withDefaults()
	mean := 1 / (2 * k.Length * k.Length)
	draw := func(w []float64, rng *random.Stream) {
		for i := range w {
			w[i] = 2 * math.Pi / k.Period * (poissonDraw(mean, rng) - poissonDraw(mean, rng))
		}
	}
	return Spectrum{Draw: draw}, nil
}

// poissonDraw counts the arrivals up to a time. Where they would be many, it rounds a normal draw.
func poissonDraw(mean float64, rng *random.Stream) (count float64) {
	if mean > 1000 {
		return math.Round(mean + math.Sqrt(mean)*rng.Normal())
	}
	for time := -math.Log1p(-rng.Float64()); time < mean; time -= math.Log1p(-rng.Float64()) {
		count++
	}
	return count
}
