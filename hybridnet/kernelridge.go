package hybridnet

import (
	"errors"
	"fmt"

	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
	"github.com/hybridnet-go/lab/internal/train/machine"
	"github.com/hybridnet-go/lab/kernels"
)

// KernelRidge is the head that is a kernel machine, on the inputs or on the last hidden layer. It is
//
//	f(x) = the targets' mean + Σⱼ aⱼ·k(x, xⱼ),   with the least   Σᵢ wᵢ·‖f(xᵢ) − yᵢ‖² + α·‖f‖²,
//
// where the y are the standardised targets or the classes one-hot, whose outputs are then calibrated as probabilities.
// What is left at zero is chosen on the validation rows, and [Model.Chosen] says what it came to. The machine is
// then solved once more, with those rows; the validation scores and the intervals are from before that.
//
// A nil Net means no hidden layers. Layers that have weights are first trained under a dense output
// layer, with the run's Trainer and Epochs, so that such a run resolves into two stages.
type KernelRidge struct {
	// Kernel, if nil, is the best of the two Laplacians, Matérn 3⁄2 and RBF, on
	// the inputs or their principal components. A γ that it leaves open is chosen.
	Kernel kernels.Kernel
	Alpha  float64 // α, as in scikit-learn

	// Learn, as kernels.PerInput or kernels.FullMatrix, makes it a recursive feature machine. Distances become
	// (x − x′)ᵀ·M·(x − x′), for an M that is learned from f's gradients. It is the [Output] layer's tensor "metric".
	Learn kernels.Learning
}

func (h KernelRidge) resolve(bool) (_ Head, err error) {
	if err := nn.CheckPositive("Alpha", h.Alpha); err != nil {
		return nil, err
	}
	if byValue(h.Kernel) == nil {
		h.Kernel = nil
	} else if h.Kernel, err = resolveKernel(h.Kernel); err != nil {
		return nil, err
	}
	k := formOf(h.Kernel)
	switch {
	case h.Learn == kernels.Shared && (!k.Present() || k.Open()):
		h.Learn = "" // an open γ is always chosen
	case h.Learn == kernels.Shared:
		return nil, errors.New("its Learn is Shared, but its Kernel leaves no γ open; leave out Learn, or Gamma and Scale")
	case h.Learn != "" && h.Learn != kernels.PerInput && h.Learn != kernels.FullMatrix:
		return nil, fmt.Errorf("there is no Learning %q; use kernels.PerInput or kernels.FullMatrix", h.Learn)
	}
	return h, h.checkKernel(k)
}

func (h KernelRidge) checkKernel(k kernel.Kernel) error {
	switch traits := k.Traits(); {
	case traits.Indefinite:
		return fmt.Errorf("it needs a positive definite kernel, which this %s is not", k.Name)
	case k.LearnSet():
		return errors.New("its Kernel has Learn set, which is for layers and for GP; set KernelRidge.Learn instead")
	case h.Learn == "":
		return nil
	case traits.NoGradient:
		return fmt.Errorf("a metric is learned from gradients, and %s has no Grad method; add one, or leave out Learn",
			k.Name)
	case k.ByColumn():
		return fmt.Errorf("a metric would change the columns and units that this %s speaks of; "+
			"leave out Learn, or use the Head GP, which learns such a kernel's own settings", k.Name)
	case traits.NeedsNonNegative && h.Learn == kernels.FullMatrix:
		return errors.New("a FullMatrix would make a χ² kernel's inputs negative; use kernels.PerInput")
	}
	return nil
}

func (h KernelRidge) detach() Head {
	h.Kernel = copyKernel(h.Kernel)
	return h
}

func (KernelRidge) traits() headTraits { return headTraits{} }

func (KernelRidge) build(t task) train.Head {
	if len(t.scales) == 0 {
		return train.MachineOfClasses{Softmax: t.softmax}
	}
	return train.MachineOfValues{Squared: train.Squared{Scales: t.scales}}
}

// settle clears the settings of a descent, which a stage may have from the one that trained its layers.
func (KernelRidge) settle(r *Run) error {
	r.Trainer, r.Epochs, r.Batch, r.Schedule, r.Patience = nil, 1, defaultBatch, Constant{}, 0
	r.L2, r.Crop, r.Flip, r.Smoothing = 0, 0, false, 0
	r.Net = r.Net.withScale(1)
	return nil
}

func (h KernelRidge) solver(Run) train.Solver {
	return train.MachineSolver{
		Settings: machine.Settings{Kernel: formOf(h.Kernel), Alpha: h.Alpha, Learn: kernel.Learning(h.Learn)},
		Shapes: machine.Shapes{
			machine.Exponential: formOf(kernels.Laplacian{Euclidean: true}),
			machine.Matern32:    formOf(kernels.Matern{Nu: 1.5}),
			machine.Gaussian:    formOf(kernels.RBF{}),
			machine.Manhattan:   formOf(kernels.Laplacian{}),
		},
		Columns: kernels.Columns{},
		Output:  func(k kernel.Kernel) train.LayerSettings { return layerSettings{headKernel{k.Public()}} },
	}
}

func (h KernelRidge) output() Layer {
	if h.Kernel == nil {
		return Net{}
	}
	return headKernel{h.Kernel}
}

// solvesMachine reports whether r's head is a kernel machine, which leaves every hidden layer as it is.
func (r Run) solvesMachine() bool {
	_, is := r.Head.(KernelRidge)
	return is
}

// withMachineApart returns r as two stages, if it has a kernel machine above layers that are to learn.
// Its parent must have been resolved. Any error is left for the stages' own resolving to report.
func (r Run) withMachineApart() (_ Run, parted bool) {
	probe := r.clone()
	if !r.solvesMachine() || probe.resolveNet() != nil || probe.resolveThawed() != nil || !(GP{}).trainsLayers(probe) {
		return r, false
	}
	layers := r
	layers.Name, layers.Head = "", nil
	if layers.Net == nil {
		layers.Net = Net{}
	}
	whole := layers.Then()
	whole.Name, whole.Head, whole.Trainer = r.Name, r.Head, nil
	return whole, true
}
