package score

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestFitLinkFindsTheLinkThatMadeTheCounts(t *testing.T) {
	const rows, classes = 200, 3
	want, rng := Link{math.Log(0.5), math.Log(4), math.Log(0.1)}, rand.New(rand.NewPCG(1, 2))
	var means, counts []float64
	for range rows {
		row := []float64{1.2*rng.Float64() - 0.1, 1.2*rng.Float64() - 0.1, 0.1 * rng.NormFloat64()}
		logits := slices.Clone(row)
		want.Apply(logits)
		for _, logit := range logits {
			counts = append(counts, 1e4*math.Exp(logit-floats.LogSumExp(logits)))
		}
		means = append(means, row...)
	}
	if got := FitLink(means, counts, classes); !floats.EqualApprox(got[:], want[:], 0.02) {
		t.Errorf("the link is %.3f, not %.3f", got, want)
	}
}
