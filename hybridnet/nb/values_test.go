package nb

import (
	"slices"
	"strings"
	"testing"

	"github.com/hybridnet-go/lab/hybridnet"
	"github.com/hybridnet-go/lab/hybridnet/study"
	"github.com/hybridnet-go/lab/internal/search/tpe"
)

func TestSlidersStopAtRoundNumbers(t *testing.T) {
	for _, c := range []struct {
		tpe.Dim
		begins []float64
		count  int
		middle float64
	}{
		{tpe.Dim{Low: 1e-4, High: 1e-2, Log: true}, []float64{0.0001, 0.00012, 0.00015, 0.0002, 0.00025, 0.0003}, 21, 0.001},
		{tpe.Dim{Low: 2, High: 8, Log: true}, []float64{2, 2.2, 2.4}, 31, 4},
		{tpe.Dim{Low: 0, High: 0.5}, []float64{0, 0.01, 0.02, 0.03}, 51, 0.25},
		{tpe.Dim{Low: -1, High: 1}, []float64{-1, -0.95}, 41, 0},
		{tpe.Dim{Low: 1, High: 4, Whole: true}, []float64{1, 2, 3, 4}, 4, 2},
		{tpe.Dim{Low: 16, High: 512, Whole: true}, []float64{16, 20, 30}, 52, 260},
		{tpe.Dim{Low: 3, High: 3}, []float64{3}, 1, 3},
	} {
		if all := stops(c.Dim); len(all) != c.count || !slices.Equal(all[:len(c.begins)], c.begins) ||
			all[len(all)-1] != c.High || middle(c.Dim) != c.middle {
			t.Errorf("%+v has %d stops, %v, around %v", c, len(all), all, middle(c.Dim))
		}
	}
}

type picked struct {
	layer        hybridnet.Layer
	rate         float64
	units, depth int
}

func pick(t *study.Trial) picked {
	return picked{
		study.Choice[hybridnet.Layer](t, "map", hybridnet.RFF{}, hybridnet.Nystrom{}),
		t.Log("rate", 1e-6, 1e-2), study.Choice(t, "units", 8, 2_000_000), t.Int("depth", 1, 3),
	}
}

func TestThePrintedGoGivesTheSameValues(t *testing.T) {
	if got, want := At(pick), (picked{hybridnet.RFF{}, 1e-4, 8, 2}); got != want {
		t.Errorf("the defaults are %v, want %v", got, want)
	}
	got, asked := at("At", pick, []any{"map", hybridnet.Nystrom{}, "rate", 2.5e-5, "units", 2e6})
	if want := (picked{hybridnet.Nystrom{}, 2.5e-5, 2_000_000, 2}); got != want ||
		At(pick, "map", "Nystrom", "rate", 2.5e-5, "units", 2000000, "depth", 2) != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if text := listed(asked); text != `"map", "Nystrom", "rate", 2.5e-5, "units", 2000000, "depth", 2` {
		t.Error(text)
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	for want, pairs := range map[string][]any{
		"does not start a pair":    {"rate"},
		`does not ask for "Rate"`:  {"Rate", 0.001},
		"a number from 1e-06 to":   {"rate", 1},
		"a whole number from 1 to": {"depth", 1.5},
		`it has ["RFF" "Nystrom"]`: {"map", "Dense"},
	} {
		v, err := valuesOf(pairs)
		if err == nil {
			if got, _, err := call(pick, v, false, func([]control) {}); err != nil || got != At(pick) {
				t.Errorf("left over from an earlier turn, %v gives %v, %v", pairs, got, err)
			}
			_, _, err = call(pick, v, true, func([]control) {})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	if _, _, err := call(func(t *study.Trial) float64 { return t.Log("rate", 0, 1) }, nil, false, func([]control) {}); err == nil {
		t.Error("a logarithmic scale began at 0")
	}
}
