package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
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

func (t SGD) solver(r Run) train.Solver {
	rule := compute.Update{Rule: compute.Momentum, Beta1: float32(t.Momentum)}
	return r.descent(train.Gradient{Name: "SGD", Rate: t.Rate, Rule: rule})
}
