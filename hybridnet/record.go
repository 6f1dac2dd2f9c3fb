package hybridnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/nn/probe"
)

// record is all of a model but its tensors, as a file holds it. Every Model is
// made from one, so a model that was just trained equals the one read back.
type record struct {
	Preprocessing *data.Preprocessor `json:"preprocessing"`
	Stages        []stageRecord      `json:"stages"`

	refs *refs
}

type stageRecord struct {
	identity
	Name    string `json:"name,omitempty"`
	Key     string `json:"key"`
	Weights string `json:"weights"` // the digest of the layers' tensors

	Schema   data.Schema   `json:"schema"`
	Task     task          `json:"target_scales,omitempty"`
	Layers   []layerRecord `json:"layers"`
	History  []epochRecord `json:"history"`
	Best     int           `json:"best"`
	Stop     Stop          `json:"stop"`
	Test     scoreRecord   `json:"test"`
	Baseline scoreRecord   `json:"baseline"`
	Device   string        `json:"device"`
	Notes    []string      `json:"notes,omitempty"`

	ValidationBaseline scoreRecord `json:"validation_baseline"`

	// Seen describes the fingerprints of this stage and those before. A model of the first release has none.
	Seen []data.Fingerprints `json:"fingerprints,omitempty"`

	Choice *choice     `json:"choice,omitempty"` // if the run names no trainer
	Start  scoreRecord `json:"start,omitempty"`  // the validation score of a net that the stage took over whole
}

func (s *stageRecord) start() *Score {
	if s.Start == nil {
		return nil
	}
	start := s.Start.score()
	return &start
}

// validation returns the score of the weights that were kept.
func (s *stageRecord) validation() Score {
	if s.Best >= 0 && s.Best < len(s.History) {
		return s.History[s.Best].Validation.score()
	}
	return s.Start.score()
}

type layerRecord struct {
	Layer  json.RawMessage `json:"layer"`
	Stage  int             `json:"stage"`
	Spread [2]canon.Number `json:"spread,omitzero"`
	Probe  []canon.Number  `json:"probe,omitempty"` // of a user's code
}

type epochRecord struct {
	Train      scoreRecord   `json:"train"`
	Validation scoreRecord   `json:"validation"`
	Time       time.Duration `json:"nanoseconds"`
}

type scoreRecord map[Metric]canon.Number

func recordScore(s Score) scoreRecord {
	r := scoreRecord{}
	for metric, x := range s.fields() {
		r[metric] = canon.Number(*x)
	}
	return r
}

func (r scoreRecord) score() Score {
	s := unmeasured() // for a metric that is newer than the file
	for metric, x := range s.fields() {
		if stored, ok := r[metric]; ok {
			*x = float64(stored)
		}
	}
	return s
}

func recordHistory(history []Epoch) []epochRecord {
	records := make([]epochRecord, len(history))
	for i, e := range history {
		records[i] = epochRecord{recordScore(e.Train), recordScore(e.Validation), e.Time}
	}
	return records
}

func recordLayers(n *network, refs *refs) (records []layerRecord, err error) {
	width := n.pre.Width()
	for i, l := range n.layers {
		r := layerRecord{Stage: l.Stage, Spread: [2]canon.Number{canon.Number(l.Spread[0]), canon.Number(l.Spread[1])}}
		r.Layer, err = codec.Marshal(&l.Layer, refs)
		if err != nil {
			return nil, err
		}
		if refs.unstorable() == nil {
			r.Probe = fingerprint(l.Layer, width)
		}
		records, width = append(records, r), n.stack[i].Outputs()
	}
	return records, nil
}

func (r record) last() *stageRecord { return &r.Stages[len(r.Stages)-1] }

// model checks r, which may come from a file, and returns its last stage.
func (r record) model(tensors tensorSource) (m *Model, err error) {
	if len(r.Stages) == 0 {
		return nil, errors.New("it lists no stages")
	}
	if err := r.Preprocessing.Check(); err != nil {
		return nil, err
	}
	for i := range r.Stages {
		m, err = (record{r.Preprocessing, r.Stages[:i+1], r.refs}).stage(m)
		if err != nil {
			return nil, fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	m.core.tensors = tensors
	return m, nil
}

func (r record) stage(parent *Model) (*Model, error) {
	s := r.last()
	var from Start
	if parent != nil {
		from = parent.core.run
	}
	run, err := s.run(s.Name, from, r.refs)
	if err != nil {
		return nil, err
	}
	if s.Best < -1 || s.Best >= len(s.History) || s.Schema.Inputs() != r.Preprocessing.Inputs() ||
		len(s.Layers) != len(run.hidden())+1 || len(s.Task) != len(s.Schema.Targets) {
		return nil, errors.New("its parts do not agree with each other")
	}
	layers, err := r.layers(run.learning())
	if err != nil {
		return nil, err
	}
	m := &Model{
		Run: s.Choice.apply(run.clone()), Chosen: s.Choice.describe(), Key: s.Key, Parent: parent,
		Best: s.Best, Stop: s.Stop, Validation: s.validation(),
		Test: s.Test.score(), Baseline: s.Baseline.score(), ValidationBaseline: s.ValidationBaseline.score(),
		Image: datasets.Shape(s.Schema.Image), Classes: slices.Clone(s.Schema.Classes),
		Targets: slices.Clone(s.Schema.Targets),
		Device:  s.Device, Notes: slices.Clone(s.Notes),
		core: &core{record: r, run: run, layers: layers},
	}
	if warning := heldRows(layers); warning != "" {
		m.Notes = append(m.Notes, warning)
	}
	if len(m.Classes) == 2 {
		m.Positive = m.Classes[s.Schema.PositiveClass()]
	}
	for _, e := range s.History {
		m.History = append(m.History, Epoch{e.Train.score(), e.Validation.score(), e.Time})
	}
	for _, l := range layers {
		l.Layer, l.Tensors = copyLayer(l.Layer), slices.Clone(l.Tensors)
		m.Layers = append(m.Layers, l)
	}
	for _, c := range s.Schema.Columns {
		m.Columns = append(m.Columns, datasets.Column{Name: c.Name, Levels: slices.Clone(c.Levels)})
	}
	return m, nil
}

// run returns the resolved run of an identity, on top of from, which may be nil.
func (id identity) run(name string, from Start, refs *refs) (Run, error) {
	r := Run{Net: Net{}}
	if err := codec.Unmarshal(id.Settings, &r, refs); err != nil {
		return r, err
	}
	source, err := sources.FromSpec(id.Data)
	if err != nil {
		return r, err
	}
	r.Name, r.Data, r.From = name, source, from
	if from != nil && (len(id.Retrain) > 0 || id.Keep != 0) {
		r.From = thawed{from: from, layers: id.Retrain, cut: id.Keep != 0, keep: id.Keep}
	}
	return r.clone().resolve()
}

func (r record) layers(unfrozen []int) (layers []LayerInfo, err error) {
	shape := inputShape(r.last().Schema, r.Preprocessing)
	for i, stored := range r.last().Layers {
		l := LayerInfo{
			Stage: stored.Stage, Frozen: !slices.Contains(unfrozen, i), Spread: [2]float64{
				float64(stored.Spread[0]), float64(stored.Spread[1]),
			},
		}
		err = codec.Unmarshal(stored.Layer, &l.Layer, r.refs)
		if err == nil {
			l.Layer, err = resolveLayer(l.Layer)
		}
		var built nn.Layer
		if err == nil {
			built = l.Layer.build(shape, random.Scope{})
			err = nn.Check(built)
		}
		if err == nil && stored.Probe != nil && !probe.Same(stored.Probe, fingerprint(l.Layer, shape.Values())) {
			err = errEdited
		}
		if err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
		for _, t := range storedTensors(built, r.Preprocessing) {
			l.Tensors = append(l.Tensors, t.Name)
			if t.Learnable {
				l.Learned += t.Rows * t.Cols
			} else {
				l.Fixed += t.Rows * t.Cols
			}
		}
		l.Outputs, shape = built.Outputs(), nn.ShapeOf(built)
		if shape != nn.Flat(l.Outputs) {
			l.Image = datasets.Shape(shape)
		}
		layers = append(layers, l)
	}
	if shape.Values() != r.last().Schema.Outputs() {
		return nil, errors.New("its output layer does not fit its classes")
	}
	return layers, nil
}

// storedTensors lists what a file holds of a layer: its own tensors, and its landmarks as raw rows.
func storedTensors(l nn.Layer, pre *data.Preprocessor) []*nn.Tensor {
	if count := nn.Landmarks(l); count > 0 {
		return append(l.Tensors(), &nn.Tensor{Name: nn.LandmarksName, Rows: count, Cols: pre.Inputs()})
	}
	return l.Tensors()
}
