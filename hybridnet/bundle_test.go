package hybridnet_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/datasets"
	hn "github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/internal/model/bundle"
)

// sent returns r's bundle as another process gets it: nothing is shared but bytes.
func sent(t *testing.T, r hn.Run) *bundle.Bundle {
	t.Helper()
	var b, arrived bundle.Bundle
	must(b.Add(r))(t)
	check(t, json.Unmarshal(must(json.Marshal(b))(t), &arrived))
	arrived.Parts = b.Parts
	return &arrived
}

func TestBundledRunsTrainWhatTheStoreIsAskedFor(t *testing.T) {
	holed := blobs(50, 4, 2)
	holed.X.(*mat.Dense).Set(3, 1, math.NaN())
	holed.Name, holed.Columns, holed.Classes = "mine", []string{"a", "b", "c", "d"}, []string{"x", "y", "z", "unused"}
	given := tiny(hn.Nystrom{Given: normals(3, 4)}, hn.RFF{Frequencies: normals(3, 3)})
	all := map[string]hn.Run{
		"rows": {
			Data: datasets.Split{Source: holed, Folds: 3, Fold: 2, Seed: math.MaxUint64}, Net: hn.Net{}, Epochs: 1,
			Seed: math.MaxUint64,
		},
		"regression":   {Data: curves(40), Net: hn.Net{}, Epochs: 1},
		"given":        given.Continue(1),
		"model":        fit(t, given).Then(hn.Dense{Units: 2}).Retrain(),
		"loaded model": reloaded(t, fit(t, runs["Then"])).Continue(1),
		"own code":     tiny(hn.RFF{Kernel: cauchy{2}, Features: 4}),
	}
	maps.Copy(all, runs)
	for name, r := range all {
		t.Run(name, func(t *testing.T) {
			b, f := sent(t, r), hn.Fitter{Store: t.TempDir()}
			arrived := must(b.Runs())(t)
			there := must(f.Fit(t.Context(), arrived[len(arrived)-1]))(t)
			if here := must(f.Look(r))(t); here.Key != there.Key {
				t.Errorf("key %s, want %s", there.Key, here.Key)
			}
			last := b.Stages[len(b.Stages)-1]
			if last.Depth == 1 && last.ID != there.Key || last.Depth != len(b.Stages) || last.Own != (name == "own code") {
				t.Errorf("the last of %d stages is %+v, and the key %s", len(b.Stages), last, there.Key)
			}
		})
	}
}

func TestBundleHoldsAStageOnce(t *testing.T) {
	var b bundle.Bundle
	var at []int
	spelt := with(hybrid(), func(r *hn.Run) { r.Name, r.Watch = "spelt out", hn.Accuracy })
	for _, r := range []hn.Run{hybrid().Continue(1), spelt.Continue(2), spelt, hybrid().Reseed(9).Continue(1)} {
		at = append(at, must(b.Add(r))(t))
	}
	if [4]int(at) != [4]int{1, 2, 0, 4} {
		t.Errorf("the runs are stages %v", at)
	}
}

func TestBundleRefusesWhatWouldBeAnotherRun(t *testing.T) {
	r := tiny(hn.Dense{Units: 3}).Continue(1)
	for words, edit := range map[string]func(*bundle.Bundle){
		"results version": func(b *bundle.Bundle) { b.Results++ },
		"another key":     func(b *bundle.Bundle) { b.Stages[1].Retrain = []int{0} },
		"missing":         func(b *bundle.Bundle) { b.Parts = nil },
		"no field Unit": func(b *bundle.Bundle) {
			b.Stages[0].Settings = bytes.Replace(b.Stages[0].Settings, []byte("Units"), []byte("Unit"), 1)
		},
		"digest": func(b *bundle.Bundle) {
			for _, other := range sent(t, hn.Run{Data: blobs(50, 4, 3)}).Parts {
				b.Parts["rows."+b.Stages[0].Data.Digest] = other
			}
		},
	} {
		b := sent(t, r)
		edit(b)
		_, err := b.Runs()
		wantError(t, err, words)
	}

	type stranger struct{ copies } // which no other test can register
	unregistered := tiny(hn.Custom{Function: stranger{}})
	for _, r := range []hn.Run{unregistered, fit(t, unregistered).Continue(1)} {
		if _, err := new(bundle.Bundle).Add(r); !errors.Is(err, bundle.ErrOwnCode) {
			t.Errorf("unregistered code gave %v", err)
		}
	}
}
