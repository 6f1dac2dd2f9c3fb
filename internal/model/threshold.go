package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/train/score"
)

// UsualThreshold makes the likelier of two classes the answer.
const UsualThreshold = 0.5

// Threshold returns the probability above which a model of two classes answers with the positive one.
func (m *Model) Threshold() float64 { return cmp.Or(m.record.last().Threshold, UsualThreshold) }

// WithThreshold is hybridnet.Model.WithThreshold.
func (m *Model) WithThreshold(threshold float64, decoder Decoder) (*Model, error) {
	switch {
	case len(m.Schema.Classes) != 2:
		return nil, errors.New("only a model of two classes has a threshold")
	case !(threshold >= 0 && threshold < 1):
		return nil, fmt.Errorf("the threshold is %v; give a probability between 0 and 1, or 0 to have it chosen", threshold)
	}
	validation, test, err := m.Predictions()
	if err != nil {
		return nil, err
	}
	positive := m.Schema.PositiveClass()
	if threshold == 0 {
		if !slices.Contains(validation.Labels, 0) || !slices.Contains(validation.Labels, 1) {
			return nil, errors.New("a threshold is chosen on validation rows of both classes, which the model lacks; give one")
		}
		threshold = score.BestThreshold(mat.Col(nil, positive, validation.Values), validation.Labels, positive)
	}

	r := m.record
	r.Stages = slices.Clone(r.Stages)
	last := r.last()
	last.Threshold, last.History = threshold, slices.Clone(last.History)
	last.Test = recordScore(test.scoreAt(threshold, positive))
	kept := recordScore(validation.scoreAt(threshold, positive))
	if last.Final != nil {
		last.Final = kept
	}
	if last.Best >= 0 {
		last.History[last.Best].Validation = kept
	} else {
		last.Start = kept
	}
	decided, err := r.open(decoder, m.tensors)
	if err != nil {
		return nil, err
	}
	decided.setRun(m.Run)
	decided.device = m.device
	return decided, nil
}

// scoreAt returns the score, with the accuracies that a threshold gives.
func (p *Predictions) scoreAt(threshold float64, positive int) score.Score {
	s := p.Score
	if len(p.Labels) > 0 {
		s.Accuracy, s.BalancedAccuracy = score.AccuraciesAt(threshold, mat.Col(nil, positive, p.Values), p.Labels, positive)
	}
	return s
}
