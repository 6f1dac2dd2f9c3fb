package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"weak"

	"github.com/hybridnet-go/lab/internal/compute/device"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/nn/probe"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// train returns the stage's model, going on from its checkpoint if there is one.
func (q *request) train(ctx context.Context) (_ *Model, err error) {
	devices, err := device.Parse(q.fitter.Device)
	if err != nil {
		return nil, err
	}
	fit, err := train.Start(train.Options{
		Stage: len(q.Run.Stages()), Seed: q.Run.Seed, Precision: q.Run.Precision,
		Devices: devices, Threads: q.fitter.Threads, Interval: q.fitter.Interval, Pause: q.Pause, Observer: q,
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = fit.Close(err) }()

	fit.Status(fmt.Sprintf("reading %v", q.Run.Data))
	if err := q.read(ctx, fit.Status); err != nil {
		return nil, err
	}
	var below []train.Layer
	if q.Parent != nil {
		below = q.Parent.Layers
	}
	recipe := q.Run.Settings.Recipe(below, q.head)
	if err := fit.Prepare(recipe, q.data); err != nil {
		return nil, err
	}
	q.checkRepeatable(recipe.Layers)

	result, ending := fit.Run(ctx, q.readCheckpoint())
	if unfit, ok := errors.AsType[*train.CheckpointError](ending); ok {
		q.reject(q.fitter.Store.Checkpoint(q.key), unfit.Err)
	}
	if result == nil {
		return nil, ending
	}
	m, err := q.modelOf(result)
	if err != nil {
		return nil, err
	}
	return m, ending
}

// Progress implements train.Observer.
func (q *request) Progress(p train.Progress) {
	if q.Request.Progress != nil {
		q.Request.Progress(p)
	}
}

// read opens the data, and learns or inherits its preprocessing and the scales of its targets.
func (q *request) read(ctx context.Context, status func(string)) error {
	set, err := q.openData(ctx, status)
	if err != nil {
		return err
	}
	q.fitter.set = set
	q.data = train.Data{Name: q.Run.Data.String(), Set: withPositive(set)}
	q.scales = q.Run.Settings.Scales(set)
	if q.Parent == nil {
		q.data.Preprocessor = data.NewPreprocessor(set)
	} else {
		q.data.Preprocessor = q.Parent.record.Preprocessing.Inherited(set.Columns)
		q.data.Inherited = q.Parent.tensors
	}
	if q.Run.KeepsOutput {
		q.scales = q.Parent.record.last().Scales
	}
	q.head = q.Run.Settings.Head(q.data.Set.Schema, q.scales)
	return nil
}

// openData reads the stage's rows. In a later stage, those that the stages before it had keep their parts.
func (q *request) openData(ctx context.Context, status func(string)) (*data.Set, error) {
	if q.Parent == nil {
		return sources.Open(ctx, q.id.Data, status)
	}
	set, err := q.Parent.openMatched(ctx, q.id.Data, q.Run.KeepsOutput, status)
	if err != nil {
		return nil, err
	}
	if err := q.Parent.accepts(q.Run.Data, set.Schema, q.Run.KeepsOutput); err != nil {
		return nil, err
	}
	set, q.earlier, q.leaks, err = q.Parent.splitAfterStages(ctx, set, q.id.Data)
	return set, err
}

// inputWidths returns how many inputs each layer has.
func (q *request) inputWidths(layers []train.Layer) []int {
	shape := train.InputShape(q.data.Set.Schema, q.data.Preprocessor)
	widths := []int{shape.Values()}
	for _, l := range train.Build(layers, shape) {
		widths = append(widths, l.Outputs())
	}
	return widths
}

// checkRepeatable keeps a stage out of the store if its registered code could never be recognised again.
func (q *request) checkRepeatable(layers []train.Layer) {
	widths := q.inputWidths(layers)
	for i, l := range layers {
		if q.key == "" || probe.Same(l.Settings.Probe(widths[i]), l.Settings.Probe(widths[i])) {
			continue
		}
		q.key = ""
		q.refs.reasons = []string{fmt.Sprintf("the code of %s cannot be stored: %v", l.Name(i), probe.ErrUnrepeatable)}
		q.noteUnstorable()
	}
}

// recordOf writes down a stage, finished or not, after the stages before it.
func (q *request) recordOf(result *train.Result) (record, error) {
	r := record{Preprocessing: q.data.Preprocessor, refs: q.refs.clone()}
	if q.Parent != nil {
		r.Stages = slices.Clone(q.Parent.record.Stages)
	}
	set := q.data.Set
	r.Stages = append(r.Stages, stageRecord{
		Identity: q.id, Name: q.Run.Name, Key: q.key, Schema: set.Schema, Scales: q.scales, Device: result.Device,
		Test:               recordScore(score.Unmeasured()),
		Baseline:           recordScore(q.head.Baseline(set, set.Test)),
		ValidationBaseline: recordScore(q.head.Baseline(set, set.Validation)),
	})
	return r, r.last().setAccount(result.Account, q.inputWidths(result.Layers), r.refs)
}

// modelOf adds to a stage's tensors the rows that it has seen and its predictions, and makes the model.
func (q *request) modelOf(result *train.Result) (*Model, error) {
	r, err := q.recordOf(result)
	if err != nil {
		return nil, err
	}
	last, set, tensors := r.last(), q.data.Set, result.Tensors
	last.Weights = tensors.Digest()
	last.Seen = putFingerprints(tensors, q.earlier, set.Fingerprints())
	if result.Scored() {
		last.keepPredictions(tensors, q.head, set, result.Validation, result.Test)
		errs := errorsOf(q.head, result.Validation, set, set.Validation)
		last.Test = recordScore(scoreWith(errs, q.head, result.Test, set, set.Test))
		for _, note := range slices.Concat(q.leaks, set.Notes) {
			last.Notes = append(last.Notes, data.Sentence(note))
		}
		last.Notes = append(last.Notes, result.Notes...)
	}
	m, err := r.open(q.fitter.Decoder, tensors.Get)
	if err != nil {
		return nil, err
	}
	m.Run, m.fresh = q.Run, weak.Make(result.Posterior)
	return m, nil
}
