package hybridnet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Resolve checks every stage of r and returns a copy with the defaults filled
// in, but for those that come from the data: with no Trainer, that and the Epochs stay as they
// are. It trains nothing, but a Matrix or a File is read, to be hashed.
func (r Run) Resolve() (Run, error) {
	r, err := r.clone().resolve()
	if err == nil {
		err = r.checkLearning()
	}
	if err != nil {
		return Run{}, fmt.Errorf("hybridnet: %w", err)
	}
	return r, nil
}

// resolve is Resolve on a run that the caller does not share.
func (r Run) resolve() (_ Run, err error) {
	if r.Members != nil && !r.isAuto() {
		return r.resolveEnsemble()
	}
	if parent, _ := runOf(r.From); parent.isEnsemble() || parent.isAuto() {
		return r, errors.New("an ensemble has no layers for a later stage to build on; " +
			"build on one of its members, and make an ensemble of that")
	}
	if r.isAuto() {
		return r.resolveAuto()
	}
	t, isThawed := r.From.(thawed)
	switch from := origin(r.From).(type) {
	case Run:
		r.From, err = from.resolve()
		if err != nil {
			return r, inStage(1, len(from.Stages()) == 1, err)
		}
	case *Model:
		r.From = from
		if !from.core.HasWeights() {
			return r, fmt.Errorf("Run.From: %w", errNoWeights)
		}
	case nil:
		if isThawed && t.from == nil {
			return r, errors.New("a first stage has no layers below it to Thaw; to train some of its own again, " +
				"use Retrain")
		}
		if r.From != nil {
			return r, errors.New("Run.From is a nil model; look at the error that Fit or Load returned with it")
		}
		if r.Net == nil && !r.solvesHead() {
			r.Net = Net{Dense{}, RFF{}}
		}
	default:
		return r, fmt.Errorf("Run.From is a %T; give a Run or a *Model", from)
	}
	if isThawed {
		t.from = r.From
		r.From = t
	}
	if stages, parted := r.withMachineApart(); parted {
		return stages.resolve()
	}
	for _, part := range []func() error{
		r.resolveData, r.resolveHead, r.resolveNet, r.resolveThawed,
		r.resolveTrainer, r.resolveLoss, r.resolvePrecision,
	} {
		if err := part(); err != nil {
			return r, inStage(len(r.Stages()), r.From != nil, err)
		}
	}
	return r, nil
}

// inStage says which stage an error is about, if that is needed.
func inStage(number int, needed bool, err error) error {
	if !needed {
		return err
	}
	return fmt.Errorf("stage %d: %w", number, err)
}

func (r *Run) resolveData() (err error) {
	parent, chained := runOf(r.From)
	var earlier []datasets.Source
	if chained {
		for _, stage := range parent.Stages() {
			earlier = append(earlier, stage.Data)
		}
	}
	if r.Data == nil && !chained {
		return errors.New("Run.Data is nil; name the data to learn from, such as datasets.Spambase")
	}
	r.Data, err = model.SplitAfter(earlier, cmp.Or(r.Data, parent.Data))
	return err
}

func (r *Run) resolveNet() (err error) {
	first := len(r.hidden()) - len(r.Net)
	if r.Net == nil {
		r.Net = Net{}
	}
	for i, l := range r.Net {
		r.Net[i], err = resolveLayer(l)
		if err != nil {
			return fmt.Errorf("%s: %w", nameOf("layer", first+i, l), err)
		}
	}
	return nil
}

// resolveThawed lists the thawed layers in order, the output layer by its number.
func (r *Run) resolveThawed() error {
	t, ok := r.From.(thawed)
	if !ok {
		return nil
	}
	parent, _ := runOf(t.from)
	below := parent.hidden()
	if t.keep == everyLayer {
		t.keep = len(below)
	} else if t.cut && (t.keep < 1 || t.keep > len(below)) {
		return fmt.Errorf("it is to Keep %d layers, and the net below has %d hidden ones; give from 1 to that",
			t.keep, len(below))
	}
	output := len(below)
	if t.cut {
		output = t.keep
	}
	if t.same {
		t.layers = parent.unfrozen()
	}
	var layers []int
	for _, i := range t.layers {
		if i != Output && (i < 0 || i > output) {
			return fmt.Errorf("there is no layer %d to retrain; the layers are 0 to %d, "+
				"and hybridnet.Output also names the last", i, output)
		}
	}
	for i := 0; i < output || i == output && r.keepsOutput(); i++ {
		if t.all || slices.Contains(t.layers, i) || i == output && slices.Contains(t.layers, Output) {
			layers = append(layers, i)
		}
	}
	if r.keepsOutput() && !slices.ContainsFunc(layers, func(i int) bool { return i == output || learns(below[i]) }) {
		return fmt.Errorf("nothing can be learned in layer %d (%s); retrain a layer that has weights, "+
			"or hybridnet.Output", layers[0], kindOf(below[layers[0]]))
	}
	// Keeping every layer is said only where the output layer would otherwise be kept too.
	if t.keep == len(below) && (len(r.Net) > 0 || len(layers) == 0) {
		t.keep = 0
	}
	r.From = t.from
	if len(layers) > 0 || t.keep > 0 {
		r.From = thawed{from: t.from, layers: layers, cut: t.keep > 0, keep: t.keep}
	}
	return nil
}

const defaultBatch = 128

// defaultEpochs gives a small table as many steps as the smallest of the built-in sets has.
func defaultEpochs(src datasets.Source) int {
	const epochs, steps = 20, 260
	spec, _ := sources.SpecOf(src) // it has been resolved
	train := spec.TrainingRows()
	if train <= 0 {
		return epochs
	}
	batches := (train + defaultBatch - 1) / defaultBatch
	return max(epochs, (steps+batches-1)/batches)
}

// resolveTrainer leaves the trainer, the length and the bandwidths open if no trainer is named.
func (r *Run) resolveTrainer() error {
	if r.Schedule == nil {
		r.Schedule = Cosine{}
	}
	if !codec.Knows(r.Schedule) {
		return fmt.Errorf("Run.Schedule is a %T; use hybridnet.Cosine, Constant or Decay", r.Schedule)
	}
	if err := r.Schedule.check(); err != nil {
		return fmt.Errorf("%s: %w", kindOf(r.Schedule), err)
	}
	r.Batch = cmp.Or(r.Batch, defaultBatch)
	err := cmp.Or(
		nn.CheckSize("Run.Epochs", r.Epochs), nn.CheckSize("Run.Batch", r.Batch),
		nn.CheckSize("Run.Patience", r.Patience),
		nn.CheckPositive("Run.L2", r.L2), nn.CheckSize("Run.Crop", r.Crop))
	if err != nil {
		return err
	}
	if r.Trainer != nil {
		if err := r.resolveNamedTrainer(); err != nil {
			return err
		}
	}
	if head, solved := r.Head.(solvedHead); solved {
		return head.settle(r)
	}
	return nil
}

func (r *Run) resolveNamedTrainer() error {
	if !codec.Knows(r.Trainer) {
		return fmt.Errorf("Run.Trainer is a %T; use one of this package's trainers, such as hybridnet.Adam{}",
			r.Trainer)
	}
	trainer, err := r.Trainer.resolve()
	if err != nil {
		return fmt.Errorf("%s: %w", kindOf(r.Trainer), err)
	}
	r.Trainer = trainer
	r.Epochs = cmp.Or(r.Epochs, defaultEpochs(r.Data))
	r.Net = r.Net.withScale(1)
	if r.solvesOutputOnly() {
		return r.resolveOnePass()
	}
	return nil
}

// defaultWatch is the score that picks the epoch, if the run names none.
func (r *Run) defaultWatch(spec data.Spec) Metric {
	switch {
	case spec.Several:
		return Loss // the RMSE would suit only the target with the largest units
	case r.Balanced || len(r.ClassWeights) > 0:
		return BalancedAccuracy // any other score would pick the epoch that least obeys the weights
	case r.Head != nil || spec.Weighted:
		return Loss // no other score knows what the run is after
	case spec.Regression:
		return RMSE
	case r.Trainer == nil && !spec.Images:
		return Loss // at a chosen rate, an early epoch often has a table's best accuracy by chance
	}
	return Accuracy
}

// resolveLoss checks the settings that depend on the task.
func (r *Run) resolveLoss() error {
	spec, err := sources.SpecOf(r.Data)
	if err != nil {
		return err
	}
	if len(r.ClassWeights) == 0 {
		r.ClassWeights = nil
	}
	r.Watch = cmp.Or(r.Watch, r.defaultWatch(spec))
	if spec.Regression {
		if r.ClassWeights != nil || r.Balanced || r.Smoothing != 0 {
			return fmt.Errorf("%v is a regression, and has no classes for ClassWeights, Balanced or Smoothing; "+
				"leave them out", r.Data)
		}
		return r.checkRegressionWatch()
	}
	if !score.Metric(r.Watch).Applies(false) {
		return fmt.Errorf("Run.Watch is %q; for a classifier use hybridnet.Accuracy, Loss, BalancedAccuracy, "+
			"AUC or AveragePrecision", r.Watch)
	}
	for _, class := range slices.Sorted(maps.Keys(r.ClassWeights)) {
		if err := nn.CheckPositive(fmt.Sprintf("Run.ClassWeights[%q]", class), r.ClassWeights[class]); err != nil {
			return err
		}
	}
	return nn.CheckFraction("Run.Smoothing", r.Smoothing)
}

func (r *Run) checkRegressionWatch() error {
	head := r.headTraits()
	switch {
	case !score.Metric(r.Watch).Applies(true):
		return fmt.Errorf("Run.Watch is %q, but %v is a regression; use hybridnet.RMSE or Loss, "+
			"or MAE, R2, LogLikelihood or Coverage", r.Watch, r.Data)
	case r.Watch == Coverage && !head.covers:
		return errors.New("Run.Watch is Coverage, but the validation rows set this head's intervals, so they " +
			"always cover those; watch another score, or give the run a Head such as hybridnet.MeanVariance{}")
	case r.Watch == LogLikelihood && head.noDensity:
		return fmt.Errorf("Run.Watch is LogLikelihood, which %s has not; use hybridnet.Loss", kindOf(r.Head))
	}
	return nil
}
