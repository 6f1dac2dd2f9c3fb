package nn

import "github.com/hybridnet-go/lab/internal/compute"

// NewIdentity returns the layer y = x.
func NewIdentity(in compute.Image) Layer { return unchanged{sameShape: sameShape{in}} }

// unchanged is the layer that does nothing.
type unchanged struct {
	sameShape
	noTensors
}

func (l unchanged) Traits() Traits { return Traits{Shape: l.in, Sign: SignOfInputs} }

func (unchanged) Op(compute.Device, Mode) Op { return identity{} }
