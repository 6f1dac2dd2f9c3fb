package train

import (
	"encoding/json"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model/canon"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A Recipe is what a stage is to be. It is a resolved hybridnet.Run, with all the layers of its net.
type Recipe struct {
	Layers []Layer // the lowest first, and the output layer last
	Head   Head
	Solver Solver // nil if the run is Open
	Open   *Open  // what is left to the data, if the run names no trainer

	Epochs, Batch, Patience int
	Crop                    int
	Flip                    bool
	Watch                   score.Metric
	Weighted                bool // the classes' rows do not count alike

	Notes []string // about its settings, for the model to keep
}

// Data is what a stage learns from, and what it takes over from the stage before.
type Data struct {
	Name         string // of the source, for errors
	Set          *data.Set
	Preprocessor *data.Preprocessor
	Inherited    safetensors.Source // the tensors of the inherited layers
}

// A Layer is one of a net's layers, and its place in the run.
type Layer struct {
	Settings  LayerSettings
	Stage     int  // that made it, from 1
	Frozen    bool // in the last stage
	Inherited bool // it starts from its tensors in the stage before
	Spread    [2]float64
}

// LayerSettings is a resolved hybridnet.Layer.
type LayerSettings interface {
	// Kind is the name of its type.
	Kind() string
	// Build makes the layer for inputs of the given shape. It takes no memory.
	Build(in compute.Image, scope random.Scope) nn.Layer

	// HasKernel reports whether it has a kernel, and so must be adapted before it is built.
	HasKernel() bool
	// Adapt returns the settings with each kernel's γ, from some rows of the layer's inputs.
	Adapt(in LayerInputs) (LayerSettings, error)
	// InOwnUnits returns those of a table's inputs that its kernels, in a first layer, take in the data's own units.
	InOwnUnits(inputs []data.Input) []data.Input
	// Kernel returns its own kernel, which may be absent.
	Kernel() kernel.Kernel
	// Gamma returns the γ of its kernel, if it has just one.
	Gamma() (float64, bool)

	// HeldRows returns how many training rows its tensors hold.
	HeldRows() int
	// Marshal returns the settings as a file holds them.
	Marshal(refs canon.Refs) (json.RawMessage, error)
	// Probe returns what a user's own code within it gives on fixed rows of so many inputs.
	Probe(inputs int) []canon.Number
}

// LayerInputs are what a new layer takes its bandwidths from. A layer that holds
// others can pass the rows through the lower ones, to find the inputs of those above.
type LayerInputs struct {
	Device compute.Device // all that is allocated on it is freed once the layer is made
	Scope  random.Scope   // the layer's
	Shape  compute.Image
	Rows   nn.Rows

	Raw   []float64      // the rows that bandwidths are measured on, as the network takes them
	Probe compute.Matrix // the same, as the layer's inputs

	Targets []float64    // a regression's first, for the same rows
	Columns []data.Input // what the inputs are, if they are a table's own
}

// Name is how errors refer to the layer, given its number.
func (l Layer) Name(number int) string {
	return fmt.Sprintf("layer %d (%s)", number, l.Settings.Kind())
}

// Build makes layers one on another, as far as their sizes go. They take no memory, and must have passed nn.Check.
func Build(layers []Layer, in compute.Image) []nn.Layer {
	built := make([]nn.Layer, len(layers))
	for i, l := range layers {
		built[i] = l.Settings.Build(in, random.Scope{})
		in = nn.ShapeOf(built[i])
	}
	return built
}

// InputShape is that of what a net's first layer takes.
func InputShape(s data.Schema, pre *data.Preprocessor) compute.Image {
	if s.Image == (data.Shape{}) {
		return nn.Flat(pre.Width())
	}
	return compute.Image(s.Image)
}

// TensorName is what files call one of a layer's tensors.
func TensorName(layer int, name string) string { return fmt.Sprintf("layers.%d.%s", layer, name) }

// scopes gives each layer its own random streams. They are named by its kind and its ordinal
// among that kind, so that adding a layer redraws no other.
func (r *Recipe) scopes(stage random.Scope) []random.Scope {
	scopes := make([]random.Scope, len(r.Layers))
	ordinals := map[string]int{}
	for i, l := range r.Layers {
		kind := l.Settings.Kind()
		switch {
		case l.Inherited:
			kind = "inherited " + kind
		case i == len(r.Layers)-1:
			kind = "output"
		}
		scopes[i] = stage.In(fmt.Sprintf("%s %d", kind, ordinals[kind]))
		ordinals[kind]++
	}
	return scopes
}

// keepsOutput reports whether the stage takes over a whole net, whose score its passes must then beat.
func (r *Recipe) keepsOutput() bool { return r.Layers[len(r.Layers)-1].Inherited }
