package score

import (
	"math"
	"testing"
)

func TestRegress(t *testing.T) {
	// The errors are 1 and 3 in the first target, and 0 and −20 in the second.
	loss, rmse := Regress([]float64{2, 5, 3, -20}, []float64{1, 5, 0, 0}, []float64{1, 10})
	if loss != (1+9+0+4)/4.0 || rmse != math.Sqrt((1+9+0+400)/4.0) {
		t.Errorf("the loss is %v and the RMSE %v", loss, rmse)
	}
}

// With scores of 1 and 0, the best factor is the log odds of being right, after the doubt.
func TestSharpness(t *testing.T) {
	for right, labels := range map[float64][]int32{0.75: {0, 0, 0, 1}, 1: {0, 0, 0, 0}} {
		p := right*5/6 + 0.5/6
		if got, want := Sharpness([]float32{1, 0, 1, 0, 1, 0, 1, 0}, labels,
			[]float64{1, 1}), math.Log(p/(1-p)); !(math.Abs(got-want) <= 1e-6) {
			t.Errorf("with %v right, got %v, want %v", right, got, want)
		}
	}
}
