package hybridnet_test

import (
	"errors"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	hn "github.com/hybridnet-go/lab/hybridnet"
)

// These are what a user might write.
func init() {
	if err := errors.Join(hn.Register("cauchy/v1", cauchy{}), hn.Register("gate/v1", gate{}),
		hn.Register("stairs/v1", stairs{})); err != nil {
		log.Fatal(err)
	}
}

// cauchy is 1/(1 + ‖x−y‖²/Width), the mean of Gaussian kernels whose γ·Width is exponential.
type cauchy struct{ Width float64 }

func (k cauchy) Eval(x, y []float64) float64 {
	d := floats.Distance(x, y, 2)
	return 1 / (1 + d*d/k.Width)
}

func (k cauchy) Grad(dx, x, y []float64) {
	value := k.Eval(x, y)
	floats.Scale(-2*value*value/k.Width, floats.SubTo(dx, x, y))
}

func (k cauchy) Frequency(w []float64, rng *rand.Rand) {
	deviation := math.Sqrt(2 * rng.ExpFloat64() / k.Width)
	for i := range w {
		w[i] = deviation * rng.NormFloat64()
	}
}

// gate is the layer yᵢ = tanh((1 + Slope)·wᵢxᵢ).
type gate struct{ Slope float64 }

func (gate) Size(inputs int) (outputs, weights int) { return inputs, inputs }

func (gate) Init(w []float64, rng *rand.Rand) {
	for i := range w {
		w[i] = 0.5 + rng.Float64()
	}
}

func (g gate) Forward(y, x, w []float64) {
	for i := range y {
		y[i] = math.Tanh((1 + g.Slope) * w[i] * x[i])
	}
}

func (g gate) Backward(dx, dw, dy, x, w []float64) {
	for i := range dy {
		y := math.Tanh((1 + g.Slope) * w[i] * x[i])
		slope := dy[i] * (1 - y*y) * (1 + g.Slope)
		dx[i], dw[i] = slope*w[i], slope*x[i]
	}
}

// stairs rounds its inputs to quarters. It has no weights and no derivative.
type stairs struct{}

func (stairs) Size(inputs int) (outputs, weights int) { return inputs, 0 }

func (stairs) Forward(y, x, _ []float64) {
	for i := range y {
		y[i] = math.Round(4*x[i]) / 4
	}
}

// normals returns the same matrix for the same shape. A float32 holds its values exactly.
func normals(rows, cols int) *mat.Dense {
	m, rng := mat.NewDense(rows, cols, nil), rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	m.Apply(func(int, int, float64) float64 { return float64(float32(rng.NormFloat64())) }, m)
	return m
}
