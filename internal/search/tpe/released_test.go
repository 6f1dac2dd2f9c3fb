package tpe

import (
	"crypto/sha256"
	"fmt"
	"math"
	"testing"
)

// A finished search is replayed from the store, so the same seed and scores must give the same trials for ever.
// The digests are those of the first release, which summed every kernel for every candidate.
func TestProposalsAreThoseOfTheFirstRelease(t *testing.T) {
	rate, units := Dim{Name: "rate", Low: 1e-6, High: 1, Log: true}, Dim{Name: "units", Low: 1, High: 40, Whole: true}
	kind := Dim{Name: "kind", Choices: []string{"a", "b", "c"}}
	for want, loss := range map[string]func(ask func(Dim) float64) float64{
		"c7f4eb5bec47": func(ask func(Dim) float64) float64 { return math.Abs(ask(rate) - 0.01) },
		"df0dec44918b": func(ask func(Dim) float64) float64 { return math.Abs(ask(units)-30) + ask(kind) + ask(someDims[2]) },
		"251c7c58d952": func(ask func(Dim) float64) float64 {
			return ask(rate) + math.Abs(ask(someDims[3])-700)/5000 + math.Abs(ask(Dim{Name: "y", High: 1})-0.4)
		},
		"2c69f6df22d1": func(ask func(Dim) float64) float64 {
			switch ask(kind) {
			case 0:
				return math.Abs(ask(someDims[0]) - 1)
			case 1:
				return math.Abs(ask(someDims[1])-1) + ask(units)/100
			}
			return 0.1 + ask(rate)
		},
	} {
		h := sha256.New()
		for seed := range uint64(2) {
			for _, r := range search(seed, 300, true, loss) {
				fmt.Fprintln(h, r.point)
			}
		}
		if got := fmt.Sprintf("%.6x", h.Sum(nil)); got != want {
			t.Errorf("the trials have the digest %s, want %s", got, want)
		}
	}
}
