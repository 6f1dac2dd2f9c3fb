package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/nn/probe"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Model is a trained stage, with the stages below it. Its methods are safe for concurrent use.
type Model struct {
	train.Account
	Run    *Run
	Parent *Model // the stage before as the file has it, which is without weights
	Sizes  []Size // of each layer
	Head   train.Head
	Schema data.Schema

	Members []*Model // of an ensemble
	Weight  float64  // of a member

	Test, Baseline, ValidationBaseline score.Score
	TrainedOn                          string // the device
	Notes                              []string

	record  record
	tensors safetensors.Source // nil if it has no weights
	shapes  map[string]safetensors.Shape
	device  string // the setting for predictions

	features int // that a solved head takes

	mu        sync.Mutex
	predictor *predictor     // on the CPU, made at the first prediction there
	solution  train.Solution // opened at the first prediction

	// fresh spares a process that is used at once from factoring again. It is
	// weak, since a factor may take a gigabyte and a study keeps all its models.
	fresh  weak.Pointer[train.Posterior]
	errors []score.Errors // on the validation rows, read when they are first wanted
}

// A Size tells how large a layer is.
type Size struct {
	Outputs        compute.Image
	Tensors        []string
	Learned, Fixed int // how many numbers those hold, of each sort
}

// Key returns what the store knows the model by.
func (m *Model) Key() string { return m.record.last().Key }

// Weights returns the digest of the layers' tensors.
func (m *Model) Weights() string { return m.record.last().Weights }

// HasWeights reports whether m can predict. It may be nil.
func (m *Model) HasWeights() bool { return m != nil && m.tensors != nil }

// Inputs returns how many values a row has, before preprocessing.
func (m *Model) Inputs() int { return m.record.Preprocessing.Inputs() }

// Preprocessing returns what makes the first layer's inputs from a row. It must not be changed.
func (m *Model) Preprocessing() *data.Preprocessor { return m.record.Preprocessing }

// Scales returns those by which a regression's targets are standardised.
func (m *Model) Scales() train.Scales { return m.record.last().Scales }

// InputLabels names what the first layer takes. It is nil for images.
func (m *Model) InputLabels() []string { return m.record.Preprocessing.Labels(m.Schema.Columns) }

// Tensor returns one of a layer's tensors, which must not be changed.
func (m *Model) Tensor(layer int, name string) (safetensors.Tensor, error) {
	return m.tensors(train.TensorName(layer, name))
}

// Unstorable returns why the model cannot be written, or nil.
func (m *Model) Unstorable() error { return m.record.refs.Unstorable() }

// HasOwnCode reports whether any stage needs code that a user has registered.
func (m *Model) HasOwnCode() bool {
	return slices.ContainsFunc(m.record.Stages, func(s stageRecord) bool { return canon.HasOwn(s.Settings) })
}

// Warning says that the model holds training rows. It is empty if it holds none.
func (m *Model) Warning() string {
	var landmarks, solved int
	m.each(func(m *Model) {
		for _, l := range m.Layers {
			landmarks += l.Settings.HeldRows()
		}
		if m.Solution != nil {
			solved = max(solved, m.Solution.HeldRows)
		}
	})
	var held []string
	if landmarks > 0 {
		held = append(held, fmt.Sprintf("its Nyström landmarks, %d in all, are taken from them", landmarks))
	}
	if solved > 0 {
		head := "its head"
		if len(m.Members) > 0 {
			head = "a member's head"
		}
		held = append(held, fmt.Sprintf("%s keeps %d of them, or their features", head, solved))
	}
	if held == nil {
		return ""
	}
	return "The model holds training rows: " + strings.Join(held, ", and ") + ". Give it only to those who may see the data."
}

// epochs returns how many the stage was to have.
func (m *Model) epochs() int {
	if m.Choice.HasLength() {
		return m.Choice.Epochs
	}
	return m.Run.Epochs
}

// open checks r, which may come from a file, and returns its last stage. The tensors may be nil.
func (r record) open(decoder Decoder, tensors safetensors.Source) (m *Model, err error) {
	if len(r.Stages) == 0 {
		return nil, errors.New("it lists no stages")
	}
	if err := r.Preprocessing.Check(); err != nil {
		return nil, err
	}
	members, err := r.openMembers(decoder, tensors)
	if err != nil {
		return nil, err
	}
	for i := range r.Stages {
		soFar := r
		soFar.Stages = r.Stages[:i+1]
		if m, err = soFar.openLast(decoder, m, members); err != nil {
			return nil, fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	m.tensors = tensors
	return m, nil
}

func (r record) openLast(decoder Decoder, parent *Model, members []*Model) (_ *Model, err error) {
	s := r.last()
	m := &Model{
		Parent: parent, Members: members, Schema: s.Schema, TrainedOn: s.Device, Notes: s.Notes,
		Test: s.Test.score(), Baseline: s.Baseline.score(), ValidationBaseline: s.ValidationBaseline.score(),
		record: r, shapes: map[string]safetensors.Shape{},
	}
	var below *Run
	if parent != nil {
		below = parent.Run
	}
	var runs []*Run
	for _, member := range members {
		runs = append(runs, member.Run)
	}
	if m.Run, err = decoder.Run(s.Name, s.Identity, below, nil, runs, r.refs); err != nil {
		return nil, err
	}
	if m.Account, err = s.account(); err != nil {
		return nil, err
	}
	if s.Schema.Inputs() != m.Inputs() || len(s.Layers) != m.Run.Hidden+1 || len(s.Scales) != len(s.Schema.Targets) {
		return nil, errInconsistent
	}
	if s.Threshold != 0 && (len(s.Schema.Classes) != 2 || s.Threshold < 0 || s.Threshold >= 1) {
		return nil, errInconsistent
	}
	m.Head = m.Run.Settings.Head(s.Schema, s.Scales)

	shape := train.InputShape(s.Schema, r.Preprocessing)
	for i, stored := range s.Layers {
		if shape, err = m.addLayer(decoder, stored, shape); err != nil {
			return nil, fmt.Errorf("layer %d: %w", i, err)
		}
	}
	_, solved := m.Head.(train.Solved)
	switch {
	case len(members) > 0:
		err = m.addMembers()
	case solved:
		err = m.addSolution()
	case shape.Values() != m.Head.Outputs() || m.Solution != nil:
		err = errors.New("its output layer does not fit its classes")
	}
	if err != nil {
		return nil, err
	}
	for i := range s.Seen {
		m.shapes[fingerprintsName(i)] = safetensors.Shape{Cols: 2, Ints: true}
	}
	if m.Scored() {
		m.addPredictionShapes()
	}
	return m, nil
}

// addSolution lists a solved head's tensors as the output layer's.
func (m *Model) addSolution() error {
	output := len(m.Layers) - 1
	size := &m.Sizes[output]
	m.features, size.Outputs = size.Outputs.Values(), nn.Flat(m.Head.Outputs())
	if m.Solution == nil {
		if m.Scored() {
			return errInconsistent
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.Solution.Shapes)) {
		shape := m.Solution.Shapes[name]
		m.shapes[train.TensorName(output, name)] = shape
		size.Tensors = append(size.Tensors, name)
		size.Learned += shape.Rows * shape.Cols
	}
	return nil
}

var errEdited = errors.New("its registered code no longer gives the results that it gave when the model was trained")

// addLayer checks the next layer, lists its tensors, and returns the shape of its outputs.
func (m *Model) addLayer(decoder Decoder, stored layerRecord, in compute.Image) (compute.Image, error) {
	settings, err := decoder.Layer(stored.Layer, m.record.refs)
	if err != nil {
		return in, err
	}
	built := settings.Build(in, random.Scope{})
	if err := nn.Check(built); err != nil {
		return in, err
	}
	if stored.Probe != nil && !probe.Same(stored.Probe, settings.Probe(in.Values())) {
		return in, errEdited
	}

	number, size := len(m.Layers), Size{Outputs: nn.ShapeOf(built)}
	tensors := built.Tensors()
	if count := nn.Landmarks(built); count > 0 { // which a file holds as raw rows
		tensors = append(tensors, &nn.Tensor{Name: nn.LandmarksName, Rows: count, Cols: m.Inputs()})
	}
	for _, t := range tensors {
		m.shapes[train.TensorName(number, t.Name)] = safetensors.Shape{Rows: t.Rows, Cols: t.Cols}
		size.Tensors = append(size.Tensors, t.Name)
		if t.Learnable {
			size.Learned += t.Rows * t.Cols
		} else {
			size.Fixed += t.Rows * t.Cols
		}
	}
	m.Sizes = append(m.Sizes, size)
	m.Layers = append(m.Layers, train.Layer{
		Settings: settings, Stage: stored.Stage, Frozen: !slices.Contains(m.Run.Learning, number),
		Spread: [2]float64{float64(stored.Spread[0]), float64(stored.Spread[1])},
	})
	return size.Outputs, nil
}
