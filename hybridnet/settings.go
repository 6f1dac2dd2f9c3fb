package hybridnet

import (
	"encoding/json"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A resolved Run goes down to the packages that store and train it as a model.Run, and
// comes back from a file through a decoder. This file is the whole of that crossing.

// codec knows every type that a run's settings may hold.
var codec = canon.New(slices.Concat(layerTypes, kernelTypes, headTypes, trainerTypes)...)

// lower returns a resolved run as package model takes it.
func (r Run) lower() *model.Run {
	lowered := &model.Run{
		Name: r.Name, Data: r.Data, Hidden: len(r.hidden()), Learning: r.learning(), KeepsOutput: r.keepsOutput(),
		Open: r.isOpen(), Epochs: r.Epochs, Seed: r.Seed, Precision: compute.Precision(r.Precision),
		Watch: score.Metric(r.Watch), Settings: settings{r},
	}
	for _, member := range r.Members {
		lowered.Members, lowered.Open = append(lowered.Members, member.lower()), false
	}
	if t, ok := r.From.(thawed); ok {
		lowered.Retrain, lowered.Keep = t.layers, t.keep
	}
	switch from := origin(r.From).(type) {
	case Run:
		lowered.Below = from.lower()
	case *Model:
		lowered.Below, lowered.Trained = from.core.Run, from.core
	}
	return lowered
}

// settings is the model.Settings of a resolved run.
type settings struct{ run Run }

func settingsOf(r *model.Run) settings { return r.Settings.(settings) }

func (s settings) Marshal(refs *model.Refs) (json.RawMessage, error) {
	r := s.run
	r.Name, r.Data, r.From, r.Members = "", nil, nil, nil
	return codec.Marshal(&r, refs)
}

func (s settings) Scales(set *data.Set) train.Scales {
	if s.run.headTraits().robust {
		return train.RobustScales(set)
	}
	return data.TargetScales(set)
}

func (s settings) Head(schema data.Schema, scales train.Scales) train.Head {
	return s.run.blended().head(schema, scales)
}

func (s settings) Recipe(below []train.Layer, head train.Head) train.Recipe {
	return s.run.recipe(below, head)
}

// Spelled returns a copy of the run, with a choice spelled out unless that is nil.
func (s settings) Spelled(c *train.Choice) Run { return s.run.spelled(c) }

// layerSettings is the train.LayerSettings of a resolved layer.
type layerSettings struct{ Layer }

func (l layerSettings) Kind() string { return kindOf(l.Layer) }

func (l layerSettings) Build(in compute.Image, scope random.Scope) nn.Layer {
	return l.build(in, scope)
}

func (l layerSettings) HasKernel() bool { return hasKernel(l.Layer) }

func (l layerSettings) Adapt(in train.LayerInputs) (train.LayerSettings, error) {
	adapted, err := adapter(in).adapt(l.Layer)
	return layerSettings{adapted}, err
}

func (l layerSettings) InOwnUnits(inputs []data.Input) []data.Input {
	return inOwnUnits(l.Layer, inputs)
}

func (l layerSettings) Kernel() kernel.Kernel { return kernelOf(l.Layer) }

func (l layerSettings) Gamma() (float64, bool) { return gammaOf(l.Layer) }

func (l layerSettings) HeldRows() int { return heldLandmarks(l.Layer) }

func (l layerSettings) Marshal(refs canon.Refs) (json.RawMessage, error) {
	return codec.Marshal(&l.Layer, refs)
}

func (l layerSettings) Probe(inputs int) []canon.Number { return fingerprint(l.Layer, inputs) }

// decoder is the model.Decoder of this package's types.
type decoder struct{}

func (decoder) Run(
	name string, id model.Identity, below *model.Run, trained *model.Model, members []*model.Run, refs *model.Refs,
) (_ *model.Run, err error) {
	r := Run{Net: Net{}}
	if err := codec.Unmarshal(id.Settings, &r, refs); err != nil {
		return nil, err
	}
	r.Name = name
	if r.Data, err = sources.FromSpec(id.Data); err != nil {
		return nil, err
	}
	r.Members = nil
	for _, member := range members {
		r.Members = append(r.Members, settingsOf(member).run)
	}
	switch {
	case trained != nil:
		r.From = withParents(trained)
	case below != nil:
		r.From = settingsOf(below).run
	}
	if r.From != nil && (len(id.Retrain) > 0 || id.Keep != 0) {
		r.From = thawed{from: r.From, layers: id.Retrain, cut: id.Keep != 0, keep: id.Keep}
	}
	if r, err = r.clone().resolve(); err != nil {
		return nil, err
	}
	return r.lower(), nil
}

func (decoder) Layer(text json.RawMessage, refs *model.Refs) (train.LayerSettings, error) {
	var l Layer
	if err := codec.Unmarshal(text, &l, refs); err != nil {
		return nil, err
	}
	l, err := resolveLayer(l)
	return layerSettings{l}, err
}

// Resolved returns the run that t starts from, for package runs.
func (t thawed) Resolved() (*model.Run, error) {
	r, _ := runOf(t.from)
	r, err := r.clone().resolve()
	if err != nil {
		return nil, err
	}
	return r.lower(), nil
}

// Decoder returns what makes runs from files, for package runs.
func (thawed) Decoder() model.Decoder { return decoder{} }
