package hybridnet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/gp"
	"github.com/hybridnet-go/lab/kernels"
)

// GP is the head that is a Gaussian process, on the inputs or on the last hidden layer. A target is
//
//	y = f(x) + ε,   f ~ GP(the targets' mean, amplitude²·k),   ε ~ N(0, noise²).
//
// The amplitude, the noise, a length for each input and any other weights of the kernel maximise the evidence p(y),
// under wide priors. [Model.Chosen] says what they came to, and they are the [Output] layer's tensors "amplitude",
// "noise" and "lengths", or go by the kernel's own names. Classes are regressed on one-hot, and then calibrated.
//
// A nil Net means no hidden layers. Layers that have weights make a deep kernel: the run's Trainer
// first moves them along the evidence of each batch, and the process is then solved on the best epoch's.
type GP struct {
	// Kernel, if nil, is whichever has the most evidence of RBF and Matérn's three. Its settings are only
	// starts. With kernels.Linear the process is solved among the weights of its inputs, and holds no rows.
	Kernel kernels.Kernel

	// Landmarks is the most training rows that the process rests on. It is exact if there
	// are no more distinct ones. The default is to be exact up to 12,000, and beyond that to take at most 2,048.
	Landmarks int

	// VaryingNoise lets a regression's deviations depend on the inputs and on the prediction, as
	// a second process finds that the first one's errors do. The predictions stay the same.
	VaryingNoise bool
}

func (h GP) resolve(regression bool) (_ Head, err error) {
	if h.VaryingNoise && !regression {
		return nil, errors.New("VaryingNoise is for a regression, and the data has classes; leave it out")
	}
	const mostLandmarks = 100_000 // whose Gram matrix takes 80 GB
	if h.Landmarks < 0 || h.Landmarks > mostLandmarks {
		return nil, fmt.Errorf("its Landmarks is %d; give at most %d, or leave it at 0", h.Landmarks, mostLandmarks)
	}
	if byValue(h.Kernel) == nil {
		h.Kernel = nil
		return h, nil
	}
	h.Kernel, err = resolveKernel(h.Kernel)
	if err != nil {
		return nil, err
	}
	if h.Landmarks != 0 && gp.IsLinear(formOf(h.Kernel)) {
		return nil, errors.New("with kernels.Linear the process is exact at any size, and has no Landmarks; leave them out")
	}
	return h, gp.Check(formOf(h.Kernel))
}

func (h GP) detach() Head {
	h.Kernel = copyKernel(h.Kernel)
	return h
}

func (GP) traits() headTraits { return headTraits{covers: true} }

func (h GP) build(t task) train.Head {
	process := train.Process{Kernel: formOf(h.Kernel), Landmarks: h.Landmarks, VaryingNoise: h.VaryingNoise}
	if len(t.scales) == 0 {
		return train.ProcessOfClasses{Softmax: t.softmax, Process: process}
	}
	return train.ProcessOfValues{Normal: train.Normal{Scales: t.scales}, Process: process}
}

func (h GP) settle(r *Run) error {
	switch {
	case r.Smoothing != 0:
		return errors.New("a Gaussian process calibrates its probabilities, and takes no Run.Smoothing; leave it out")
	case !h.trainsLayers(*r):
		r.Trainer, r.Epochs, r.Batch, r.Schedule, r.Patience = nil, 1, defaultBatch, Constant{}, 0
		r.L2, r.Crop, r.Flip = 0, 0, false
	case r.Batch < 2:
		return errors.New("Run.Batch is 1, and one row has no evidence about a kernel; leave it at 0, or give more")
	case r.Trainer != nil && !r.Trainer.solver(*r).Traits().Gradients:
		return fmt.Errorf("%s cannot train the layers below a Gaussian process; use Adam, SGD or RMSprop, "+
			"or train them in an earlier stage that has no Head", kindOf(r.Trainer))
	}
	return nil
}

// trainsLayers reports whether a run's hidden layers learn. Unless it names a trainer, a Nyström map stays as it is.
func (GP) trainsLayers(r Run) bool {
	hidden := r.hidden()
	return slices.ContainsFunc(r.learningLayers(), func(i int) bool { return r.Trainer != nil || !onlyMixes(hidden[i]) })
}

// solvesProcessOnly reports whether a resolved run fits a Gaussian process, and leaves every hidden layer as it is.
func (r Run) solvesProcessOnly() bool {
	h, ok := r.Head.(GP)
	return ok && !h.trainsLayers(r)
}

func (GP) solver(r Run) train.Solver {
	if r.Trainer == nil {
		return train.ProcessSolver{}
	}
	descent := r.Trainer.solver(r).(train.Descent) // settle has refused the others
	return train.ProcessSolver{Layers: &descent}
}

func (h GP) output() Layer {
	if gp.Adapts(formOf(h.Kernel)) {
		return headKernel{formOf(h.Kernel).LearningOpenPeriods().Public()}
	}
	return Net{}
}

// headKernel is an output layer that changes nothing, but holds a head's kernel. That
// kernel is thus adapted to its inputs, stored and checked as any other layer's is.
type headKernel struct{ Kernel kernels.Kernel }

func (l headKernel) resolve() (_ Layer, err error) {
	l.Kernel, err = resolveKernel(l.Kernel)
	return l, err
}

func (headKernel) build(in compute.Image, _ random.Scope) nn.Layer { return nn.NewIdentity(in) }

func (headKernel) traits() layerTraits { return layerTraits{} }

func (l headKernel) narrow(*narrowing) Layer { return l }

func (l headKernel) kernel() kernels.Kernel { return l.Kernel }

func (headKernel) withKernel(k kernels.Kernel) Layer { return headKernel{k} }
