package hybridnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/nn"
)

// SPSA is Spall's simultaneous perturbation stochastic approximation, a layer at
// a time. It needs only the loss L, so it trains through layers with no derivative.
//
// In a step each layer takes its turn, from the top down, on one batch. With Δ
// random ±1 for each of its weights w, the estimate of the gradient at step t is
//
//	ĝ = (L(w + cₜΔ) − L(w − cₜΔ))/(2cₜ)·Δ,   aₜ = a/(t + A)^α,   cₜ = c/t^γ,
//
// averaged over several Δ. The step is w ← w − aₜ·ĝ/RMS(ĝ), with a running RMS,
// and the run's Schedule scales aₜ too.
//
// Spall's own gains are RateDecay 0.602, SizeDecay 0.101 and an Offset of a tenth of the
// steps, with Plain set and a [Constant] schedule.
type SPSA struct {
	Rate      float64 // a; default 0.03
	RateDecay float64 // α; 0 is no decay
	Offset    float64 // A
	Size      float64 // c; default 0.01
	SizeDecay float64 // γ; 0 is no decay

	Perturbations int     // how many Δ a layer and step; default 8
	HiddenScale   float64 // multiplies the rate of all but the output layer; default 0.02
	Plain         bool    // leaves out the division by the RMS, as the textbook does

	// PerExample perturbs the layer's outputs and not its weights, with a Δ and a
	// loss for each example. That is node perturbation (Fiete and Seung, 2006): far
	// less noisy, but it takes ĝ to the weights by the layer's own derivative. A layer
	// that has none, or that lies below sampled landmarks, has its weights perturbed.
	PerExample bool
}

func (t SPSA) resolve() (Trainer, error) {
	t.Rate, t.Size = cmp.Or(t.Rate, 0.03), cmp.Or(t.Size, 0.01)
	t.Perturbations, t.HiddenScale = cmp.Or(t.Perturbations, 8), cmp.Or(t.HiddenScale, 0.02)
	if t.RateDecay > 1 || t.SizeDecay > 1 {
		return t, errors.New("an exponent above 1 ends all progress at once; give RateDecay and SizeDecay from 0 to 1")
	}
	if t.Perturbations > 1<<16 {
		return t, fmt.Errorf("%d Perturbations a step are too many; give at most 65536", t.Perturbations)
	}
	return t, cmp.Or(
		nn.CheckPositive("Rate", t.Rate), nn.CheckPositive("RateDecay", t.RateDecay),
		nn.CheckPositive("Offset", t.Offset),
		nn.CheckPositive("Size", t.Size), nn.CheckPositive("SizeDecay", t.SizeDecay),
		nn.CheckSize("Perturbations", t.Perturbations), nn.CheckPositive("HiddenScale", t.HiddenScale))
}

func (t SPSA) gains(step int) (rate, size float64) {
	return t.Rate / math.Pow(float64(step)+t.Offset, t.RateDecay), t.Size / math.Pow(float64(step), t.SizeDecay)
}

func (t SPSA) begin(_ context.Context, l *lesson) (func(int), error) {
	net := l.training(false)
	// Adam with no momentum divides by a running RMS that is right from the first step.
	rule := compute.Update{Rule: compute.Adam, Beta2: 0.99, Epsilon: 1e-12}
	if t.Plain {
		rule = compute.Update{Rule: compute.Momentum}
	}
	var turns []*turn
	for i, link := range slices.Backward(net.Links) {
		if len(link.Params) == 0 {
			continue
		}
		if i < len(net.Links)-1 {
			rule.Pace = float32(t.HiddenScale)
		}
		turns = append(turns, newTurn(l, i, t, l.updates(fmt.Sprint(i, "."), link.Params, rule)))
	}
	return func(n int) {
		l.feed.gather(net.Input(n))
		l.feed.loss(net.Forward(n))
		// From the top down, each turn finds its inputs as this pass left them.
		for _, turn := range turns {
			turn.take(n)
		}
	}, nil
}

// A turn is one layer's part of a step.
type turn struct {
	*lesson
	number     int // of the link
	link       *nn.Link
	perExample bool
	updates    []compute.Update

	keys         [][]random.Key   // by perturbation, then by what is perturbed
	saved        []compute.Matrix // the weights; or the perturbed outputs and their gradient
	losses, sums compute.Matrix   // a row for + and a row for −
}

func newTurn(l *lesson, number int, t SPSA, updates []compute.Update) *turn {
	link := &l.net.Links[number]
	u := &turn{
		lesson: l, number: number, link: link, perExample: t.PerExample && link.Separable, updates: updates,
		keys: make([][]random.Key, t.Perturbations), losses: l.d.Alloc(2, l.batch), sums: l.d.Alloc(2, 1),
	}
	for p := range u.keys {
		for i := range link.Params {
			u.keys[p] = append(u.keys[p],
				l.scope.Key(fmt.Sprintf("perturbation %d of layer %d, tensor %d", p, number, i)))
		}
	}
	if width := l.stack[number].Outputs(); u.perExample {
		u.saved = []compute.Matrix{l.d.Alloc(l.batch, width), l.d.Alloc(l.batch, width)}
		return u
	}
	for _, p := range link.Params {
		u.saved = append(u.saved, l.d.Alloc(p.Rows, p.Cols))
	}
	return u
}

var sides = [2]float32{1, -1}

func (u *turn) take(n int) {
	if scale := 1 / float32(n*len(u.keys)); u.perExample {
		u.perturbOutputs(n, scale)
	} else {
		u.perturbWeights(n, scale)
	}
	for _, update := range u.updates {
		u.d.Update(update)
	}
}

func (u *turn) perturbWeights(n int, scale float32) {
	losses := u.losses.Columns(0, n)
	for i, p := range u.link.Params {
		u.d.Copy(u.saved[i], p.Value)
		u.d.Fill(p.Grad, 0)
	}
	for _, keys := range u.keys {
		for side, sign := range sides {
			for i, p := range u.link.Params {
				u.d.Perturb(compute.Perturb{Dst: p.Value, Src: u.saved[i], Sign: sign, Key: keys[i]})
			}
			each := losses.Slice(side, side+1)
			u.feed.losses(each, u.net.From(u.number, u.link.X))
			u.d.DotRows(u.sums.Slice(side, side+1), each, compute.Matrix{})
		}
		for i, p := range u.link.Params {
			u.d.Estimate(compute.Estimate{
				Grad: p.Grad, Plus: u.sums.Top(1), Minus: u.sums.Slice(1, 2), Scale: scale, Key: keys[i],
			})
		}
	}
	for i, p := range u.link.Params {
		u.d.Copy(p.Value, u.saved[i])
	}
}

func (u *turn) perturbOutputs(n int, scale float32) {
	losses, y, dy := u.losses.Columns(0, n), u.saved[0].Top(n), u.saved[1].Top(n)
	u.d.Fill(dy, 0)
	for _, keys := range u.keys {
		for side, sign := range sides {
			u.d.Perturb(compute.Perturb{Dst: y, Src: u.link.Y, Sign: sign, Key: keys[0]})
			u.feed.losses(losses.Slice(side, side+1), u.net.From(u.number+1, y))
		}
		u.d.Estimate(compute.Estimate{
			Grad: dy, Plus: losses.Top(1), Minus: losses.Slice(1, 2), Scale: scale, Key: keys[0],
		})
	}
	u.link.Backward(dy)
}
