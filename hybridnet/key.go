package hybridnet

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/canon"
)

// resultsVersion goes up whenever a change alters what some run computes.
const resultsVersion = 2

// codec lists every type that a run's settings may hold.
var codec = canon.New(slices.Concat(layerTypes, kernelTypes, []any{
	SGD{}, RMSprop{}, Adam{}, SPSA{}, Ridge{},
	Cosine{}, Constant{}, Decay{},
})...)

// identity is all that decides what a stage computes. Its hash is the stage's key.
type identity struct {
	Results  int             `json:"results"`
	Data     data.Spec       `json:"data"`
	Settings json.RawMessage `json:"settings"`
	Retrain  []int           `json:"retrain,omitempty"`
	Keep     int             `json:"keep,omitempty"`
	// Edit counts the stored models that differ from this one only by edits to a user's code.
	Edit int `json:"edit,omitempty"`

	ParentKey     string `json:"parent_key,omitempty"`
	ParentWeights string `json:"parent_weights,omitempty"`
}

// identify returns the identity of a resolved run, whose From gave parent.
func identify(r Run, parent *Model, refs *refs) (id identity, err error) {
	id.Results = resultsVersion
	id.Data, err = sources.SpecOf(r.Data)
	if err != nil {
		return id, err
	}
	if t, ok := r.From.(thawed); ok {
		id.Retrain, id.Keep = t.layers, t.keep
	}
	if parent != nil {
		id.ParentKey, id.ParentWeights = parent.core.last().Key, parent.core.last().Weights
	}
	r.Name, r.Data, r.From = "", nil, nil
	id.Settings, err = codec.Marshal(&r, refs)
	return id, err
}

func (id identity) key() string {
	id.Data = id.Data.Keyed()
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(id) // every field encodes, and a hash never fails
	return hex.EncodeToString(h.Sum(nil)[:16])
}
