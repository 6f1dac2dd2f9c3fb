package hybridnet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/model"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// Model is a trained network and the account of its training. Its fields are for
// reading: changing one changes nothing that its methods compute. The methods
// are safe for concurrent use.
type Model struct {
	Run    Run    // with the defaults filled in, and with what was chosen from the data
	Chosen string // says what that was, if the run named no Trainer
	Key    string // what the store knows the run by
	Parent *Model // the stage before, if any. That of a model from Load has no weights.

	// Members are those of an [Ensemble], each a whole model with its own scores and its
	// Weight in the blend. The ensemble's own History has one entry, and its Layers just the blend.
	Members []*Model
	Weight  float64

	History []Epoch // of this run's own stage
	Stop    Stop    // why training ended

	// Best is the index in History of the epoch whose weights were kept. It is -1 if
	// none finished, or if none beat the model that Continue or Retrain started from.
	Best int

	Validation, Test Score // of the weights that were kept
	Baseline         Score // on the test rows, of always giving the training rows' shares of the classes, or their mean

	ValidationBaseline Score // the same on the validation rows

	// Evidence is log p(y) for a [GP]'s training rows, in the targets' units. It is NaN under any other head.
	Evidence float64

	Layers  []LayerInfo       // of all the stages, and then the output layer
	Columns []datasets.Column // the inputs, in the order that Predict takes them; nil for images
	Image   datasets.Shape    // the size of an input image; zero for a table
	Classes []string          // the outputs, in the order that Predict gives them
	Targets []string          // the same of a regression

	// Inputs names what a table's Columns become for the first layer, such as one input for each
	// level of a category. A tensor that has a row or a column for each input has them in this order.
	Inputs []string

	// Positive is the one of two classes that average precision is of: the rarer, unless the data names one.
	// It is the model's answer where its probability is above Threshold, which is ½ unless [Model.WithThreshold] has set it.
	Positive  string
	Threshold float64

	Device    string   // what trained it
	FromStore bool     // this call did not train it
	Notes     []string // what its user should know, such as that it could not be stored

	core *model.Model // what the methods use, which the user cannot change

	foreign *model.Foreign // instead, of a model from ReadPredictions
}

// Epoch is one pass over the training rows. The training score is taken batch
// by batch as the weights change, with dropout on.
type Epoch struct {
	Train, Validation Score
	Time              time.Duration // validation included
}

// Stop is why training ended.
type Stop string

// The reasons to stop.
const (
	Completed   Stop = "all epochs done"
	Stalled     Stop = "no progress" // for Patience epochs
	Diverged    Stop = "diverged"
	Interrupted Stop = "interrupted" // or paused, or still under way elsewhere
)

// LayerInfo describes one of a model's layers.
type LayerInfo struct {
	Layer   Layer // with every value resolved, γ included
	Outputs int
	Image   datasets.Shape // of the outputs, if they are images of more than one pixel
	Stage   int            // that made it, from 1
	Frozen  bool           // in the last stage

	Tensors        []string // the names that Model.Tensor takes
	Learned, Fixed int      // how many numbers those hold, of each sort

	// Spread is, for a kernel layer, the median over its inputs of what its kernel
	// takes (for RBF, γ‖x−y‖²), before and after training. A layer below can rescale
	// the inputs, so γ sets only the first of these.
	Spread [2]float64
}

// withParents returns the Model of a file's stage, and of the stages before it.
func withParents(core *model.Model) *Model {
	if core == nil {
		return nil
	}
	return newModel(core, withParents(core.Parent))
}

// newModel fills in the fields that a user reads. They share nothing with core.
func newModel(core *model.Model, parent *Model) *Model {
	schema := core.Schema
	m := &Model{
		Run: settingsOf(core.Run).Spelled(core.Choice), Chosen: core.Choice.Describe(), Key: core.Key(), Parent: parent,
		History: epochsOf(core.History), Stop: Stop(core.Stop), Best: core.Best,
		Validation: Score(core.Kept()), Test: Score(core.Test),
		Baseline: Score(core.Baseline), ValidationBaseline: Score(core.ValidationBaseline),
		Image: datasets.Shape(schema.Image), Classes: slices.Clone(schema.Classes), Targets: slices.Clone(schema.Targets),
		Device: core.TrainedOn, Notes: slices.Clone(core.Notes),
		Inputs: core.InputLabels(), Evidence: math.NaN(), core: core,
	}
	if head, ok := core.Head.(train.Chooser); ok && head.Chosen() != "" {
		m.Chosen = strings.TrimSuffix(head.Chosen()+"; "+m.Chosen, "; ")
	}
	if core.Solution != nil {
		m.Chosen = core.Solution.Description
	}
	if core.Solution != nil && core.Solution.Evidence != nil {
		m.Evidence = *core.Solution.Evidence
	}
	for i, member := range core.Members {
		m.Members = append(m.Members, withParents(member))
		m.Members[i].Weight, m.Run.Members[i] = member.Weight, m.Members[i].Run.clone()
		m.Chosen = core.Blending()
	}
	if warning := core.Warning(); warning != "" {
		m.Notes = append(m.Notes, warning)
	}
	if len(m.Classes) == 2 {
		m.Positive, m.Threshold = m.Classes[schema.PositiveClass()], core.Threshold()
	}
	for i, l := range core.Layers {
		m.Layers = append(m.Layers, layerInfo(l, core.Sizes[i]))
	}
	for _, c := range schema.Columns {
		m.Columns = append(m.Columns, datasets.Column{Name: c.Name, Levels: slices.Clone(c.Levels)})
	}
	return m
}

func layerInfo(l train.Layer, size model.Size) LayerInfo {
	info := LayerInfo{
		Layer: copyLayer(l.Settings.(layerSettings).Layer), Outputs: size.Outputs.Values(),
		Stage: l.Stage, Frozen: l.Frozen, Spread: l.Spread,
		Tensors: slices.Clone(size.Tensors), Learned: size.Learned, Fixed: size.Fixed,
	}
	if size.Outputs != nn.Flat(info.Outputs) {
		info.Image = datasets.Shape(size.Outputs)
	}
	return info
}

func epochsOf(history []train.Epoch) (epochs []Epoch) {
	for _, e := range history {
		epochs = append(epochs, Epoch{Score(e.Train), Score(e.Validation), e.Time})
	}
	return epochs
}

// asked returns the resolved run that m was fitted for, without what was chosen from the data.
func (m *Model) asked() Run { return settingsOf(m.core.Run).run }

var errNoWeights = errors.New("the model has no weights; only one that Fit or Load returned has, " +
	"an unfinished one from the store has none, and a file keeps none for the stages before its last")

func (m *Model) check() error {
	if m == nil {
		return errors.New("hybridnet: the model is nil; look at the error that Fit or Load returned with it")
	}
	if m.foreign != nil {
		return errors.New("hybridnet: the model is only another tool's predictions, and has no weights")
	}
	if !m.core.HasWeights() {
		return fmt.Errorf("hybridnet: %w", errNoWeights)
	}
	return nil
}

// layer checks a layer's number, and turns Output into one.
func (m *Model) layer(i int) (int, error) {
	if err := m.check(); err != nil {
		return 0, err
	}
	last := len(m.core.Layers) - 1
	if i == Output {
		return last, nil
	}
	if i < 0 || i > last {
		return 0, fmt.Errorf("hybridnet: there is no layer %d; the layers are 0 to %d, "+
			"and hybridnet.Output also names the last", i, last)
	}
	return i, nil
}

// Tensor returns a copy of one of a layer's matrices, such as its "weights",
// "frequencies" or "landmarks". Each layer's documentation names its own, and so does [LayerInfo].
func (m *Model) Tensor(layer int, name string) (*mat.Dense, error) {
	layer, err := m.layer(layer)
	if err != nil {
		return nil, err
	}
	if names := m.core.Sizes[layer].Tensors; !slices.Contains(names, name) {
		return nil, fmt.Errorf("hybridnet: %s has no tensor %q; it has %q", m.core.Layers[layer].Name(layer), name, names)
	}
	t, err := m.core.Tensor(layer, name)
	if err != nil {
		return nil, fmt.Errorf("hybridnet: %w", err)
	}
	return model.Dense(t), nil
}
