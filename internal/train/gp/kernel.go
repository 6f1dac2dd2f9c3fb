package gp

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
)

// usualShapes are what the evidence chooses among. Each is a good start for the next.
var usualShapes = []compute.Shape{compute.Gaussian, compute.Matern52, compute.Matern32, compute.Matern12}

// firstNoise is the λ that a search starts from, as a share of the mean of k(x, x).
const firstNoise = 0.05

// Check refuses a kernel that cannot be a covariance.
func Check(k kernel.Kernel) error {
	if k.Learn != kernel.Fixed && k.Learn != kernel.Shared && k.Learn != kernel.PerInput {
		return fmt.Errorf("%s has Learn %q, but a Gaussian process learns one length, or one for each input; "+
			"use kernels.Shared, or leave Learn out", k.Name, k.Learn)
	}
	if k.Traits().Indefinite {
		return fmt.Errorf("with these settings %s is not positive definite, so it is no covariance; "+
			"use another kernel", k.Name)
	}
	return nil
}

// IsLinear reports whether a process with the kernel k is solved among its weights.
func IsLinear(k kernel.Kernel) bool {
	_, ok := k.Family.(kernel.Linear)
	return ok
}

// shapesOf returns the radial kernels that k is or may be, and none for another kernel.
func shapesOf(k kernel.Kernel) []compute.Shape {
	switch f := k.Family.(type) {
	case nil:
		return usualShapes
	case kernel.RBF:
		return []compute.Shape{compute.Gaussian}
	case kernel.Matern:
		return []compute.Shape{compute.Matern12 + compute.Shape(f.Nu)}
	case kernel.Laplacian:
		if f.Euclidean {
			return []compute.Shape{compute.Matern12}
		}
	}
	return nil
}

var errNotFinite = errors.New("the Gaussian process's inputs are too large, or not all finite")

// checkInputs refuses inputs that k cannot take.
func checkInputs(k kernel.Kernel, x cpu.Dense) error {
	if !finite(x.Data) {
		return errNotFinite
	}
	if k.Traits().NeedsNonNegative && floats.Min(x.Data) < 0 {
		return fmt.Errorf("%s needs inputs that are not negative, and one is %g", k.Name, floats.Min(x.Data))
	}
	return nil
}

// Adapts reports whether k must have been adapted to its inputs before a process is given it.
func Adapts(k kernel.Kernel) bool { return shapesOf(k) == nil && !IsLinear(k) }

// candidates returns the kernels to choose among, at their starts.
func candidates(k kernel.Kernel, x cpu.Dense) []*candidate {
	shapes := shapesOf(k)
	if shapes == nil {
		c := newGeneral(k, x.Cols)
		w := kernel.Starts(c.kernel.Weights(x.Cols))
		prior := floats.Sum(c.diagonal(x, w)) / float64(x.Rows)
		start := append([]float64{math.Log(firstNoise * max(prior, leastAmplitude))}, w...)
		return []*candidate{{c, descent{x: start, units: append([]float64{1}, c.units()...)}}}
	}
	lengths, weights := spreadLengths(x, k.Learn == kernel.Shared), 1+x.Cols
	if k.Learn == kernel.Shared || x.Cols == 1 {
		weights = 1
	}
	switch {
	case k.Gamma != 0 && shapes[0] == compute.Gaussian:
		lengths = slices.Repeat([]float64{1 / math.Sqrt(2*k.Gamma)}, x.Cols)
	case k.Gamma != 0:
		lengths = slices.Repeat([]float64{1 / k.Gamma}, x.Cols)
	case k.Scale != 0:
		floats.Scale(math.Pow(k.Scale, -1/k.Power()), lengths)
	}
	var all []*candidate
	for _, shape := range shapes {
		start := append([]float64{math.Log(firstNoise)}, make([]float64, weights)...)
		all = append(all, &candidate{radial{shape, lengths}, descent{x: start}})
	}
	return all
}

// general is the covariance of any kernel, as package kernel computes it.
type general struct {
	kernel kernel.Kernel
	inputs int
}

func newGeneral(k kernel.Kernel, inputs int) general { return general{k.LearningAll(), inputs} }

// units are small for the weights that have a slow pace, such as a period, which shifts the phase of distant rows.
func (g general) units() (units []float64) {
	for _, w := range g.kernel.Weights(g.inputs) {
		unit := 1.0
		if w.Pace > 0 && w.Pace < 1 {
			unit = float64(w.Pace) / kernel.LogPace
		}
		units = append(units, slices.Repeat([]float64{unit}, len(w.Start))...)
	}
	return units
}

func (g general) host(w []float64) kernel.Host { return g.kernel.OnHost(cpu.New(1), g.inputs, w) }

// floor is added to every value, so that a factorisation meets no denormal numbers.
const floor = 1e-40

// fill sets k to the values between x and y.
func fill(h kernel.Host, k, x, y cpu.Dense) {
	k.Copy(cpu.DenseOf(h.Against(y.Mat())(x.Mat())))
	for i := range k.Rows {
		floats.AddConst(floor, k.Row(i))
	}
}

func (g general) gram(d cpu.Double, k, x, y cpu.Dense, w []float64) {
	h := g.host(w)
	inPieces(d, x.Rows, stripRows, func(_ cpu.Double, lo, hi int) { fill(h, k.Slice(lo, hi), x.Slice(lo, hi), y) })
}

func (g general) diagonal(x cpu.Dense, w []float64) []float64 {
	values := make([]float64, x.Rows)
	g.host(w).Diagonal(values, x.Mat())
	return values
}

func (g general) square(d cpu.Double, k, _, x cpu.Dense, w []float64) {
	h, n := g.host(w), x.Rows
	inPieces(d, n, stripRows, func(_ cpu.Double, lo, hi int) {
		fill(h, k.Block(lo, hi, lo, n), x.Slice(lo, hi), x.Slice(lo, n))
	})
}

// backward counts each pair above the diagonal twice. Each strip has its own sums, which are added in order.
func (g general) backward(d cpu.Double, dw []float64, dx, grad, _, x cpu.Dense, w []float64) {
	if len(w) == 0 && dx.Rows == 0 {
		return
	}
	h, n := g.host(w), x.Rows
	byWeights := cpu.NewDense((n+stripRows-1)/stripRows, len(w))
	if dx.Rows > 0 {
		d = d.Serial() // the strips share rows of dx
	}
	inPieces(d, n, stripRows, func(_ cpu.Double, lo, hi int) {
		for i := lo; i < hi; i++ {
			clear(grad.Row(i)[lo:i])
			floats.Scale(2, grad.Row(i)[i+1:])
		}
		sum := kernel.Gradient{Weights: byWeights.Row(lo / stripRows)}
		if dx.Rows > 0 {
			sum.X, sum.Y = dx.Slice(lo, hi).Mat(), dx.Slice(lo, n).Mat()
		}
		h.Backward(sum, grad.Block(lo, hi, lo, n).Mat(), x.Slice(lo, hi).Mat(), x.Slice(lo, n).Mat())
	})
	for i := range byWeights.Rows {
		floats.Add(dw, byWeights.Row(i))
	}
}

// penalty is wide, and only keeps the logarithms that the rows say nothing about from drifting away.
func (g general) penalty(dw, w []float64) (sum float64) {
	at := 0
	for _, weight := range g.kernel.Weights(g.inputs) {
		for _, start := range weight.Start {
			if weight.Log {
				sum += normalPenalty(&dw[at], w[at]-start, 2*commonDeviation)
			}
			at++
		}
	}
	return sum
}

// WithOneLength returns k with one length for all its inputs, if it is radial and does not say otherwise.
func WithOneLength(k kernel.Kernel) kernel.Kernel {
	if shapesOf(k) != nil && k.Learn == kernel.Fixed {
		k.Learn = kernel.Shared
	}
	return k
}

// threadsFor returns d, with one thread if k is a user's code.
func threadsFor(d cpu.Double, k kernel.Kernel) cpu.Double {
	if k.Traits().UserCode {
		return d.Serial()
	}
	return d
}
