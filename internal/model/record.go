package model

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/portable"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// record is all of a model but its tensors, as a file holds it.
type record struct {
	Preprocessing *data.Preprocessor `json:"preprocessing"`
	Stages        []stageRecord      `json:"stages"`
	Members       []memberRecord     `json:"members,omitempty"` // of an ensemble

	refs *Refs
}

// stageRecord is one stage's part of a record.
type stageRecord struct {
	Identity
	Name    string `json:"name,omitempty"`
	Key     string `json:"key"`
	Weights string `json:"weights"` // the digest of the layers' tensors

	Schema   data.Schema   `json:"schema"`
	Scales   train.Scales  `json:"target_scales,omitempty"`
	Layers   []layerRecord `json:"layers"`
	History  []epochRecord `json:"history"`
	Best     int           `json:"best"`
	Stop     train.Stop    `json:"stop"`
	Test     scoreRecord   `json:"test"`
	Baseline scoreRecord   `json:"baseline"`
	Device   string        `json:"device"`
	Notes    []string      `json:"notes,omitempty"`

	ValidationBaseline scoreRecord `json:"validation_baseline"`

	// Seen describes the fingerprints of this stage and those before. A model of the first release has none.
	Seen []data.Fingerprints `json:"fingerprints,omitempty"`

	Choice *train.Choice `json:"choice,omitempty"` // if the run names no trainer
	Start  scoreRecord   `json:"start,omitempty"`  // the validation score of a net that the stage took over whole

	Solution *train.Facts `json:"solution,omitempty"`    // of a head that is solved whole
	Final    scoreRecord  `json:"final,omitempty"`       // its validation score, if it was solved after the passes
	Empty    []string     `json:"empty_parts,omitempty"` // which have no predictions
	Blending string       `json:"blending,omitempty"`    // how an ensemble's weights were found

	Threshold float64 `json:"threshold,omitempty"` // of two classes, if a user has set one
}

// layerRecord is a train.Layer in a file.
type layerRecord struct {
	Layer  json.RawMessage `json:"layer"`
	Stage  int             `json:"stage"`
	Spread [2]canon.Number `json:"spread,omitzero"`
	Probe  []canon.Number  `json:"probe,omitempty"` // of a user's code
}

// epochRecord is a train.Epoch in a file.
type epochRecord struct {
	Train      scoreRecord   `json:"train"`
	Validation scoreRecord   `json:"validation"`
	Time       time.Duration `json:"nanoseconds"`
}

// scoreRecord is a score in a file, by the names of its metrics.
type scoreRecord map[score.Metric]canon.Number

func recordScore(s score.Score) scoreRecord {
	r := scoreRecord{}
	for metric, x := range s.Fields() {
		r[metric] = canon.Number(*x)
	}
	return r
}

func (r scoreRecord) score() score.Score {
	s := score.Unmeasured() // for a metric that is newer than the file
	for metric, x := range s.Fields() {
		if stored, ok := r[metric]; ok {
			*x = float64(stored)
		}
	}
	return s
}

func (r record) last() *stageRecord { return &r.Stages[len(r.Stages)-1] }

// setAccount writes down how a stage was trained, given the width of each layer's inputs.
func (s *stageRecord) setAccount(a train.Account, widths []int, refs *Refs) (err error) {
	s.Choice, s.Solution, s.Best, s.Stop = a.Choice, a.Solution, a.Best, a.Stop
	if a.Start != nil {
		s.Start = recordScore(*a.Start)
	}
	if a.Final != nil {
		s.Final = recordScore(*a.Final)
	}
	s.History = make([]epochRecord, len(a.History))
	for i, e := range a.History {
		s.History[i] = epochRecord{recordScore(e.Train), recordScore(e.Validation), e.Time}
	}
	for i, l := range a.Layers {
		r := layerRecord{Stage: l.Stage, Spread: [2]canon.Number{canon.Number(l.Spread[0]), canon.Number(l.Spread[1])}}
		if r.Layer, err = l.Settings.Marshal(refs); err != nil {
			return err
		}
		if refs.Unstorable() == nil {
			r.Probe = l.Settings.Probe(widths[i])
		}
		s.Layers = append(s.Layers, r)
	}
	return nil
}

var errInconsistent = errors.New("its parts do not agree with each other")

// account is the inverse of setAccount, but for the layers, which only a Decoder can make.
func (s *stageRecord) account() (train.Account, error) {
	a := train.Account{Choice: s.Choice, Solution: s.Solution, Best: s.Best, Stop: s.Stop}
	if s.Best < -1 || s.Best >= len(s.History) {
		return a, errInconsistent
	}
	if s.Start != nil {
		start := s.Start.score()
		a.Start = &start
	}
	if s.Final != nil {
		final := s.Final.score()
		a.Final = &final
	}
	for _, e := range s.History {
		a.History = append(a.History, train.Epoch{Train: e.Train.score(), Validation: e.Validation.score(), Time: e.Time})
	}
	return a, nil
}

// portable returns r as a file in folder is to hold it, with no absolute path. An unknown folder is empty.
func (r record) portable(folder string) record {
	return r.moved(func(path string) string { return portable.Path(path, folder) })
}

// found is the inverse of portable.
func (r record) found(folder string) record {
	return r.moved(func(path string) string { return portable.Find(path, folder) })
}

// moved returns a copy of r in which move has changed the paths of all the stages' data.
func (r record) moved(move func(path string) string) record {
	r.Stages = slices.Clone(r.Stages)
	for i := range r.Stages {
		r.Stages[i].Data = r.Stages[i].Data.Moved(move)
	}
	r.Members = slices.Clone(r.Members)
	for i := range r.Members {
		r.Members[i].record = r.Members[i].moved(move)
	}
	return r
}
