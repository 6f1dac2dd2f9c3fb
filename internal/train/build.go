package train

import (
	"context"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/nn"
)

// build puts the recipe's layers on the device: new, inherited, or as a checkpoint has them if that is not nil.
func (f *Fit) build(ctx context.Context, saved *Checkpoint) error {
	f.Status("making the layers")
	f.Net = NewNetwork(f.Device, f.Set.Schema, f.Preprocessor)
	scopes := f.scopes(f.Scope)
	for i, layer := range f.Layers {
		err := ctx.Err()
		switch {
		case err != nil:
			return err
		case saved != nil:
			err = f.Net.Restore(saved.Layers[i], scopes[i], saved.Tensors)
		case layer.Inherited:
			err = f.Net.Restore(layer, scopes[i], f.Inherited)
		case i == len(f.Layers)-1 && !layer.Settings.HasKernel() && f.outputStartsAtZero():
			f.Net.push(layer, scopes[i])
		default:
			err = f.addLayer(layer, scopes[i])
		}
		if err != nil {
			return fmt.Errorf("%s: %w", layer.Name(i), err)
		}
	}
	return nil
}

// stepsToUnlearn is how many steps a fit needs before random output weights do it no harm.
const stepsToUnlearn = 1000

// outputStartsAtZero reports whether it does, on top of the layers built so far.
//
// It usually does, since on a small table there are too few steps to unlearn random weights. But above
// Nyström's learned W, zero is a saddle of the two matrices' product, which a classifier is slow to leave.
func (f *Fit) outputStartsAtZero() bool {
	if len(f.Net.Stack) == 0 || len(f.Set.Classes) == 0 || f.Epochs*f.batches() < stepsToUnlearn {
		return true
	}
	below := f.Net.Stack[len(f.Net.Stack)-1]
	return !below.Learn || !below.Traits().MixesKernels
}

// addLayer places a new layer on top, taking its γ and landmarks from the training rows.
func (f *Fit) addLayer(layer Layer, scope random.Scope) error {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	i := len(f.Net.Stack)
	var probe compute.Matrix
	if layer.Settings.HasKernel() {
		var err error
		if probe, err = f.probe(arena, i); err != nil {
			return err
		}
		in := LayerInputs{
			Device: arena, Scope: scope, Shape: f.Net.shape, Rows: f.rowsBelow(i), Raw: f.probeRows(), Probe: probe,
			Targets: f.probeTargets(),
		}
		if i == 0 {
			in.Columns = f.Preprocessor.Describe()
		}
		layer.Settings, err = layer.Settings.Adapt(in)
		if err != nil {
			return err
		}
	}
	built := f.Net.push(layer, scope)
	landmarks, err := built.Init(arena, scope, f.rowsBelow(i))
	if err != nil {
		return err
	}
	if err := f.Net.setLandmarks(i, landmarks); err != nil || !probe.Present() {
		return err
	}
	spread, err := nn.Spread(arena, built, probe)
	f.Net.Layers[i].Spread = [2]float64{spread, spread}
	return err
}

// probe returns a layer's inputs for the training rows that bandwidths are measured on.
func (f *Fit) probe(d compute.Device, layer int) (compute.Matrix, error) {
	return f.rowsBelow(layer).Inputs(d, f.probeRows())
}

// probeRows returns those rows as the network takes them.
func (f *Fit) probeRows() []float64 { return f.rowsBelow(0).Raw(f.probeIndices()) }

// probeIndices returns their places among the training rows.
func (f *Fit) probeIndices() []int32 {
	count := len(f.Set.Train)
	return f.Scope.Stream("probe").Perm(count)[:min(nn.ProbeRows, count)]
}

// probeTargets returns their first targets, or nil if they have classes.
func (f *Fit) probeTargets() (targets []float64) {
	if len(f.Set.Targets) == 0 {
		return nil
	}
	for _, i := range f.probeIndices() {
		targets = append(targets, f.Set.TargetsOf(f.Set.Train[i : i+1])[0])
	}
	return targets
}

// keepUnits has a first stage's preprocessing only move and scale the columns that a kernel takes in their own units.
func (f *Fit) keepUnits(inOwnUnits func([]data.Input) []data.Input) {
	if f.Inherited != nil || f.Set.Pixels != nil {
		return
	}
	for _, in := range inOwnUnits(f.Preprocessor.Describe()) {
		f.Preprocessor.KeepUnits(f.Set, in.Column)
	}
}

// measureSpreads measures again the spread of each kernel layer whose γ or inputs have been learning.
func (f *Fit) measureSpreads() error {
	arena := &compute.Arena{Device: f.Device}
	defer arena.Close()
	moved := false
	for i, level := range f.Net.Stack {
		moved = moved || level.Learn
		spread := &f.Net.Layers[i].Spread
		if !moved || spread[0] == 0 {
			continue
		}
		probe, err := f.probe(arena, i)
		if err != nil {
			return err
		}
		if spread[1], err = nn.Spread(arena, level.Layer, probe); err != nil {
			return err
		}
	}
	return nil
}

// trainingRows is the training rows as one of the net's layers sees them.
type trainingRows struct {
	set   *data.Set
	net   *Network
	layer int
}

func (f *Fit) rowsBelow(layer int) nn.Rows { return trainingRows{f.Set, f.Net, layer} }

func (r trainingRows) Len() int            { return len(r.set.Train) }
func (r trainingRows) Class(i int32) int32 { return r.set.Labels[r.set.Train[i]] }

func (r trainingRows) Raw(indices []int32) []float64 {
	width := r.set.Inputs()
	raw := make([]float64, len(indices)*width)
	for i, at := range indices {
		r.set.Row(raw[i*width:][:width], int(r.set.Train[at]))
	}
	return raw
}

func (r trainingRows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	x, err := r.net.upload(d, raw)
	if err != nil {
		return x, err
	}
	return r.net.Stack[:r.layer].Apply(d, x), nil
}
