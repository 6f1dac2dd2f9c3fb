package released

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/store"
	"github.com/hybridnet-go/lab/internal/search/cluster"
)

// eachFormatWithHeads is eachFormat from format 2 on, which has processes, kernel machines, ensembles and formulas.
func eachFormatWithHeads(t *testing.T, test func(t *testing.T, want map[string]uncertainAnswers)) {
	eachFormat(t, func(t *testing.T, _ map[string]answers) {
		if filepath.Base(t.Name()) == "format1" {
			return
		}
		text, err := os.ReadFile("heads.json")
		check(t, err)
		var want map[string]uncertainAnswers
		check(t, json.Unmarshal(text, &want))
		test(t, want)
	})
}

func TestEveryHeadPredictsAsItDid(t *testing.T) {
	eachFormatWithHeads(t, func(t *testing.T, want map[string]uncertainAnswers) {
		mustAnswer := func(name, path string) {
			m, err := hn.Load(path)
			check(t, err)
			got := uncertainAnswersOf(t, m)
			got.mustBe(t, want[name].answers)
			if !floats.EqualApprox(got.Deviations, want[name].Deviations, 1e-4) {
				t.Errorf("%s has the deviations %v, want %v", name, got.Deviations, want[name].Deviations)
			}
			check(t, m.Save("again.safetensors"))
		}
		mustAnswer("ensemble", "ensemble.safetensors")
		for name := range secondRuns() {
			mustAnswer(name, filepath.Join("heads", store.Models, want[name].Key+".safetensors"))
			mustAnswer(name, "again.safetensors")
		}
	})
}

func TestPlanOfEveryHeadTrains(t *testing.T) {
	eachFormatWithHeads(t, func(t *testing.T, _ map[string]uncertainAnswers) {
		check(t, new(cluster.Train).Run(t.Context(), "heads.plan", io.Discard, io.Discard))
		for name, r := range secondRuns() {
			if _, err := (hn.Fitter{Store: "empty"}).Look(r); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}
