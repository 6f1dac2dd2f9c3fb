package model

import (
	"encoding/json"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/train"
)

// A Run is one resolved stage of a hybridnet.Run.
type Run struct {
	Name string
	Data datasets.Source

	Below   *Run   // the stage before, if there is one
	Trained *Model // that stage's model, if the run starts from a model and not from a run
	Retrain []int  // the layers below that go on learning
	Keep    int    // if not 0, how many hidden layers are taken from below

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
	// Head returns the head for data of the given schema. A classifier has no scales.
	Head(schema data.Schema, scales train.Scales) train.Head
	// Recipe returns what is to be trained, on top of the layers of the stage before.
	Recipe(below []train.Layer, head train.Head) train.Recipe
}

// A Decoder makes settings again from what a file holds.
type Decoder interface {
	// Run returns the run of an identity. Below and trained are as in a Run, and may be nil.
	Run(name string, id Identity, below *Run, trained *Model, refs *Refs) (*Run, error)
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

// sources returns the data of each stage.
func (r *Run) sources() (all []datasets.Source) {
	for _, stage := range r.Stages() {
		all = append(all, stage.Data)
	}
	return all
}
