package nn

import (
	"cmp"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// Traits are what a layer says of itself, with any layers within it. The zero Traits are those of a
// differentiable function of one row at a time, which runs on the device and has flat outputs of either sign.
type Traits struct {
	// Misfit says why the layer does not suit its inputs. Nothing else about the layer then means anything.
	Misfit error
	// Shape is that of its outputs. It is zero for a layer that knows nothing of images, and so flattens them.
	Shape compute.Image
	Sign  Sign

	// Landmarks is how many rows of the network's input it compares its own inputs with. They reach it through
	// the layers below. If they are Following, they do so at every step, and its Op is an Embedder.
	Landmarks int
	Following bool

	NeedsNonNegative bool // its inputs must not be negative
	NeedsClasses     bool // it chooses landmarks by class
	OnHost           bool // it runs a user's code, so a step with it cannot be recorded
	Random           bool // while it learns, it draws new random numbers at each step
	MixesRows        bool // while it learns, a row of its outputs depends on other examples
	MixesKernels     bool // its last step multiplies kernel values by a matrix that it learns

	// Backward cannot give the gradient of its inputs, or of its own tensors.
	NoInputGradient, NoWeightGradient bool

	// Workspace is the memory that it needs beyond its tensors, inputs and outputs.
	Workspace Workspace

	// spread is [Spread], for a layer that has exactly one kernel.
	spread func(d compute.Device, x compute.Matrix) (float64, error)
	// maps are the Nyström maps within it that may need upkeep, and visit leads to them.
	maps  []*nystrom
	visit func(d compute.Device, at site, f visitor) error
}

// Sign is what is known of the sign of a layer's outputs. A greater one promises more.
type Sign int

// The signs.
const (
	EitherSign    Sign = iota
	SignOfInputs       // they are not negative unless some input is
	NeverNegative      // whatever the inputs are
)

// signOf returns the sign of a map's results.
func signOf(f compute.Map) Sign {
	if f == compute.ReLU || f == compute.Sigmoid {
		return NeverNegative
	}
	return EitherSign
}

// Workspace is an estimate of memory, in float32 values.
type Workspace struct {
	Fixed, PerRow float64
	// Images is how many values for each row are those of images within the layer.
	Images int
}

// include adds the traits of a layer within another. Those that depend on how it
// is joined to the rest are left alone: Shape, Sign, NeedsNonNegative, spread and visit.
func (t *Traits) include(part Traits) {
	t.Misfit = cmp.Or(t.Misfit, part.Misfit)
	t.Landmarks += part.Landmarks
	t.Following = t.Following || part.Following
	t.NeedsClasses = t.NeedsClasses || part.NeedsClasses
	t.OnHost = t.OnHost || part.OnHost
	t.Random = t.Random || part.Random
	t.MixesRows = t.MixesRows || part.MixesRows
	t.NoInputGradient = t.NoInputGradient || part.NoInputGradient
	t.NoWeightGradient = t.NoWeightGradient || part.NoWeightGradient
	t.Workspace.Fixed += part.Workspace.Fixed
	t.Workspace.PerRow += part.Workspace.PerRow
	t.Workspace.Images += part.Workspace.Images
	t.maps = append(t.maps, part.maps...)
}

// Check reports a layer within l that does not suit its inputs. Nothing else about l means anything unless it passes.
func Check(l Layer) error { return l.Traits().Misfit }

// Flat is the shape of rows that are not images.
func Flat(width int) compute.Image { return compute.Image{Height: 1, Width: 1, Channels: width} }

// ShapeOf returns that of l's outputs.
func ShapeOf(l Layer) compute.Image { return cmp.Or(l.Traits().Shape, Flat(l.Outputs())) }

// Landmarks returns how many landmarks l must be given.
func Landmarks(l Layer) int { return l.Traits().Landmarks }

// OnHost reports whether l runs a user's code, so that a step with it cannot be recorded.
func OnHost(l Layer) bool { return l.Traits().OnHost }

// NeedsClasses reports whether l chooses landmarks by class.
func NeedsClasses(l Layer) bool { return l.Traits().NeedsClasses }

// NeedsNonNegative reports whether l's inputs must not be negative.
func NeedsNonNegative(l Layer) bool { return l.Traits().NeedsNonNegative }

// NonNegative reports whether l's outputs are never negative, given a way to tell whether its inputs are.
func NonNegative(l Layer, inputs func() bool) bool {
	sign := l.Traits().Sign
	return sign == NeverNegative || sign == SignOfInputs && inputs()
}

// Learns reports whether l has anything to learn.
func Learns(l Layer) bool {
	return slices.ContainsFunc(l.Tensors(), func(t *Tensor) bool { return t.Learnable })
}

// Constant reports whether l does the same in training as in inference, and always will.
func Constant(l Layer) bool { return !Learns(l) && !Redraws(l) && !l.Traits().Random }

// Differentiable reports whether Backward works on l's Op in the given mode.
func Differentiable(l Layer, m Mode) bool {
	t := l.Traits()
	stopped := m.Propagate && t.NoInputGradient || m.Learn && t.NoWeightGradient
	return !stopped
}

// ProbeRows is how many rows a layer's bandwidth and its spread are measured on.
const ProbeRows = kernel.SampleRows

// Spread returns γ times the median distance between some of l's inputs, with γ
// as it has been learned. It is 0 unless l has exactly one bandwidth.
func Spread(d compute.Device, l Layer, x compute.Matrix) (float64, error) {
	spread := l.Traits().spread
	if spread == nil {
		return 0, nil
	}
	return spread(d, x)
}

// Bytes estimates the memory that l takes to run on so many rows at a time.
func Bytes(l Layer, inputs, rows int, learning bool) float64 {
	workspace := l.Traits().Workspace
	values := workspace.Fixed + float64(rows)*(workspace.PerRow+valuesPerRow(l, inputs))
	for _, t := range l.Tensors() {
		copies := 4.0 // itself, packed both ways, and on the host
		if t.Learnable && learning {
			copies += 4 // its gradient, the trainer's state and the best epoch's
		}
		values += copies * float64(t.Rows) * float64(t.Cols)
	}
	return 4 * values
}

// valuesPerRow counts a layer's outputs, its slopes and the gradients on both sides.
func valuesPerRow(l Layer, inputs int) float64 { return 3*float64(l.Outputs()) + float64(inputs) }
