package hybridnet

import (
	"math"

	"github.com/hybridnet-go/lab/internal/nn"
)

// Schedule is how a trainer's rate changes through a stage: [Cosine], [Constant] or [Decay].
type Schedule interface {
	check() error
	// factor multiplies the rate, when so many epochs and that share of all the steps are done.
	factor(epochs int, share float64) float64
}

// Cosine lowers the rate at every step, along half a cosine wave that reaches 0
// when the epochs run out.
type Cosine struct{}

func (Cosine) check() error                        { return nil }
func (Cosine) factor(_ int, share float64) float64 { return (1 + math.Cos(math.Pi*share)) / 2 }

// Constant keeps the rate as it is.
type Constant struct{}

func (Constant) check() error                { return nil }
func (Constant) factor(int, float64) float64 { return 1 }

// Decay is the thesis's schedule: after t epochs the rate is divided by 1 + K·t.
type Decay struct{ K float64 }

func (s Decay) check() error                         { return nn.CheckPositive("K", s.K) }
func (s Decay) factor(epochs int, _ float64) float64 { return 1 / (1 + s.K*float64(epochs)) }
