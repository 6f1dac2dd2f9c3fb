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
	updates = net.Absorb(updates)
	return func(rows int) {
		net.Backward(b.Forward(rows))
		for _, u := range updates {
			b.fit.Device.Update(u)
		}
	}
}
