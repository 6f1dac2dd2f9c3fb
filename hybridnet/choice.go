package hybridnet

import (
	"cmp"
	"fmt"
	"strings"
)

// A choice is what a run that names no trainer takes from its data.
type choice struct {
	Rate        float64 `json:"rate,omitempty"` // these two are Adam's
	HiddenScale float64 `json:"hidden_scale,omitempty"`
	Alpha       float64 `json:"alpha,omitempty"` // Ridge's, if that takes Adam's place

	Epochs int     `json:"epochs,omitempty"` // 0 if the run names them
	Scale  float64 `json:"scale,omitempty"`  // of the kernels whose bandwidth is left open
	Trials int     `json:"trials"`           // how many it took
}

// apply returns a resolved run with the choice spelled out. A nil choice changes nothing.
func (c *choice) apply(r Run) Run {
	if c == nil {
		return r
	}
	r = r.clone()
	r.Epochs = cmp.Or(c.Epochs, r.Epochs)
	// a rate from a file is checked if the run is fitted
	r.Trainer, _ = Adam{Rate: c.Rate, Beta2: 0.99, HiddenScale: c.HiddenScale}.resolve()
	if c.Alpha != 0 {
		r.Trainer, r.Schedule = Ridge{Alpha: c.Alpha}, Constant{}
	}
	r.Net = r.Net.withScale(cmp.Or(c.Scale, 1))
	return r
}

func (c *choice) hasLength() bool { return c != nil && c.Epochs > 0 }

// describe says what was chosen for a run, if anything.
func (c *choice) describe() string {
	if c == nil {
		return ""
	}
	parts := []string{fmt.Sprintf("Adam at rate %g", c.Rate)}
	if c.Alpha != 0 {
		parts[0] = fmt.Sprintf("Ridge with α %g", c.Alpha)
	} else if c.Epochs > 0 {
		parts = append(parts, fmt.Sprintf("%d epochs", c.Epochs))
	}
	if c.Scale != 0 {
		parts = append(parts, fmt.Sprintf("kernel Scale %g", c.Scale))
	}
	if c.Trials == 0 {
		return strings.Join(parts, ", ") + " (by the sizes of the net and the data)"
	}
	return fmt.Sprintf("%s (by %d short trials on the validation rows)", strings.Join(parts, ", "), c.Trials)
}
