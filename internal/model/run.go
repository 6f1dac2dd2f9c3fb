package model

import (
	"encoding/json"
	"slices"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Run is one resolved stage of a hybridnet.Run.
type Run struct {
	Name string
	Data datasets.Source

	Below   *Run   // the stage before, if there is one
	Trained *Model // that stage's model, if the run starts from a model and not from a run
	Retrain []int  // the layers below that go on learning
	Keep    int    // if not 0, how many hidden layers are taken from below

	Members []*Run       // of an ensemble
	Watch   score.Metric // what an ensemble's weights are chosen by

	Hidden      int   // how many hidden layers its net has, through all the stages
	Learning    []int // the layers that its solver changes; the output layer's number is Hidden
	KeepsOutput bool  // it starts from the output layer below

	Open      bool // it names no trainer
	Epochs    int  // 0 if they are left to the data
	Seed      uint64
	Precision compute.Precision

	Settings Settings
}

// Settings is the rest of a run: its layers, its head and its trainer.
type Settings interface {
	// Marshal returns them as canonical JSON, which the key hashes and the file holds.
	Marshal(refs *Refs) (json.RawMessage, error)
	// Scales returns those by which a regression's targets are standardised.
	Scales(set *data.Set) train.Scales
	// Head returns the head for data of the given schema. A classifier has no scales.
	Head(schema data.Schema, scales train.Scales) train.Head
	// Recipe returns what is to be trained, on top of the layers of the stage before.
	Recipe(below []train.Layer, head train.Head) train.Recipe
}

// A Decoder makes settings again from what a file holds.
type Decoder interface {
	// Run returns the run of an identity. Below, trained and members are as in a Run, and may be nil.
	Run(name string, id Identity, below *Run, trained *Model, members []*Run, refs *Refs) (*Run, error)
	// Layer is the inverse of train.LayerSettings.Marshal.
	Layer(text json.RawMessage, refs *Refs) (train.LayerSettings, error)
}

// Stages returns the runs of r's chain, from the first to r itself. A nil run has none.
func (r *Run) Stages() []*Run {
	if r == nil {
		return nil
	}
	return append(r.Below.Stages(), r)
}

// isShapedLike reports whether two runs have equally many stages and members, and so have those.
func (r *Run) isShapedLike(other *Run) bool {
	return len(r.Stages()) == len(other.Stages()) && slices.EqualFunc(r.Members, other.Members, (*Run).isShapedLike)
}

// sources returns the data of each stage.
func (r *Run) sources() (all []datasets.Source) {
	for _, stage := range r.Stages() {
		all = append(all, stage.Data)
	}
	return all
}
