package data

import (
	"math"
	"slices"
	"testing"
)

func TestAFilesMissingValuesAreFlagged(t *testing.T) {
	nan := float32(math.NaN())
	s := &Set{
		Schema:    Schema{Columns: []Column{{Name: "x"}, {Name: "c", Levels: []string{"a", "only tested", "b"}}, {Name: "z"}}},
		Values:    []float32{1, 0, 0, 3, 2, 2, nan, nan, 1, 100, 1, nan},
		Train:     []int32{0, 1, 2},
		Scaling:   Unscaled,
		Decisions: []Decision{},
	}
	p := NewPreprocessor(s)
	for row, want := range [][]float32{{1, 0, 1, 0, 0, 0}, {3, 0, 0, 1, 0, 2}, {2, 1, 0.5, 0.5, 1, 1}, {100, 0, 0.5, 0.5, 1, 1}} {
		got := make([]float32, p.Width())
		if err := p.Apply(got, widen(s.Values[3*row:][:3])); err != nil || !slices.Equal(got, want) {
			t.Errorf("row %d becomes %v, %v; want %v", row, got, err, want)
		}
	}
}

func TestQuantileScaling(t *testing.T) {
	s := &Set{
		Schema: Schema{Columns: []Column{{Name: "x"}}}, Values: []float32{1e9, 2, 0, 2, 4, -7}, Train: []int32{0, 1, 2, 3, 4},
		Scaling: Quantile,
	}
	p := NewPreprocessor(s)
	// The training ranks are 0, 3/8, 3/8, 3/4 and 1: their mean is 1/2, and their variance 19/160.
	for x, rank := range map[float32]float64{-7: 0, 0: 0, 1: 0.125, 2: 0.375, 3: 0.625, 4: 0.75, 1e9: 1, 1e30: 1} {
		got := []float32{0}
		if err := p.Apply(got, widen([]float32{x})); err != nil ||
			!(math.Abs(float64(got[0])-(rank-0.5)/math.Sqrt(19.0/160)) <= 1e-6) {
			t.Errorf("%v becomes %v, %v", x, got, err)
		}
	}
}
