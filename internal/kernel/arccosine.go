package kernel

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// ArcCosine is Cho and Saul's (2009) kernel, ‖x‖ⁿ‖y‖ⁿ·Jₙ(θ)/π, with θ the angle between x and y and
//
//	J₀ = π − θ,   J₁ = sin θ + (π − θ)·cos θ,   J₂ = 3·sin θ·cos θ + (π − θ)(1 + 2cos²θ).
type ArcCosine struct{ Degree int }

// Eval returns k(x, y), or NaN for another degree.
func (k ArcCosine) Eval(x, y []float64) float64 { return k.value(angle(x, y)) }

// angle returns ‖x‖‖y‖ and θ. A row of zeros is at a right angle to every row.
func angle(x, y []float64) (lengths, theta float64) {
	mustMatch(x, y)
	xLength, yLength := floats.Norm(x, 2), floats.Norm(y, 2)
	if xLength == 0 || yLength == 0 {
		return 0, math.Pi / 2
	}
	// The arc cosine of x·y would lose half the digits of a small angle.
	// The diagonals of the unit vectors' rhombus lose none.
	var across, along float64
	for i := range x {
		u, v := x[i]/xLength, y[i]/yLength
		across += (u - v) * (u - v)
		along += (u + v) * (u + v)
	}
	return xLength * yLength, 2 * math.Atan2(math.Sqrt(across), math.Sqrt(along))
}

func mustMatch(x, y []float64) {
	if len(x) != len(y) {
		panic("kernels: the rows' lengths differ")
	}
}

func (k ArcCosine) value(lengths, theta float64) float64 {
	sin, cos := math.Sincos(theta)
	rest := math.Pi - theta
	switch k.Degree {
	case 0:
		return rest / math.Pi
	case 1:
		return lengths * (sin + rest*cos) / math.Pi
	case 2:
		return lengths * lengths * (3*sin*cos + rest*(1+2*cos*cos)) / math.Pi
	}
	return math.NaN()
}

// grad sets dx to the gradient by x. It leaves it at zero for a row of zeros, and at the corners of degree 0.
func (k ArcCosine) grad(dx, x, y []float64) {
	lengths, theta := angle(x, y)
	sin, cos := math.Sincos(theta)
	if lengths == 0 || k.Degree == 0 && 1-math.Abs(cos) < 1e-15 {
		return
	}
	// The derivative of Jₙ by cos θ is 1/sin θ for n = 0, and otherwise n²·Jₙ₋₁.
	n, byDot := float64(k.Degree), 1/(math.Pi*lengths*sin)
	if k.Degree > 0 {
		byDot = n * n * ArcCosine{k.Degree - 1}.value(lengths, theta)
	}
	floats.AddScaled(dx, byDot, y)
	floats.AddScaled(dx, (n*k.value(lengths, theta)-byDot*lengths*cos)/floats.Dot(x, x), x)
}

func (k ArcCosine) resolve() (Family, error) {
	if k.Degree < 0 || k.Degree > 2 {
		return nil, fmt.Errorf("its Degree is %d; use 0, 1 or 2", k.Degree)
	}
	return k, nil
}

func (ArcCosine) traits() Traits { return Traits{} }

func (k ArcCosine) onHost(s hostSetting) Host {
	return arcCosineHost{pairHost{k.Eval, k.grad}, k, s.cpu}
}

func (k ArcCosine) onDevice(d compute.Device, s deviceSetting) Op {
	return newZonalOp(d, s.Sizes, compute.Zonal{Angular: true, Degree: k.Degree, Gamma: 1})
}

func (ArcCosine) spectrum(float64) (Spectrum, error) { return Spectrum{}, errNoSpectrum }

// arcCosineHost takes all but the smallest angles from inner products, which is quicker than pair by pair.
type arcCosineHost struct {
	pairHost
	kernel ArcCosine
	cpu    *cpu.Device
}

func (h arcCosineHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	panels, yLengths := h.cpu.Panels(y), make([]float64, y.RawMatrix().Rows)
	for j := range yLengths {
		yLengths[j] = floats.Norm(y.RawRowView(j), 2)
	}
	return func(x *mat.Dense) *mat.Dense {
		return panels.Sums(cpu.InnerProduct, x, func(i int, row []float64) {
			xLength := floats.Norm(x.RawRowView(i), 2)
			for j, dot := range row {
				lengths := xLength * yLengths[j]
				if math.Abs(dot) >= 0.99*lengths {
					row[j] = h.eval(x.RawRowView(i), y.RawRowView(j))
				} else {
					row[j] = h.kernel.value(lengths, math.Acos(dot/lengths))
				}
			}
		})
	}
}
