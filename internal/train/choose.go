package train

import (
	"cmp"
	"context"
	"math"
	"strconv"
)

// choose finds the settings that the run leaves open.
func (f *Fit) choose(ctx context.Context) (*Choice, error) {
	if _, ok := f.Head.(processHead); ok {
		return f.chooseBelowProcess(ctx)
	}
	if f.Open.LeastSquares && f.Preprocessor.Width() <= mostLeastSquares {
		return f.chooseAlpha(ctx)
	}
	t := newTrials(ctx, f)
	start := Choice{Rate: f.firstRate()}
	if f.Epochs == 0 {
		start.Epochs = t.longest
	}
	if t.steps < min(fewestTrialSteps, t.longest*t.batches) || len(t.set.Validation) == 0 {
		start.Rate /= 10 // with no trial to warn of one that is too high
		start.HiddenScale = f.hiddenScale(start)
		return &start, nil
	}
	if f.Open.Bandwidth {
		start.Scale = firstScale
	}
	t.try(start)
	if start.Scale != 0 {
		// The bandwidth comes first. A high rate can make up for a kernel that is too wide, but not reliably.
		t.scanScales()
	}
	t.climb(moveRate)
	if start.Scale != 0 {
		t.climb(moveScale)
		t.widen()
		t.tryStraight()
	}

	c := t.best.Choice
	if math.IsInf(t.best.loss, 1) {
		c.Rate = start.Rate / 100 // every trial diverged
	}
	c.HiddenScale = f.hiddenScale(c)
	steps := t.steps // that suit the rate
	if f.Epochs == 0 && t.best.overfitted {
		// Under the cosine, twice the steps go about as far as the trial had at its best.
		steps = min(steps, 2*t.best.step)
		c.Epochs = min(c.Epochs, max(fewestEpochs, f.epochsOf(max(2*t.best.step, shortest))))
	}
	// A longer run goes as far at a lower rate, and ends nearer to its minimum.
	c.Rate *= math.Cbrt(min(1, float64(steps)/float64(cmp.Or(c.Epochs, t.longest)*t.batches)))
	c.Rate, c.Trials = twoDigits(c.Rate), len(t.done)
	return &c, t.err
}

const (
	firstScale   = 0.25
	widestScale  = 1.0 / 256
	finestScale  = 1 << 14
	fewestEpochs = 5
	shortest     = 300 // steps of a run that overfits

	mostLeastSquares = 1024 // inputs of a linear regression that is solved and not descended
)

// moveRate goes by half a power of ten.
func moveRate(c *Choice, way float64) {
	c.Rate = twoDigits(math.Pow(10, math.Round(2*math.Log10(c.Rate)+way)/2))
}

func moveScale(c *Choice, way float64) { c.Scale *= math.Pow(4, way) }

// firstRate is where the search starts. An output layer on fixed features needs far larger steps than a hidden layer.
func (f *Fit) firstRate() float64 {
	if f.Open.FixedFeatures {
		return 0.1
	}
	return 0.01
}

// hiddenScale returns Adam's HiddenScale for a rate and a bandwidth, or 0 for one rate throughout.
func (f *Fit) hiddenScale(c Choice) float64 {
	// A short trial survives a higher rate than this in the hidden layers, and a long run does not.
	const mostHiddenRate = 0.007
	if !f.Open.LearnsHidden {
		return 0
	}
	if f.Open.FixedFeatures {
		return 0.001 // at the output layer's rate, W would soon stop whitening the features
	}
	scale := min(1, mostHiddenRate/c.Rate)
	if c.Scale > firstScale {
		scale *= math.Sqrt(firstScale / c.Scale) // a finer kernel magnifies every move of the layers below it
	}
	if scale == 1 {
		return 0
	}
	return twoDigits(scale)
}

// scanScales tries ever finer kernels. One that is far too wide learns no worse than one that is
// a little too wide, so there is no slope to follow: the scan ends only when the loss is clearly worse.
func (t *trials) scanScales() {
	const clearly = 1.1
	c := t.best.Choice
	for c.Scale *= 16; c.Scale <= finestScale; c.Scale *= 16 {
		if t.try(c).loss > clearly*t.best.loss {
			return
		}
	}
}

// widen takes the widest of the fine kernels that is nearly as good as the best. The
// stage's net has more features and steps than a trial's, and does better with less help from γ.
func (t *trials) widen() {
	const fine, nearly = 16, 1.3
	least := t.best.loss
	for t.best.Scale > fine {
		c := t.best.Choice
		moveScale(&c, -1)
		wider := t.try(c)
		if !(wider.loss <= nearly*least) {
			return
		}
		t.best = wider
	}
}

// tryStraight tries the widest kernel at a high rate, which is nearly a linear model and, unlike
// the others, carries a trend beyond the training rows. No small steps lead there, so it is tried apart.
func (t *trials) tryStraight() {
	c := t.best.Choice
	c.Scale, c.Rate = widestScale, 1
	t.try(c)
	if t.best.Choice == c {
		t.climb(moveRate)
	}
}

// climb moves one setting up, or else down, for as long as that gains.
func (t *trials) climb(move func(c *Choice, way float64)) {
	const farthest = 4
	start := t.best.Choice
	for _, way := range []float64{1, -1} {
		for range farthest {
			next := t.best.Choice
			move(&next, way)
			if next.Scale != 0 && (next.Scale < widestScale || next.Scale > finestScale) {
				break
			}
			t.try(next)
			if t.best.Choice != next {
				break
			}
		}
		if t.best.Choice != start {
			return
		}
	}
}

// chooseAlpha leaves least squares as it is, unless shrinking its weights clearly gains.
func (f *Fit) chooseAlpha(ctx context.Context) (*Choice, error) {
	const (
		negligible = 1e-6
		rowsEnough = 20 // for each input, beyond which there is too little to gain
	)
	c := Choice{Alpha: negligible, Epochs: 1}
	if len(f.Set.Train) >= rowsEnough*f.Preprocessor.Width() {
		return &c, nil
	}
	t := newTrials(ctx, f)
	if len(t.set.Validation) == 0 {
		return &c, nil
	}
	t.leastGain = 0.1
	for _, c.Alpha = range []float64{negligible, 1, 10, 100, 1000} {
		t.try(c)
	}
	c = t.best.Choice
	c.Trials = len(t.done)
	return &c, t.err
}

// twoDigits rounds a number, so that it can be read and typed.
func twoDigits(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64)
	return x
}
