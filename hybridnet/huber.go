package hybridnet

import (
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train"
)

// Huber is the head of a regression that outliers among its targets pull far less (Huber, 1964).
// An error e costs e² up to δ, and δ·(2|e| − δ) beyond that. The targets are centred on their median, and
// their scale is their interquartile range over 1.349, which for normal ones is their deviation.
type Huber struct {
	Delta float64 // δ, in the targets' own units; default a quarter of each target's scale
}

func (h Huber) resolve(bool) (Head, error) { return h, nn.CheckPositive("Delta", h.Delta) }

func (h Huber) build(t task) train.Head { return train.NewHuber(h.Delta, t.scales) }

func (Huber) traits() headTraits { return headTraits{valuesOnly: true, robust: true} }
