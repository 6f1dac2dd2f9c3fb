package hybridnet

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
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

func (t SPSA) solver(r Run) train.Solver { return r.descent(train.SPSA(t)) }
