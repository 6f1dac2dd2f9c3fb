package train

import (
	"cmp"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Gradient is the stepper that back-propagates, and then applies one rule to every learning tensor.
type Gradient struct {
	Name        string
	Rate        float64
	Rule        compute.Update // without its matrices
	HiddenScale float64        // if not 0, it multiplies the rate of every layer but the output layer
	WeightDecay float64        // λ: before each update, the penalised weights shrink by λ times their rate
}

// Traits implements Stepper.
func (g Gradient) Traits() StepperTraits {
	return StepperTraits{Name: g.Name, Rate: g.Rate, Gradients: true}
}

// Gains implements Stepper.
func (g Gradient) Gains(int) (rate, size float64) { return g.Rate, 0 }

// Begin implements Stepper.
func (g Gradient) Begin(b *Batches) func(rows int) {
	net := b.Train(true)
	updates := b.Updates("", net.Params, g.Rule)
	layers := b.fit.Unfrozen
	output := layers[len(layers)-1].Tensors()
	for i, p := range net.Params {
		if !slices.Contains(output, p) {
			updates[i].Pace *= float32(cmp.Or(g.HiddenScale, 1))
		}
	}
	var decays []decay
	for i, p := range net.Params {
		if g.WeightDecay != 0 && p.Penalised {
			decays = append(decays, newDecay(b.fit.Arena, updates[i], g.WeightDecay))
		}
	}
	if decays == nil {
		updates = net.Absorb(updates)
	}
	return func(rows int) {
		net.Backward(b.Forward(rows))
		for _, d := range decays {
			d.apply(b.fit.Device)
		}
		for _, u := range updates {
			b.fit.Device.Update(u)
		}
	}
}

// A decay multiplies weights by 1 − η·λ, where η is the current step's rate (Loshchilov and Hutter, 2019).
type decay struct {
	weights compute.Matrix
	factor  compute.Update // from 1, along a gradient of 1: only an update knows the rate of a recorded step
}

func newDecay(d compute.Device, u compute.Update, lambda float64) decay {
	row := func() compute.Matrix { return d.Alloc(1, u.W.Cols) }
	factor := compute.Update{Rule: compute.Momentum, W: row(), Grad: row(), M: row(), Pace: u.Pace * float32(lambda)}
	d.Fill(factor.Grad, 1)
	return decay{u.W, factor}
}

func (c decay) apply(d compute.Device) {
	d.Fill(c.factor.W, 1)
	d.Update(c.factor)
	d.Multiply(c.weights, c.weights, c.factor.W)
}
