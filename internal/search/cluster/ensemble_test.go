package cluster

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/hybridnet"
)

func TestAnEnsembleFollowsItsMembers(t *testing.T) {
	r := hybridnet.Ensemble(tiny(0.1), tiny(0.2).Continue(1), tiny(0.3))
	want, err := hybridnet.Fit(t.Context(), r)
	check(t, err)
	for _, commands := range [][]string{
		{"--workers 4"},
		{"--shard 1/2", "--shard 2/2"},
		{"--depth 1 --shard 1/2", "--depth 1 --shard 2/2", "--depth 2", "--depth 3"},
	} {
		project(t)
		w := write(t, Order{Runs: []hybridnet.Run{r, tiny(0.4)}})
		if !slices.Equal(w.Depths, []Depth{{4, 4, 4}, {1, 1, 1}, {1, 1, 1}}) {
			t.Errorf("the depths are %v", w.Depths)
		}
		reported := 0
		for _, command := range commands {
			results, err := train(t, "a.plan", strings.Fields(command)...)
			check(t, err)
			reported += len(results)
			if stored, _ := os.ReadDir("store/models"); len(stored) != reported {
				t.Fatalf("after %q the store has %d models, and the shards have reported %d", command, len(stored), reported)
			}
		}
		m, err := hybridnet.Fitter{Store: "store"}.Look(r)
		if err != nil || m.Test.Loss != want.Test.Loss || reported != 6 {
			t.Errorf("after %q the notebook gets %v, of %d stages", commands, err, reported)
		}
	}
}
