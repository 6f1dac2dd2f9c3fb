package score

import (
	"math"
	"testing"
)

// Two rows leave a doubt of ¼, so each label's class should get ⅞ and the other ⅛.
func TestCrossEntropy(t *testing.T) {
	odds := float32(math.Log(3)) // the probabilities are ¾ and ¼
	right, wrong := -7.0/8*math.Log(0.75)-math.Log(0.25)/8, -7.0/8*math.Log(0.25)-math.Log(0.75)/8
	got, want := CrossEntropy([]float32{odds, 0, odds, 0}, []int32{0, 1}, []float64{0.5, 1.5}), (0.5*right+1.5*wrong)/2
	if !(math.Abs(got-want) <= 1e-7) {
		t.Errorf("got %v, want %v", got, want)
	}
}
