package hybridnet

import (
	"context"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
)

// finish goes back to the best epoch's weights, and makes the model.
func (t *training) finish(ctx context.Context, stop Stop) (*Model, error) {
	s := t.stage
	t.copyAll(t.weights, t.best)
	for i := range s.net.stack {
		if err := s.net.reanchor(i, t.bestLandmarks.get); err != nil {
			return nil, err
		}
	}
	t.rewire()
	if err := s.respread(); err != nil {
		return nil, err
	}
	r, tensors, err := t.snapshot(stop)
	if err != nil {
		return nil, err
	}
	last := r.last()
	last.Weights = tensors.digest()
	last.Seen = tensors.putFingerprints(s.earlier, s.set.Fingerprints())
	if last.scored() {
		n := len(s.set.Validation)
		outputs, err := t.feed.apply(ctx, t.inference, len(s.set.Train), n+len(s.set.Test))
		if err != nil {
			return nil, err
		}
		validation, test := outputs[:n*t.inference.Outputs()], outputs[n*t.inference.Outputs():]
		tensors.putPredictions(validationPart, s.task, validation, s.set, s.set.Validation)
		tensors.putPredictions(testPart, s.task, test, s.set, s.set.Test)
		last.Test = recordScore(s.task.measure(test, s.set, s.set.Test))
		for _, note := range slices.Concat(s.leaks, s.set.Notes) {
			last.Notes = append(last.Notes, data.Sentence(note))
		}
		last.Notes = slices.Concat(last.Notes, s.advice(last, t.history), s.idleNotes(), s.precisionNotes())
	}
	return r.model(tensors.get)
}

// snapshot returns the layers as they are now, and the account so far.
func (t *training) snapshot(stop Stop) (record, tensorMap, error) {
	s := t.stage
	r := record{Preprocessing: s.pre, refs: s.refs.clone()}
	layers, err := recordLayers(s.net, r.refs)
	if err != nil {
		return r, nil, err
	}
	if s.parent != nil {
		r.Stages = slices.Clone(s.parent.core.Stages)
	}
	r.Stages = append(r.Stages, stageRecord{
		identity: s.id, Name: s.run.Name, Key: s.key, Schema: s.set.Schema, Task: s.task, Layers: layers,
		Choice: s.choice, History: recordHistory(t.history), Best: t.kept, Stop: stop, Device: s.d.Name(),
		Test: recordScore(unmeasured()), Baseline: recordScore(s.task.baseline(s.set, s.set.Test)),
		ValidationBaseline: recordScore(s.task.baseline(s.set, s.set.Validation)),
	})
	if t.start != nil {
		r.last().Start = recordScore(*t.start)
	}
	tensors, err := s.net.download()
	return r, tensors, err
}
