package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
)

// SGD is stochastic gradient descent with momentum μ:
//
//	m ← μm + g,   w ← w − ηm.
type SGD struct {
	Rate     float64 // η; default 0.1
	Momentum float64 // μ; 0 is none
}

func (t SGD) resolve() (Trainer, error) {
	t.Rate = cmp.Or(t.Rate, 0.1)
	return t, cmp.Or(checkPositive("Rate", t.Rate), checkFraction("Momentum", t.Momentum))
}

func (t SGD) rate() float64 { return t.Rate }

func (t SGD) begin(l *lesson) func(int) {
	return l.descend(compute.Update{Rule: compute.Momentum, Beta1: float32(t.Momentum)})
}
