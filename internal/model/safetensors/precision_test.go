package safetensors

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestValuesComeBackExactly(t *testing.T) {
	short, long := []float64{0.5, math.NaN(), 255}, []float64{0.5, math.NaN(), 1700000000001}
	h, got, err := decode(encode(t, nil, map[string]Tensor{"a": Exactly(1, 3, short), "b": Exactly(3, 1, long)}))
	if err != nil {
		t.Fatal(err)
	}
	if !floats.Same(got["a"].Float64s(), short) || !floats.Same(got["b"].Float64s(), long) {
		t.Errorf("got %v", got)
	}
	// After a's twelve bytes, b would be out of line.
	if a, b := h.entries["a"], h.entries["b"]; a.Type != "F32" || b.Type != "F64" || b.Offsets != [2]int64{0, 24} {
		t.Errorf("the entries are %v and %v", a, b)
	}
}
