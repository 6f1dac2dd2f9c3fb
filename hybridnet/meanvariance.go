package hybridnet

import "github.com/hybridnet-go/lab/internal/train"

// MeanVariance is the head that predicts a normal distribution for each row and target, so that the error
// bars follow noise that varies (Nix and Weigend, 1994). Its loss is −log N(y | μ, σ²), for the standardised targets.
//
// [Model.Predict] gives μ and [Model.Deviation] σ. Far from the training rows, σ is as much a guess as μ is.
//
// If its 95% intervals clearly miss too many validation rows, every σ is multiplied by what makes them hold.
type MeanVariance struct{}

func (h MeanVariance) resolve(bool) (Head, error) { return h, nil }

func (MeanVariance) build(t task) train.Head { return train.Normal{Scales: t.scales} }

func (MeanVariance) traits() headTraits {
	return headTraits{valuesOnly: true, outputs: "means and deviations", covers: true}
}
