package hybridnet

import (
	"cmp"
	"fmt"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// Adam is the method of Kingma and Ba (2015). At step t,
//
//	m ← β₁m + (1−β₁)g,   v ← β₂v + (1−β₂)g²,
//	w ← w − η·(m/(1−β₁ᵗ)) / (√(v/(1−β₂ᵗ)) + ε).
type Adam struct {
	Rate    float64 // η; default 0.001
	Beta1   float64 // default 0.9; for no momentum, give a tiny one
	Beta2   float64 // default 0.999
	Epsilon float64 // ε; default 1e-8

	// HiddenScale, if not 0, multiplies the rate of every layer but the output layer.
	HiddenScale float64

	// WeightDecay is λ in AdamW (Loshchilov and Hutter, 2019): each step also multiplies by 1 − η·λ the weights
	// that [Run.L2] would penalise. Unlike that penalty, it does not pass through m and v.
	WeightDecay float64
}

func (t Adam) resolve() (Trainer, error) {
	t.Rate, t.Epsilon = cmp.Or(t.Rate, 1e-3), cmp.Or(t.Epsilon, 1e-8)
	t.Beta1, t.Beta2 = cmp.Or(t.Beta1, 0.9), cmp.Or(t.Beta2, 0.999)
	return t, cmp.Or(
		nn.CheckPositive("Rate", t.Rate), nn.CheckFraction("Beta1", t.Beta1), nn.CheckFraction("Beta2", t.Beta2),
		nn.CheckPositive("Epsilon", t.Epsilon), nn.CheckPositive("HiddenScale", t.HiddenScale),
		nn.CheckPositive("WeightDecay", t.WeightDecay), t.checkDecay())
}

func (t Adam) checkDecay() error {
	if t.Rate*t.WeightDecay*max(1, t.HiddenScale) < 1 {
		return nil
	}
	return fmt.Errorf("WeightDecay is %g, which at the Rate %g would erase the weights at each step; 0.01 to 0.1 is usual",
		t.WeightDecay, t.Rate)
}

func (t Adam) solver(r Run) train.Solver {
	rule := compute.Update{
		Rule: compute.Adam, Beta1: float32(t.Beta1), Beta2: float32(t.Beta2), Epsilon: float32(t.Epsilon),
	}
	return r.descent(train.Gradient{
		Name: "Adam", Rate: t.Rate, Rule: rule, HiddenScale: t.HiddenScale, WeightDecay: t.WeightDecay,
	})
}
