package hybridnet

import (
	"cmp"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// RMSprop divides each gradient by the root of its running mean square:
//
//	v ← ρv + (1−ρ)g²,   w ← w − ηg/(√v + ε).
//
// The fuzz is outside the root, as in PyTorch. The thesis has it inside, where
// its ε does about what √ε does here.
type RMSprop struct {
	Rate    float64 // η; default 0.001
	Rho     float64 // ρ; default 0.9
	Epsilon float64 // ε; default 1e-7
}

func (t RMSprop) resolve() (Trainer, error) {
	t = RMSprop{cmp.Or(t.Rate, 1e-3), cmp.Or(t.Rho, 0.9), cmp.Or(t.Epsilon, 1e-7)}
	return t, cmp.Or(nn.CheckPositive("Rate", t.Rate), nn.CheckFraction("Rho", t.Rho),
		nn.CheckPositive("Epsilon", t.Epsilon))
}

func (t RMSprop) solver(r Run) train.Solver {
	rule := compute.Update{Rule: compute.RMSprop, Beta2: float32(t.Rho), Epsilon: float32(t.Epsilon)}
	return r.descent(train.Gradient{Name: "RMSprop", Rate: t.Rate, Rule: rule})
}
