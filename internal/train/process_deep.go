package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train/gp"
)

// deepKernel trains the layers below a Gaussian process (Wilson et al., 2016). A batch's loss is −log of its
// evidence, and its scores are those of predicting each row from the others. An epoch is
// validated by the process on a sample of the training rows.
type deepKernel struct {
	processWork
	epochs   *epochs
	evidence *gp.Batches
	best     []float64 // the kernel's parameters in the epoch that is kept

	targets cpu.Dense // of the training rows, standardised
	weights []float64
	sampled []int32 // the places of those that validate an epoch
	order   []int32 // of the epoch under way

	grad compute.Matrix
	err  error // the first that a step met
}

// largestBatch is the most rows whose evidence is a step's loss. That takes about two seconds of a core.
const largestBatch = 4096

func newDeepKernel(w processWork, descent Descent) (*deepKernel, error) {
	f := w.fit
	if f.batch() > largestBatch {
		return nil, fmt.Errorf("Run.Batch is %d, and below a Gaussian process a step costs its cube; give at most %d",
			f.Batch, largestBatch)
	}
	if w.kernel.Traits().NoGradient {
		return nil, errors.New("the layers below the Gaussian process need its kernel's gradient, " +
			"and that kernel's code has no Grad method; add one, or train the layers in an earlier stage")
	}
	k := &deepKernel{
		processWork: w, evidence: gp.NewBatches(w.kernel, w.features(), w.classes()),
		sampled: w.sample(sampledRows), grad: f.Device.Alloc(f.batch(), w.features()),
	}
	k.targets, k.weights = w.head.observed(f.Set, f.Set.Train)
	if !w.classes() {
		k.targets.Data = w.head.scales().standardised(f.Set, f.Set.Train, 1)
	}
	k.epochs = descent.begin(f, k)
	return k, nil
}

// next does what is left of an epoch.
func (k *deepKernel) next(ctx context.Context) error {
	k.order = k.epochs.order(len(k.fit.History()))
	err := k.epochs.Next(ctx)
	if history := &k.fit.history; err == nil && history.kept == len(history.epochs)-1 {
		k.best = k.evidence.Parameters()
	}
	return cmp.Or(k.err, err)
}

// gradient implements hostLoss.
func (k *deepKernel) gradient(features compute.Matrix) compute.Matrix {
	f, rows := k.fit, features.Rows
	first := (k.epochs.step - 1) * f.batch()
	places := k.order[first:][:rows]
	y, weights := cpu.NewDense(rows, k.targets.Cols), make([]float64, rows)
	for i, at := range places {
		copy(y.Row(i), k.targets.Row(int(at)))
		weights[i] = k.weights[at]
	}
	values, err := compute.Download(f.Device, features)
	grad := k.grad.Top(rows)
	if err != nil {
		k.err = cmp.Or(k.err, err)
		return grad
	}
	// A step is never cut short, or a checkpoint would hold half of it.
	step := k.evidence.Step(k.host.Double(context.Background()), widened(values, features.Cols), y, weights)
	floats.Scale(float64(rows)/float64(f.batch()), step.ByInputs.Data) // a short last batch says less
	f.Device.Write(grad, linalg.Narrow(step.ByInputs.Mat()))
	k.err = cmp.Or(k.err, k.count(step, first, places))
	return grad
}

// count adds a step's predictions to the epoch's outputs and totals.
func (k *deepKernel) count(step gp.Step, first int, places []int32) error {
	f, b := k.fit, k.epochs.batches
	var outputs []float32
	for i, variance := range step.Variance {
		outputs = append(outputs, linalg.Narrow(mat.NewDense(1, step.Mean.Cols, step.Mean.Row(i)))...)
		if !k.classes() {
			outputs = append(outputs, slices.Repeat([]float32{logDeviation(math.Sqrt(variance))}, step.Mean.Cols)...)
		}
	}
	f.Device.Write(b.training.Slice(first, first+len(places)), outputs)
	totals, err := compute.Download(f.Device, b.totals)
	if err != nil {
		return err
	}
	s, rows := f.Head.Score(outputs, f.Set, Pick(f.Set.Train, places)), float64(len(places))
	totals[0] += float32(rows * s.Loss)
	totals[1] += float32(rows * s.Accuracy)
	f.Device.Write(b.totals, totals)
	return nil
}

// validate implements hostLoss.
func (k *deepKernel) validate(ctx context.Context, dst compute.Matrix) error {
	f := k.fit
	if dst.Rows == 0 {
		return nil
	}
	rows, err := k.rowsOf(k.output(), k.sampled)
	if err != nil {
		return err
	}
	process, err := k.evidence.Condition(k.host.Double(ctx), rows, k.validation(ctx))
	if errors.Is(err, gp.ErrNoEvidence) {
		return ErrDiverged
	}
	if err != nil {
		return err
	}
	outputs, err := f.outputsOf(ctx, k.posterior(process), len(f.Set.Train), dst.Rows)
	if err == nil {
		f.Device.Write(dst, outputs)
	}
	return err
}

func (k *deepKernel) save(to safetensors.Map) error {
	best := k.best
	if history := &k.fit.history; k.epochs.step == 0 && history.kept >= 0 && history.kept == len(history.epochs)-1 {
		best = k.evidence.Parameters()
	}
	saveDoubles(to, parametersName, k.evidence.State)
	saveDoubles(to, bestPrefix+parametersName, best)
	return k.epochs.Save(to)
}

func (k *deepKernel) resume(step int, from safetensors.Source) error {
	state, err := readDoubles(from, parametersName)
	if err != nil {
		return err
	}
	best, err := readDoubles(from, bestPrefix+parametersName)
	if err != nil {
		return err
	}
	if len(state) > 0 {
		k.evidence.State = state
	}
	if len(best) > 0 {
		k.best = best
	}
	fits := len(state) == k.evidence.StateSize() && len(best) <= len(k.evidence.Parameters())
	if len(state)+len(best) > 0 && !fits {
		return fmt.Errorf("%w: %s does not fit the kernel", safetensors.ErrDamaged, parametersName)
	}
	return k.epochs.Resume(step, from)
}
