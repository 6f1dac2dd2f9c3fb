package datasets_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/datasets"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/input/sources"
)

func TestEquivalentSources(t *testing.T) {
	type embedding struct{ datasets.Split }
	for _, c := range []struct {
		label   string
		sources []datasets.Source // the canonical one first
	}{
		{"Spambase", []datasets.Source{
			datasets.Spambase, datasets.Split{Source: datasets.Spambase}, &datasets.Split{Source: datasets.Spambase}, embedding{datasets.Split{Source: datasets.Spambase}},
			datasets.Split{Source: datasets.Spambase, Test: 0.1, Validation: 0.2},
			datasets.Split{Source: datasets.Split{Source: datasets.Spambase, Test: 0.5}, Test: 0.1},
		}},
		{"MNIST", []datasets.Source{datasets.MNIST, datasets.Split{Source: datasets.MNIST, Validation: 0.2}, datasets.Split{Source: datasets.MNIST, Test: math.Copysign(0, -1)}}},
		{"MNIST (test 10%)", []datasets.Source{datasets.Split{Source: datasets.MNIST, Test: 0.1}}},
		{"Titanic (split 3, test 7%, validation 12.5%)", []datasets.Source{
			datasets.Split{Source: datasets.Titanic, Test: 0.07, Validation: 0.125, Seed: 3},
			datasets.Split{Source: &datasets.Split{Source: datasets.Titanic, Test: 0.07, Validation: 0.5, Seed: 1}, Validation: 0.125, Seed: 3},
			datasets.Split{Source: datasets.Split{Source: datasets.Titanic, Test: 0.07, Validation: 0.125, Seed: 3}},
		}},
	} {
		var first string
		for i, s := range c.sources {
			spec, err := sources.SpecOf(s)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := json.Marshal(spec)
			if i == 0 {
				first = string(text)
			}
			back, err := sources.FromSpec(spec)
			if string(text) != first || back != c.sources[0] || err != nil || s.String() != c.label {
				t.Errorf("%#v is labelled %q, has the spec %s and comes back as %#v, %v", s, s, text, back, err)
			}
		}
	}
}

func TestBadSources(t *testing.T) {
	loop := &datasets.Split{}
	loop.Source = loop
	for _, c := range []struct {
		source datasets.Source
		want   string
	}{
		{nil, "no source"},
		{(*datasets.Split)(nil), "no source"},
		{datasets.Split{}, "Split.Source is nil"},
		{datasets.Split{Source: (*datasets.Split)(nil)}, "Split.Source is nil"},
		{loop, "its own Source"},
		{datasets.Split{Source: datasets.MNIST, Test: -0.1}, "Split.Test is -0.1; give a fraction"},
		{datasets.Split{Source: datasets.MNIST, Test: 20}, "Split.Test is 20; give a fraction"},
		{datasets.Split{Source: datasets.MNIST, Test: math.NaN()}, "Split.Test is NaN"},
		{datasets.Split{Source: datasets.Split{Source: datasets.MNIST, Validation: math.NaN()}}, "Split.Validation is NaN"},
		{datasets.Split{Source: datasets.MNIST, Validation: 1}, "Split.Validation is 1; give a fraction"},
		{datasets.Split{Source: datasets.MNIST, Validation: math.Inf(1)}, "Split.Validation is +Inf"},
		{datasets.Split{Source: datasets.Titanic, Test: 1e-4}, "none of Titanic's 2201 rows to test on"},
		{datasets.Split{Source: datasets.Titanic, Test: 0.9999}, "0 of Titanic's 2201 rows for training"},
		{datasets.Split{Source: datasets.Titanic, Validation: 1e-4}, "to validate on"},
		{datasets.Split{Source: datasets.Titanic, Validation: 0.9999}, "to train on"},
	} {
		if _, err := datasets.Load(data.Offline(t.Context()), c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		_ = datasets.Split{Source: c.source}.String() // must return
	}
}
