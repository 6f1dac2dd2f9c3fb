package hybridnet_test

import (
	"encoding/json"
	"os"
	"testing"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

func readJSON(t *testing.T, path string, into any) {
	t.Helper()
	check(t, json.Unmarshal(must(os.ReadFile(path))(t), into))
}

// The golden losses are this library's own. They show not that it is right, but
// that stored models are still what training would give. If they must change,
// raise model.ResultsVersion and test with -update, which a new run also needs.
func TestGoldenResults(t *testing.T) {
	const path = "testdata/golden.json"
	losses := func(t *testing.T, r hn.Run) (all []float32) {
		m := fit(t, r)
		for _, e := range m.History {
			all = append(all, float32(e.Train.Loss), float32(e.Validation.Loss))
		}
		return append(all, float32(m.Test.Loss))
	}
	golden := map[string][]float32{}
	if *update {
		for name, r := range runs {
			golden[name] = losses(t, r)
		}
		check(t, os.WriteFile(path, append(must(json.MarshalIndent(golden, "", " "))(t), '\n'), 0o666))
	}
	readJSON(t, path, &golden)
	for _, level := range cpu.Levels() {
		for name, r := range runs {
			t.Run(level+"/"+name, func(t *testing.T) {
				t.Setenv(cpu.Setting, level)
				got, want := losses(t, r), golden[name]
				if len(got) != len(want) {
					t.Fatalf("got %v, want %v", got, want)
				}
				for i := range got {
					wantNear(t, "a loss", float64(got[i]), float64(want[i]), 2e-5)
				}
			})
		}
	}
}
