package score

import (
	"math"
	"testing"
)

func TestRegress(t *testing.T) {
	// The errors are 1 and 3 in the first target, and 0 and −20 in the second.
	s := Regress([]float64{2, 5, 3, -20}, []float64{1, 5, 0, 0}, []float64{1, 10})
	if s.Loss != (1+9+0+4)/4.0 || s.RMSE != math.Sqrt((1+9+0+400)/4.0) || s.MAE != (1+3+0+20)/4.0 {
		t.Errorf("the scores are %+v", s)
	}
	// The targets' sums of squares about their means are 0.5 and 12.5, and the mean squared errors 5 and 200.
	r2, likelihood := (1-10/0.5+1-400/12.5)/2, -math.Log(2*math.Pi*math.E*math.Sqrt(5*200))
	if !(math.Abs(s.R2-r2) <= 1e-12 && math.Abs(s.LogLikelihood-likelihood) <= 1e-12) {
		t.Errorf("R² is %v, not %v, or the log-likelihood %v, not %v", s.R2, r2, s.LogLikelihood, likelihood)
	}
	if s := Regress([]float64{1, 2, 3}, []float64{0.1, 0.1, 0.1}, []float64{1}); !math.IsNaN(s.R2) {
		t.Errorf("R² of a constant target is %v", s.R2)
	}
}

func TestReach(t *testing.T) {
	var errors Errors
	for i := range 19 {
		errors = append(errors, float64(i+1))
	}
	// A twentieth error is as likely to fall in each of the 20 gaps.
	for level, want := range map[float64]float64{0.95: 19, 0.9: 18, 0.5: 10, 0.51: 11} {
		if got := errors.Reach(level); got != want {
			t.Errorf("at the level %v, got %v, want %v", level, got, want)
		}
	}
	// Tables give 2.776 for the 97.5% point of t with 4 degrees of freedom.
	if got := (Errors{1, 1, 1, 1}).Reach(0.95); !(math.Abs(got-2.776) <= 1e-3) {
		t.Errorf("with four errors, got %v", got)
	}
}

// With scores of 1 and 0, the best factor is the log odds of being right, after the doubt.
func TestSharpness(t *testing.T) {
	for right, labels := range map[float64][]int32{0.75: {0, 0, 0, 1}, 1: {0, 0, 0, 0}} {
		p := right*5/6 + 0.5/6
		if got, want := Sharpness([]float32{1, 0, 1, 0, 1, 0, 1, 0}, labels,
			[]float64{1, 1, 1, 1}), math.Log(p/(1-p)); !(math.Abs(got-want) <= 1e-6) {
			t.Errorf("with %v right, got %v, want %v", right, got, want)
		}
	}
}
