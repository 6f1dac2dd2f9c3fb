package nn

import (
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/random"
)

// fourier is Rahimi and Recht's (2007) random feature map,
//
//	z(x) = √(2/D)·cos(x·Ω + b),   Ω ~ N(0, 2γ),   b ~ U(0, 2π),
//
// for which z(x)·z(y) tends to exp(−γ‖x−y‖²) as the number of features D grows.
type fourier struct {
	affine
	gamma float64
}

// NewFourier returns random Fourier features of the Gaussian kernel.
func NewFourier(inputs, features int, gamma float64) Layer {
	return &fourier{affine{
		w:    Tensor{Name: "frequencies", Rows: inputs, Cols: features},
		b:    Tensor{Name: "phases", Rows: 1, Cols: features},
		fn:   compute.Cosine,
		gain: float32(math.Sqrt(2 / float64(features))),
	}, gamma}
}

func (l *fourier) Init(d compute.Device, scope random.Scope, _ compute.Matrix) error {
	deviation, frequencies, phases := math.Sqrt(2*l.gamma), scope.Stream("frequencies"), scope.Stream("phases")
	l.w.draw(d, func() float64 { return deviation * frequencies.Normal() })
	l.b.draw(d, func() float64 { return 2 * math.Pi * phases.Float64() })
	return nil
}
