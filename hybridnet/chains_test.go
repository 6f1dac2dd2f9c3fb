package hybridnet_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
)

var chainCount = flag.Int("chains", 40, "how many random chains of stages to try")

// chains draws runs of up to four stages, of any layers in any order, each with any trainer.
var chains = rapid.Custom(func(t *rapid.T) hn.Run {
	some := []hn.Layer{
		hn.Dense{Units: 17}, hn.Dense{Units: 1}, hn.Dense{Units: 3, Activation: hn.Tanh}, hn.Dropout{Rate: 0.2},
		hn.RFF{Features: 70}, hn.Nystrom{Landmarks: 1},
	}
	var all []hn.Layer
	for _, name := range slices.Sorted(maps.Keys(layers)) {
		// Given frequencies fit one width, and so does the nested sum.
		if rff, _ := layers[name].layer.(hn.RFF); rff.Frequencies == nil && name != "Parallel, nested" {
			all = append(all, layers[name].layer)
		}
	}
	single := rapid.OneOf(rapid.SampledFrom(some), rapid.SampledFrom(all), rapid.SampledFrom(all))
	parallel := rapid.Map(rapid.SliceOfN(single, 1, 3),
		func(branches []hn.Layer) hn.Layer { return hn.Parallel{Branches: branches} })
	nets, trainer := rapid.SliceOfN(rapid.OneOf(single, single, parallel), 0,
		3), rapid.SampledFrom(slices.Sorted(maps.Keys(trainers)))

	r := tiny(append(hn.Net{}, nets.Draw(t, "net")...)...)
	r.Trainer, r.Epochs = trainers[trainer.Draw(t, "trainer")], 2
	if rapid.IntRange(0, 9).Draw(t, "size") == 5 { // batches of more rows than inference takes at a time
		r.Data, r.Batch = datasets.Split{Source: blobs(700, 4, 2), Test: 0.02, Validation: 0.02}, 529
	}
	for range rapid.IntRange(0, 3).Draw(t, "later stages") {
		hidden := 0
		for _, stage := range r.Stages() {
			hidden += len(stage.Net)
		}
		r = rapid.SampledFrom([]hn.Run{
			r.Then(nets.Draw(t, "net")...), r.Retrain(), r.Continue(2),
			r.Retrain(rapid.IntRange(0, hidden).Draw(t, "layer"), hn.Output),
		}).Draw(t, "stage")
		r.Trainer = trainers[trainer.Draw(t, "trainer")]
	}
	return r
})

func TestAnyChainSavesTheNetThatItScored(t *testing.T) {
	for seed := range *chainCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r, f, device := chains.Example(seed), hn.Fitter{Store: t.TempDir()}, newSpy(t)
			defer func() {
				for i := 0; t.Failed() && i < len(r.Stages()); i++ {
					stage := r.Stages()[i]
					t.Logf("%T on %#v", stage.Trainer, stage.Net)
				}
			}()
			m := reloaded(t, fit(t, r))
			wantNear(t, "the validation loss", lossOn(t, m, rowsOf(t, r.Data).Validation), m.Validation.Loss, 1e-5)
			_, _ = interrupt(t, f, r, device, 1+seed%device.steps) // any other error comes again below
			wantSame(t, must(f.Fit(t.Context(), r))(t), m)
		})
	}
}
