package nn

import (
	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/random"
)

// dropout zeroes values at random while it learns.
type dropout struct {
	sameShape
	noTensors
	rate float32
	key  random.Key
}

// NewDropout returns a layer that, while learning, zeroes each value with the
// given probability and scales the others by 1/(1−rate). It spares landmarks.
func NewDropout(in compute.Image, rate float64, scope random.Scope) Layer {
	return &dropout{sameShape{in}, noTensors{}, float32(rate), scope.Key("mask")}
}

func (l *dropout) Traits() Traits { return Traits{Shape: l.in, Sign: SignOfInputs, Random: true} }

func (l *dropout) Op(d compute.Device, m Mode) Op {
	if !m.Learn || l.rate == 0 {
		return identity{}
	}
	return &dropoutOp{l, d, m, d.Alloc(m.Rows, l.Outputs()), d.Alloc(m.Rows, l.Outputs())}
}

type dropoutOp struct {
	*dropout
	d compute.Device
	Mode
	mask, y compute.Matrix
}

func (o *dropoutOp) Forward(x compute.Matrix) compute.Matrix {
	mask, y := o.mask.Top(x.Rows), o.y.Top(x.Rows)
	examples := x.Rows - o.LandmarkRows
	o.d.Mask(mask.Top(examples), o.rate, o.key)
	o.d.Fill(mask.Slice(examples, x.Rows), 1)
	o.d.Multiply(y, x, mask)
	return y
}

func (o *dropoutOp) Backward(dy compute.Matrix) compute.Matrix {
	o.d.Multiply(dy, dy, o.mask.Top(dy.Rows))
	return dy
}

// identity is the Op of a layer that has nothing to do.
type identity struct{}

func (identity) Forward(x compute.Matrix) compute.Matrix   { return x }
func (identity) Backward(dy compute.Matrix) compute.Matrix { return dy }
