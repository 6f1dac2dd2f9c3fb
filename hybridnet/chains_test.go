package hybridnet_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

// chains draws runs of up to four stages, of any layers in any order.
var chains = rapid.Custom(func(t *rapid.T) hn.Run {
	nets := rapid.SliceOfN(rapid.SampledFrom([]hn.Layer{
		hn.Dense{Units: 17}, hn.Dense{Units: 1}, hn.Dense{Units: 3, Activation: hn.Tanh}, hn.Dropout{Rate: 0.2},
		hn.RFF{Features: 9}, hn.RFF{Features: 70}, hn.Nystrom{Landmarks: 1}, hn.Nystrom{Landmarks: 3},
	}), 0, 4)
	r := small(nets.Draw(t, "net")...)
	r.Data, r.Epochs = datasets.Split{Source: datasets.Spambase, Test: 0.8}, 1
	r.Batch = rapid.SampledFrom([]int{67, 529, 1000}).Draw(t, "batch")
	for range rapid.IntRange(0, 3).Draw(t, "later stages") {
		hidden := 0
		for _, stage := range r.Stages() {
			hidden += len(stage.Net)
		}
		r = rapid.SampledFrom([]hn.Run{
			r.Then(nets.Draw(t, "net")...), r.Retrain(), r.Continue(1),
			r.Retrain(rapid.IntRange(0, hidden).Draw(t, "layer"), hn.Output),
		}).Draw(t, "stage")
	}
	return r
})

func TestAnyChainSavesTheNetThatItScored(t *testing.T) {
	for seed := range 25 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := chains.Example(seed)
			t.Logf("%#v", r)
			m := reloaded(t, fit(t, r))
			wantNear(t, "the validation loss", lossOn(t, m, rowsOf(t, r.Data).Validation), m.History[0].Validation.Loss, 1e-5)
		})
	}
}
