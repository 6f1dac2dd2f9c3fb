package hybridnet

import (
	"context"
	"fmt"
	"slices"
)

// finish goes back to the best epoch's weights, and makes the model.
func (t *training) finish(ctx context.Context, stop Stop) (*Model, error) {
	s := t.stage
	t.copyAll(t.weights, t.best)
	if err := s.respread(); err != nil {
		return nil, err
	}
	r, tensors, err := t.snapshot(stop)
	if err != nil {
		return nil, err
	}
	last := r.last()
	last.Weights = tensors.digest()
	if last.scored() {
		t.inference.Refresh()
		n := len(s.set.Validation)
		outputs, err := t.feed.apply(ctx, t.inference, len(s.set.Train), n+len(s.set.Test))
		if err != nil {
			return nil, err
		}
		validation, test := outputs[:n*t.inference.Outputs()], outputs[n*t.inference.Outputs():]
		tensors.putPredictions(validationPart, validation, s.set, s.set.Validation)
		tensors.putPredictions(testPart, test, s.set, s.set.Test)
		last.Test = recordScore(measure(test, s.set, s.set.Test))
		last.Notes = t.advice(t.history[last.Best].Validation)
	}
	return r.model(tensors.get)
}

// snapshot returns the layers as they are now, and the account so far.
func (t *training) snapshot(stop Stop) (record, tensorMap, error) {
	s := t.stage
	r := record{Preprocessing: s.pre}
	layers, err := recordLayers(s.net.layers)
	if err != nil {
		return r, nil, err
	}
	if s.parent != nil {
		r.Stages = slices.Clone(s.parent.core.Stages)
	}
	best, _ := bestEpoch(t.history, s.run.Watch)
	r.Stages = append(r.Stages, stageRecord{
		identity: s.id, Name: s.run.Name, Key: s.key, Schema: s.set.Schema, Layers: layers,
		History: recordHistory(t.history), Best: best, Stop: stop, Device: s.d.Name(),
		Test: recordScore(unmeasured()), Baseline: recordScore(baseline(s.set, s.set.Test)),
	})
	tensors, err := s.net.download()
	return r, tensors, err
}

// advice warns of a model that learned nothing. Bounded features keep the loss
// finite however wrong the rate or γ is, so this is how most such runs end.
func (t *training) advice(kept Score) []string {
	s := t.stage
	if s.run.Watch.gain(kept, baseline(s.set, s.set.Validation)) > 0 {
		return nil
	}
	text := fmt.Sprintf("The validation %s is no better than the majority baseline's. Try more epochs, or another Rate than %g", s.run.Watch, s.run.Trainer.rate())
	for i, l := range s.net.layers {
		if spread := l.Spread[1]; spread > 30 || spread > 0 && spread < 0.01 {
			text += fmt.Sprintf("; in layer %d, γ times the median squared distance ended at %.3g, and about 1 is usual", i, spread)
		}
	}
	return []string{text + "."}
}
