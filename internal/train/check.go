package train

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// check refuses a net that cannot be trained, before any of it is allocated.
func (f *Fit) check() error {
	shape := f.inputShape()
	if err := f.checkAugmentation(shape); err != nil {
		return err
	}
	bytes := make([]float64, len(f.Layers))
	nonNegative, learningBelow := f.nonNegativeInputs, false
	for i, layer := range f.Layers {
		l := layer.Settings.Build(shape, random.Scope{})
		mode := nn.Mode{Learn: !layer.Frozen, Propagate: learningBelow}
		if err := f.checkLayer(l, mode, layer.Inherited, nonNegative); err != nil {
			return fmt.Errorf("%s: %w", layer.Name(i), err)
		}
		rows := f.batch() + nn.Chunk
		if shape.Pixels() > 1 && nn.ShapeOf(l).Pixels() > 1 {
			rows = f.batch() // inference takes images a few at a time
		}
		bytes[i] = nn.Bytes(l, shape.Values(), rows, !layer.Frozen)

		below := nonNegative
		nonNegative = func() bool { return nn.NonNegative(l, below) }
		learningBelow = learningBelow || !layer.Frozen && nn.Learns(l)
		shape = nn.ShapeOf(l)
	}
	if _, solved := f.Head.(Solved); !learningBelow && !solved {
		return errors.New("none of the layers to retrain has weights")
	}
	return f.checkMemory(bytes)
}

func (f *Fit) checkAugmentation(shape compute.Image) error {
	if (f.Crop > 0 || f.Flip) && f.Set.Pixels == nil {
		return fmt.Errorf("Run.Crop and Flip are for images, and %s is a table; leave them out", f.Name)
	}
	if f.Crop > 0 && f.Crop >= min(shape.Height, shape.Width) {
		return fmt.Errorf("Run.Crop is %d, which could move all of a %v image out of sight; 4 is usual for 32 pixels",
			f.Crop, shape)
	}
	return nil
}

func (f *Fit) checkLayer(l nn.Layer, m nn.Mode, inherited bool, nonNegative func() bool) error {
	solver := f.solverTraits()
	switch {
	case solver.Gradients && !nn.Differentiable(l, m):
		return fmt.Errorf("%s needs its gradient, and its code has no Backward or Grad method; "+
			"add that (Check finds a wrong signature), train with SPSA, or leave nothing to learn at or below it",
			solver.Name)
	case nn.NeedsNonNegative(l) && !nonNegative():
		return errors.New("a χ² kernel's inputs must not be negative, and these can be; " +
			"put ReLU or Sigmoid below it, " +
			"or make it the first layer and give the data's Split the Scaling datasets.MinMax")
	case nn.NeedsClasses(l) && len(f.Set.Classes) == 0 && (m.Learn || !inherited):
		return fmt.Errorf("%s is a regression, so landmarks cannot be chosen by class; use another Sampling", f.Name)
	}
	err := nn.Check(l)
	if errors.Is(err, nn.ErrWindow) && f.Set.Pixels == nil {
		return fmt.Errorf("%s is a table; if its rows are images, say so in File.Height and Width, or Matrix.Image. "+
			"As it is, %w", f.Name, err)
	}
	return err
}

// checkMemory takes the bytes that each layer needs.
func (f *Fit) checkMemory(bytes []float64) error {
	var total float64
	for _, b := range bytes {
		total += b
	}
	capacity := float64(f.Device.Capacity())
	if total <= capacity {
		return nil
	}
	var otherwise string
	if f.Device.Traits().Remote {
		otherwise = "; or " + OffTheCard
	}
	largest := slices.Index(bytes, slices.Max(bytes))
	return fmt.Errorf("the net needs about %.3g GB and %s has %.3g GB; "+
		"most is for %s, so make that or the layer below it smaller, or lower Batch%s",
		total/1e9, f.Device.Name(), capacity/1e9, f.Layers[largest].Name(largest), otherwise)
}

// nonNegativeInputs reports whether that is what the training rows are, after preprocessing.
func (f *Fit) nonNegativeInputs() bool {
	if f.Set.Pixels != nil {
		return true
	}
	raw := make([]float64, f.Preprocessor.Inputs())
	scaled := make([]float32, f.Preprocessor.Width())
	for _, row := range f.Set.Train {
		f.Set.Row(raw, int(row))
		if f.Preprocessor.Apply(scaled, raw) != nil || slices.Min(scaled) < 0 {
			return false
		}
	}
	return true
}
