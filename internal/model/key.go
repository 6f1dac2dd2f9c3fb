package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

// ResultsVersion goes up whenever a change alters what some run computes.
const ResultsVersion = 2

// An Identity is all that decides what a stage computes. Its hash is the stage's key.
type Identity struct {
	Results  int             `json:"results"`
	Data     data.Spec       `json:"data"`
	Settings json.RawMessage `json:"settings"`
	Retrain  []int           `json:"retrain,omitempty"`
	Keep     int             `json:"keep,omitempty"`
	// Edit counts the stored models that differ from this one only by edits to a user's code.
	Edit int `json:"edit,omitempty"`

	ParentKey     string `json:"parent_key,omitempty"`
	ParentWeights string `json:"parent_weights,omitempty"`

	Members []string `json:"members,omitempty"` // of an ensemble, by their IDs
}

// Identify returns the identity of a run on top of parent, which may be nil.
func (r *Run) Identify(parent *Model, refs *Refs) (id Identity, err error) {
	id = Identity{Results: ResultsVersion, Retrain: r.Retrain, Keep: r.Keep}
	if id.Data, err = sources.SpecOf(r.Data); err != nil {
		return id, err
	}
	if parent != nil {
		id.ParentKey, id.ParentWeights = parent.Key(), parent.Weights()
	}
	for _, member := range r.Members {
		planned, err := member.Plan(refs)
		if err != nil {
			return id, err
		}
		id.Members = append(id.Members, planned.Hash())
	}
	id.Settings, err = r.Settings.Marshal(refs)
	return id, err
}

// Plan returns the identity of a run whose earlier stages may be untrained. Its hash is the run's ID,
// which covers all that the key will, but for those stages' weights.
func (r *Run) Plan(refs *Refs) (Identity, error) {
	id, err := r.Identify(r.Trained, refs)
	if err != nil || r.Below == nil || r.Trained != nil {
		return id, err
	}
	below, err := r.Below.Plan(refs)
	id.ParentKey = below.Hash()
	return id, err
}

// Hash returns the key.
func (id Identity) Hash() string {
	id.Data = id.Data.Keyed()
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(id) // every field encodes, and a hash never fails
	return hex.EncodeToString(h.Sum(nil)[:16])
}
