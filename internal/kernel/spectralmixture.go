package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// SpectralMixture is Wilson and Adams's (2013) kernel: with τ = x − y, a sum of components
//
//	amplitude·exp(−Σ(τᵢ/lengthᵢ)²/2)·cos(2π·Σ τᵢ/periodᵢ).
//
// Periods and Lengths have a value for each component, or for each component and input.
type SpectralMixture struct {
	Components       int
	Periods, Lengths []float64
}

const (
	defaultComponents = 4
	mostComponents    = 64
)

// component returns a component's periods and lengths, one for each input. Those not yet adapted are 1.
func (k SpectralMixture) component(q, inputs int) (periods, lengths []float64) {
	share := func(all []float64) []float64 {
		switch len(all) {
		case k.Components:
			return slices.Repeat(all[q:q+1], inputs)
		case k.Components * inputs:
			return all[q*inputs:][:inputs]
		}
		return slices.Repeat([]float64{1}, inputs)
	}
	return share(k.Periods), share(k.Lengths)
}

// Eval returns k(x, y) with the weights at their starts, or NaN if the settings are wrong.
func (k SpectralMixture) Eval(x, y []float64) (sum float64) {
	mustMatch(x, y)
	resolved, err := k.resolve()
	if err != nil || resolved.(SpectralMixture).fits(len(x)) != nil {
		return math.NaN()
	}
	k = resolved.(SpectralMixture)
	for q := range k.Components {
		periods, lengths := k.component(q, len(x))
		var squares, turns float64
		for i := range x {
			apart := (x[i] - y[i]) / lengths[i]
			squares += apart * apart
			turns += (x[i] - y[i]) / periods[i]
		}
		sum += math.Exp(-squares/2) * math.Cos(2*math.Pi*turns)
	}
	return sum / float64(k.Components)
}

// sum returns the components as formulas. A period's size is learned, and its sign is kept by turning that input round.
func (k SpectralMixture) sum(inputs int) Sum {
	terms := make(Sum, k.Components)
	for q := range terms {
		periods, lengths := k.component(q, inputs)
		logPeriods, logLengths, signs := make([]float64, inputs), make([]float64, inputs), make([]float64, inputs)
		for i, period := range periods {
			logPeriods[i], signs[i] = math.Log(math.Abs(period)), math.Copysign(1, period)
			logLengths[i] = math.Log(lengths[i])
		}
		terms[q].Family = Formula{
			Expr: "positive(amplitude) * exp(-sum(pow((x - y)*exp(-logLength), 2))/2) * " +
				"cos(2*pi*sum((x - y)*exp(-logPeriod)))",
			Weights: map[string]float64{"amplitude": 1 / float64(k.Components)},
			perInput: []perInputWeight{
				{"logPeriod", Weight{Name: "log period", Start: logPeriods, Log: true, Pace: periodPace}},
				{"logLength", Weight{Name: "log length", Start: logLengths, Log: true}},
			},
		}
		if slices.Contains(signs, -1) {
			terms[q] = Kernel{Family: Columns{Kernel: terms[q], Scales: signs}}
		}
	}
	return terms
}

func (k SpectralMixture) resolve() (Family, error) {
	k.Components = cmp.Or(k.Components, len(k.Periods), len(k.Lengths), defaultComponents)
	if k.Components < 1 || k.Components > mostComponents {
		return nil, fmt.Errorf("it has %d Components; give from 1 to %d", k.Components, mostComponents)
	}
	usable := func(x float64) bool { return x >= math.SmallestNonzeroFloat32 && x <= math.MaxFloat32 }
	for _, period := range k.Periods {
		if !usable(math.Abs(period)) {
			return nil, fmt.Errorf("its Periods have %v; give numbers other than 0 that fit a float32", period)
		}
	}
	for _, length := range k.Lengths {
		if !usable(length) {
			return nil, fmt.Errorf("its Lengths have %v; give positive numbers that fit a float32", length)
		}
	}
	return k, nil
}

func (k SpectralMixture) fits(inputs int) error {
	check := func(field string, count int) error {
		if count == 0 || count == k.Components || count == k.Components*inputs {
			return nil
		}
		return fmt.Errorf("it has %d %s for %d Components and %d inputs; "+
			"give one for each component, or one for each component and input", count, field, k.Components, inputs)
	}
	return cmp.Or(check("Periods", len(k.Periods)), check("Lengths", len(k.Lengths)))
}

func (k SpectralMixture) traits() Traits {
	return Traits{Far: alwaysFar, Parts: 1 + 2*k.Components, ownUnits: true, hasAmplitude: true}
}

// adapt starts the first of several components as a smooth trend, and each of the others as one input's cycle:
// the targets' strongest, or with no targets ever shorter ones. In the other inputs a component is smooth.
func (k SpectralMixture) adapt(s Sample) (Family, error) {
	if s.Channels > 1 && (k.Periods == nil || k.Lengths == nil) {
		return nil, errors.New("under PerMap or PerColumn it cannot take its Periods and Lengths from the data; give both")
	}
	span, trends := spans(s.Rows), min(1, k.Components-1)
	inputs := len(span)
	var found []cycle
	if k.Periods == nil {
		found = cycles(s, k.Components-trends)
	}
	for i := len(found); i < k.Components-trends; i++ {
		found = append(found, cycle{input: i % inputs, period: span[i%inputs] / float64(2+2*(i/inputs))})
	}
	var periods, lengths []float64
	for q := range k.Components {
		for i := range inputs {
			const smooth = 10 // spans to a period
			period, length := smooth*span[i], span[i]/2*math.Sqrt(float64(inputs))
			if i > 0 && (q>>((i-1)%6))&1 == 1 {
				period = -period // so that the components face different ways
			}
			if q >= trends && found[q-trends].input == i {
				period, length = found[q-trends].period, 2*length
			}
			periods, lengths = append(periods, period), append(lengths, length)
		}
	}
	if k.Periods == nil {
		k.Periods = periods
	}
	if k.Lengths == nil {
		k.Lengths = lengths
	}
	if err := k.fits(inputs); err != nil {
		return nil, err
	}
	return k.resolve()
}

func (k SpectralMixture) weights(inputs int) []Weight { return k.sum(inputs).weights(inputs) }

func (k SpectralMixture) onHost(s hostSetting) Host { return k.sum(s.inputs).onHost(s) }

func (k SpectralMixture) onDevice(d compute.Device, s deviceSetting) Op {
	return k.sum(s.Inputs).onDevice(d, s)
}

// spectrum is the mixture of normal distributions that gives the kernel its name.
func (k SpectralMixture) spectrum(float64) (Spectrum, error) {
	draw := func(w []float64, rng *random.Stream) {
		periods, lengths := k.component(rng.IntN(k.Components), len(w))
		for i := range w {
			w[i] = 2*math.Pi/periods[i] + rng.Normal()/lengths[i]
		}
		// The kernel is even either way, but a product's frequency is a sum, which needs both signs.
		floats.Scale(float64(1-2*rng.IntN(2)), w)
	}
	return Spectrum{Draw: draw}, nil
}
