package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// SPSA is the stepper of hybridnet.SPSA, which documents its fields. With Δ random ±1, it estimates a gradient as
//
//	ĝ = (L(w + cΔ) − L(w − cΔ))/(2c)·Δ.
type SPSA struct {
	Rate, RateDecay, Offset float64
	Size, SizeDecay         float64

	Perturbations int
	HiddenScale   float64
	Plain         bool
	PerExample    bool
}

// Traits implements Stepper.
func (s SPSA) Traits() StepperTraits { return StepperTraits{Name: "SPSA", Rate: s.Rate} }

// Gains implements Stepper.
func (s SPSA) Gains(step int) (rate, size float64) {
	t := float64(step)
	return s.Rate / math.Pow(t+s.Offset, s.RateDecay), s.Size / math.Pow(t, s.SizeDecay)
}

// Begin implements Stepper.
func (s SPSA) Begin(b *Batches) func(rows int) {
	net := b.Train(false)
	// Adam with no momentum divides by a running RMS that is right from the first step.
	rule := compute.Update{Rule: compute.Adam, Beta2: 0.99, Epsilon: 1e-12}
	if s.Plain {
		rule = compute.Update{Rule: compute.Momentum}
	}
	var layers []*layerStep
	for i, link := range slices.Backward(net.Links) {
		if len(link.Params) == 0 {
			continue
		}
		if i < len(net.Links)-1 {
			rule.Pace = float32(s.HiddenScale)
		}
		layers = append(layers, s.newLayerStep(b, i, rule))
	}
	return func(rows int) {
		b.Forward(rows)
		// From the top down, each layer finds its inputs as this pass left them.
		for _, l := range layers {
			l.take(rows)
		}
	}
}

// A layerStep is one layer's part of a step.
type layerStep struct {
	batches    *Batches
	d          compute.Device
	number     int // of the link
	link       *nn.Link
	perExample bool
	updates    []compute.Update

	keys         [][]random.Key   // by perturbation, then by what is perturbed
	weights      []compute.Matrix // as they were before they were perturbed
	y, dy        compute.Matrix   // or the perturbed outputs and their gradient
	losses, sums compute.Matrix   // a row for + and a row for −
}

func (s SPSA) newLayerStep(b *Batches, number int, rule compute.Update) *layerStep {
	f, link := b.fit, &b.Net.Links[number]
	d := f.Arena
	l := &layerStep{
		batches: b, d: d, number: number, link: link, perExample: s.PerExample && link.Separable,
		updates: b.Updates(fmt.Sprint(number, "."), link.Params, rule),
		keys:    make([][]random.Key, s.Perturbations),
		losses:  d.Alloc(2, f.batch()), sums: d.Alloc(2, 1),
	}
	for p := range l.keys {
		for i := range link.Params {
			name := fmt.Sprintf("perturbation %d of layer %d, tensor %d", p, number, i)
			l.keys[p] = append(l.keys[p], f.Scope.Key(name))
		}
	}
	if l.perExample {
		width := f.Unfrozen[number].Outputs()
		l.y, l.dy = d.Alloc(f.batch(), width), d.Alloc(f.batch(), width)
		return l
	}
	for _, p := range link.Params {
		l.weights = append(l.weights, d.Alloc(p.Rows, p.Cols))
	}
	return l
}

var signs = [2]float32{1, -1}

func (l *layerStep) take(rows int) {
	scale := 1 / float32(rows*len(l.keys))
	if l.perExample {
		l.perturbOutputs(rows, scale)
	} else {
		l.perturbWeights(rows, scale)
	}
	for _, u := range l.updates {
		l.d.Update(u)
	}
}

func (l *layerStep) perturbWeights(rows int, scale float32) {
	losses := l.losses.Columns(0, rows)
	plus, minus := l.sums.Top(1), l.sums.Slice(1, 2)
	for i, p := range l.link.Params {
		l.d.Copy(l.weights[i], p.Value)
		l.d.Fill(p.Grad, 0)
	}
	for _, keys := range l.keys {
		for side, sign := range signs {
			for i, p := range l.link.Params {
				l.d.Perturb(compute.Perturb{Dst: p.Value, Src: l.weights[i], Sign: sign, Key: keys[i]})
			}
			each := losses.Slice(side, side+1)
			l.batches.Losses(each, l.batches.Net.From(l.number, l.link.X))
			l.d.DotRows(l.sums.Slice(side, side+1), each, compute.Matrix{})
		}
		for i, p := range l.link.Params {
			l.d.Estimate(compute.Estimate{Grad: p.Grad, Plus: plus, Minus: minus, Scale: scale, Key: keys[i]})
		}
	}
	for i, p := range l.link.Params {
		l.d.Copy(p.Value, l.weights[i])
	}
}

func (l *layerStep) perturbOutputs(rows int, scale float32) {
	losses := l.losses.Columns(0, rows)
	plus, minus := losses.Top(1), losses.Slice(1, 2)
	y, dy := l.y.Top(rows), l.dy.Top(rows)
	l.d.Fill(dy, 0)
	for _, keys := range l.keys {
		for side, sign := range signs {
			l.d.Perturb(compute.Perturb{Dst: y, Src: l.link.Y, Sign: sign, Key: keys[0]})
			l.batches.Losses(losses.Slice(side, side+1), l.batches.Net.From(l.number+1, y))
		}
		l.d.Estimate(compute.Estimate{Grad: dy, Plus: plus, Minus: minus, Scale: scale, Key: keys[0]})
	}
	l.link.Backward(dy)
}
