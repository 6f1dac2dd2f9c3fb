package safetensors

import (
	"math"
	"slices"
)

// Exactly returns a tensor of the values, which it may keep. It is of float32 if that loses nothing.
func Exactly(rows, cols int, values []float64) Tensor {
	rounds := func(x float64) bool { return float64(float32(x)) != x && !math.IsNaN(x) }
	if slices.ContainsFunc(values, rounds) {
		return Tensor{Rows: rows, Cols: cols, Doubles: values}
	}
	floats := make([]float32, len(values))
	for i, x := range values {
		floats[i] = float32(x)
	}
	return Tensor{Rows: rows, Cols: cols, Floats: floats}
}

// Float64s returns a copy of t's Floats or Doubles.
func (t Tensor) Float64s() []float64 {
	if t.Doubles != nil {
		return slices.Clone(t.Doubles)
	}
	values := make([]float64, len(t.Floats))
	for i, x := range t.Floats {
		values[i] = float64(x)
	}
	return values
}
