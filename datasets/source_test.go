package datasets

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/internal/input/data"
)

func TestEquivalentSources(t *testing.T) {
	type embedding struct{ Split }
	for _, c := range []struct {
		label   string
		sources []Source // the canonical one first
	}{
		{"Spambase", []Source{
			Spambase, Split{Source: Spambase}, &Split{Source: Spambase}, embedding{Split{Source: Spambase}},
			Split{Source: Spambase, Test: 0.1, Validation: 0.2},
			Split{Source: Split{Source: Spambase, Test: 0.5}, Test: 0.1},
		}},
		{"MNIST", []Source{MNIST, Split{Source: MNIST, Validation: 0.2}, Split{Source: MNIST, Test: math.Copysign(0, -1)}}},
		{"MNIST (test 10%)", []Source{Split{Source: MNIST, Test: 0.1}}},
		{"Titanic (split 3, test 7%, validation 12.5%)", []Source{
			Split{Source: Titanic, Test: 0.07, Validation: 0.125, Seed: 3},
			Split{Source: &Split{Source: Titanic, Test: 0.07, Validation: 0.5, Seed: 1}, Validation: 0.125, Seed: 3},
			Split{Source: Split{Source: Titanic, Test: 0.07, Validation: 0.125, Seed: 3}},
		}},
	} {
		var first string
		for i, s := range c.sources {
			spec, err := data.SpecOf(s)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := json.Marshal(spec)
			if i == 0 {
				first = string(text)
			}
			back, err := data.SourceOf(spec)
			if string(text) != first || back != c.sources[0] || err != nil || s.String() != c.label {
				t.Errorf("%#v is labelled %q, has the spec %s and comes back as %#v, %v", s, s, text, back, err)
			}
		}
	}
}

func TestBadSources(t *testing.T) {
	loop := &Split{}
	loop.Source = loop
	for _, c := range []struct {
		source Source
		want   string
	}{
		{nil, "no source"},
		{(*Split)(nil), "no source"},
		{Split{}, "Split.Source is nil"},
		{Split{Source: (*Split)(nil)}, "Split.Source is nil"},
		{loop, "its own Source"},
		{Split{Source: MNIST, Test: -0.1}, "Split.Test is -0.1; give a fraction"},
		{Split{Source: MNIST, Test: 20}, "Split.Test is 20; give a fraction"},
		{Split{Source: MNIST, Test: math.NaN()}, "Split.Test is NaN"},
		{Split{Source: Split{Source: MNIST, Validation: math.NaN()}}, "Split.Validation is NaN"},
		{Split{Source: MNIST, Validation: 1}, "Split.Validation is 1; give a fraction"},
		{Split{Source: MNIST, Validation: math.Inf(1)}, "Split.Validation is +Inf"},
		{Split{Source: Titanic, Test: 1e-4}, "none of Titanic's 2201 rows to test on"},
		{Split{Source: Titanic, Test: 0.9999}, "0 of Titanic's 2201 rows for training"},
		{Split{Source: Titanic, Validation: 1e-4}, "to validate on"},
		{Split{Source: Titanic, Validation: 0.9999}, "to train on"},
	} {
		if _, err := Load(data.Offline(t.Context()), c.source); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		_ = Split{Source: c.source}.String() // must return
	}
}

func TestForeignSpecs(t *testing.T) {
	for want, spec := range map[string]data.Spec{
		`no data set named "Iris"`: {Name: "Iris"},
		"not this library's":       {Name: "Titanic", Digest: "00", Test: 0.1, Validation: 0.2},
		"Split.Test is 1e+300":     {Name: "Titanic", Digest: titanic.digest, Test: 1e300, Validation: 0.2},
	} {
		_, inverse := data.SourceOf(spec)
		_, opened := data.Open(t.Context(), spec, nil)
		for _, err := range []error{inverse, opened} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
