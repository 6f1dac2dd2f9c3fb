package train

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
)

// A Stepper moves the weights on one batch at a time.
type Stepper interface {
	Traits() StepperTraits
	// Gains returns, for a step numbered from 1, the rate before the schedule and the size of a perturbation.
	Gains(step int) (rate, size float64)
	// Begin returns the whole of a step on so many rows, which must allocate nothing. It is
	// called again whenever landmarks have been replaced.
	Begin(b *Batches) (step func(rows int))
}

// StepperTraits are what a Descent must know of its stepper.
type StepperTraits struct {
	Name      string
	Rate      float64 // as its user gave it
	Gradients bool    // it back-propagates
}

// A hostLoss trains the layers below a Solved head, whose outputs the net does not give.
type hostLoss interface {
	// gradient returns that of the current batch's loss by its features, and counts the batch in the epoch's scores.
	gradient(features compute.Matrix) compute.Matrix
	// validate sets dst to the head's outputs for the validation rows.
	validate(ctx context.Context, dst compute.Matrix) error
}

// Batches is what a stepper works with: the current batch, its loss, and state that lasts from step to step.
type Batches struct {
	Net *nn.Training // made by Train

	fit   *Fit
	l2    float64
	loss  Loss
	host  hostLoss // if not nil, it takes the place of that
	state map[string]compute.Matrix

	targets, grad compute.Matrix // a batch's targets, and the gradient of its loss
	weights       compute.Matrix // of its rows, side by side; absent if they count alike

	// The next three lie side by side in results, so that an epoch is read back at once.
	totals     compute.Matrix // the epoch's summed loss and right answers so far
	training   compute.Matrix // the net's outputs for the epoch's rows so far, in their order
	validation compute.Matrix // and for the validation rows
	results    compute.Matrix
}

func newBatches(f *Fit, l2 float64) *Batches {
	d, width := f.Device, f.Head.Outputs()
	trainingRows, validationRows := len(f.Set.Train), len(f.Set.Validation)
	split := 2 + trainingRows*width
	results := d.Alloc(1, split+validationRows*width)
	var weights compute.Matrix
	if f.Feed.Weights.Present() {
		weights = d.Alloc(1, f.batch())
	}
	return &Batches{
		weights: weights,
		fit:     f, l2: l2, loss: f.Head.Loss(d, f.batch()), state: map[string]compute.Matrix{},
		targets:    d.Alloc(f.batch(), f.Feed.Targets.Cols),
		grad:       d.Alloc(f.batch(), width),
		totals:     results.Columns(0, 2),
		training:   results.Columns(2, split).Reshape(trainingRows, width),
		validation: results.Columns(split, results.Cols).Reshape(validationRows, width),
		results:    results,
	}
}

// Train makes the net that a stepper trains, with or without room for back-propagation.
func (b *Batches) Train(gradients bool) *nn.Training {
	f := b.fit
	b.Net = f.Unfrozen.Training(f.Arena, f.Feed.Width(), f.batch(), gradients)
	return b.Net
}

// Forward takes the current step's batch of so many rows through the net, counts it
// in the epoch's scores, and returns the gradient of its loss by the outputs.
func (b *Batches) Forward(rows int) compute.Matrix {
	targets, grad := b.targets.Top(rows), b.grad.Top(rows)
	b.fit.Feed.gather(b.Net.Input(rows))
	if b.host != nil {
		return b.host.gradient(b.Net.Forward(rows))
	}
	b.fit.Device.Gather(targets, b.fit.Feed.Targets)
	b.loss(Batch{Outputs: b.Net.Forward(rows), Targets: targets, Grad: grad, History: b.training, Totals: b.totals})
	if b.weights.Present() {
		all, weights := b.fit.Feed.Weights, b.weights.Columns(0, rows)
		b.fit.Device.Gather(weights.Reshape(rows, 1), all.Reshape(all.Cols, 1))
		b.fit.Device.ScaleRows(grad, grad, weights)
	}
	return grad
}

// Losses sets dst to each example's loss, if the current batch had these outputs. It counts nothing.
func (b *Batches) Losses(dst, outputs compute.Matrix) {
	b.loss(Batch{Outputs: outputs, Targets: b.targets.Top(outputs.Rows), Each: dst})
	if b.weights.Present() {
		b.fit.Device.Multiply(dst, dst, b.weights.Columns(0, outputs.Rows))
	}
}

// State returns a matrix that starts at zero and lasts through the stage, interrupted or not.
func (b *Batches) State(name string, rows, cols int) compute.Matrix {
	if !b.state[name].Present() {
		b.state[name] = b.fit.Device.Alloc(rows, cols)
	}
	return b.state[name]
}

// Updates returns a rule's update of each of some tensors. The names of their state begin with prefix.
func (b *Batches) Updates(prefix string, params []*nn.Tensor, rule compute.Update) (updates []compute.Update) {
	for i, p := range params {
		u := rule
		u.W, u.Grad = p.Value, p.Grad
		u.Pace = cmp.Or(rule.Pace, 1) * cmp.Or(p.Pace, 1)
		if p.Penalised {
			u.Decay = float32(2 * b.l2) // the gradient of α‖w‖² is 2αw
		}
		if rule.Rule != compute.RMSprop {
			u.M = b.State(fmt.Sprintf("%s%d.m", prefix, i), p.Rows, p.Cols)
		}
		if rule.Rule != compute.Momentum {
			u.V = b.State(fmt.Sprintf("%s%d.v", prefix, i), p.Rows, p.Cols)
		}
		updates = append(updates, u)
	}
	return updates
}

// epochResults are an epoch's totals and outputs on the host. On the CPU the next step changes them.
type epochResults struct{ totals, training, validation []float32 }

func (b *Batches) validate(ctx context.Context) error {
	if b.host != nil {
		return b.host.validate(ctx, b.validation)
	}
	return b.fit.Feed.applyTo(ctx, b.validation, b.fit.Inference, b.training.Rows)
}

// readEpoch takes the validation rows through the net, and reads their outputs with the epoch's own.
func (b *Batches) readEpoch(ctx context.Context) (epochResults, error) {
	f := b.fit
	f.Inference.Refresh()
	if err := b.validate(ctx); err != nil {
		return epochResults{}, err
	}
	all, _, err := compute.Borrow(f.Device, b.results)
	split := 2 + b.training.Rows*b.training.Cols
	return epochResults{all[:2], all[2:split], all[split:]}, err
}
