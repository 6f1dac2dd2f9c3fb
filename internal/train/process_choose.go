package train

import (
	"context"
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/train/gp"
)

// deepRate is Adam's below a Gaussian process. The evidence does not depend on the
// size of the features or of the targets, so one rate suits most nets.
const deepRate = 0.003

// chooseBelowProcess finds the settings that a run leaves open for the layers below a Gaussian process.
func (f *Fit) chooseBelowProcess(ctx context.Context) (c *Choice, err error) {
	c = &Choice{}
	if !f.Open.FixedFeatures {
		c.Rate = deepRate
		if f.Epochs == 0 {
			c.Epochs = f.mostEpochs()
		}
	}
	if f.Open.Bandwidth {
		c.Scale, err = f.scaleByEvidence(ctx)
	}
	return c, err
}

// scaleByEvidence returns the Scale under which the new layers, as they start, give a sample the most evidence.
func (f *Fit) scaleByEvidence(ctx context.Context) (float64, error) {
	const clearly = 0.1 // less evidence a row, beyond which no finer kernel is tried
	best, most := 1.0, math.Inf(-1)
	try := func(scale float64) (worse bool, err error) {
		f.Status(fmt.Sprintf("choosing the settings: the evidence at kernel Scale %g", scale))
		evidence, err := f.evidenceAt(ctx, scale)
		if evidence > most {
			best, most = scale, evidence
		}
		return evidence < most-clearly, err
	}
	for scale := 4 * widestScale; scale <= finestScale; scale *= 4 {
		worse, err := try(scale)
		if err != nil {
			return 0, err
		}
		if worse {
			break
		}
	}
	for _, scale := range []float64{best / 2, best * 2} {
		if _, err := try(scale); err != nil {
			return 0, err
		}
	}
	return best, nil
}

func (f *Fit) evidenceAt(ctx context.Context, scale float64) (float64, error) {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	recipe := f.Open.With(Choice{Scale: scale})
	trial := &Fit{Options: f.Options, Recipe: recipe, Data: f.Data, Device: arena, Scope: f.Scope}
	trial.Observer = silence{}
	if err := trial.build(ctx, nil); err != nil {
		return math.NaN(), err
	}
	w, err := newProcessWork(trial)
	if err != nil {
		return math.NaN(), err
	}
	rows, err := w.rowsOf(w.output(), w.sample(sampledRows))
	if err != nil {
		return math.NaN(), err
	}
	return gp.NewBatches(w.kernel, w.features(), w.classes()).Suitability(w.host.Double(ctx), rows)
}

// solvingWork estimates the multiply-adds that solving a Gaussian process gives the device. It is 0 for another head.
func (f *Fit) solvingWork() float64 {
	head, ok := f.Head.(processHead)
	if !ok {
		return 0
	}
	built, settings := Build(f.Layers, f.inputShape()), head.settings()
	return gp.DeviceWork(settings.Kernel, settings.Landmarks, len(f.Set.Train), built[len(built)-1].Outputs())
}
