package hybridnet

import (
	"cmp"
	"context"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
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
	return t, cmp.Or(nn.CheckPositive("Rate", t.Rate), nn.CheckFraction("Momentum", t.Momentum))
}

func (t SGD) gains(int) (rate, size float64) { return t.Rate, 0 }

func (t SGD) begin(_ context.Context, l *lesson) (func(int), error) {
	return l.descend(compute.Update{Rule: compute.Momentum, Beta1: float32(t.Momentum)}, 1)
}
