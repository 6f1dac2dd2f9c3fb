package train

import (
	"fmt"
	"strings"
)

// Open describes a run that names no trainer, and so leaves its rate, length and bandwidths to the data.
type Open struct {
	// With returns the recipe that has a choice spelled out.
	With func(Choice) Recipe
	// Narrow is With for a short trial, whose new layers have fewer outputs.
	Narrow func(Choice) Recipe
	// Pace times the stage's rate moves the narrow net as fast.
	Pace float64

	FewestEpochs  int  // if the run names none
	Bandwidth     bool // some kernel says nothing of its γ
	LeastSquares  bool // the run is a plain linear regression
	LearnsHidden  bool // some hidden layer's weights are trained
	FixedFeatures bool // at most a Nyström layer's W is, which mixes the features linearly as the output layer does
}

// A Choice is what an Open run takes from its data.
type Choice struct {
	Rate        float64 `json:"rate,omitempty"` // these two are Adam's
	HiddenScale float64 `json:"hidden_scale,omitempty"`
	Alpha       float64 `json:"alpha,omitempty"` // Ridge's, if that takes Adam's place

	Epochs int     `json:"epochs,omitempty"` // 0 if the run names them
	Scale  float64 `json:"scale,omitempty"`  // of the kernels whose bandwidth is left open
	Trials int     `json:"trials"`           // how many it took
	Lent   bool    `json:"lent,omitempty"`   // they held out training rows, for want of validation rows
}

// HasLength reports whether the epochs were chosen. The choice may be nil.
func (c *Choice) HasLength() bool { return c != nil && c.Epochs > 0 }

// Describe says what was chosen, if the choice is not nil.
func (c *Choice) Describe() string {
	if c == nil {
		return ""
	}
	var parts []string
	if c.Alpha != 0 {
		parts = append(parts, fmt.Sprintf("Ridge with α %g", c.Alpha))
	} else if c.Rate != 0 {
		parts = append(parts, fmt.Sprintf("Adam at rate %g", c.Rate))
	}
	if c.Alpha == 0 && c.Epochs > 0 {
		parts = append(parts, fmt.Sprintf("%d epochs", c.Epochs))
	}
	if c.Scale != 0 {
		parts = append(parts, fmt.Sprintf("kernel Scale %g", c.Scale))
	}
	if c.Trials == 0 && c.Scale != 0 {
		return strings.Join(parts, ", ") + " (the Scale by the evidence)"
	}
	if c.Trials == 0 {
		return strings.Join(parts, ", ") + " (by the sizes of the net and the data)"
	}
	rows := "the validation rows"
	if c.Lent {
		rows = "rows held out of training"
	}
	return fmt.Sprintf("%s (by %d short trials on %s)", strings.Join(parts, ", "), c.Trials, rows)
}
