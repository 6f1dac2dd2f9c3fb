package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// Family is a sort of kernel.
type Family int

// The families. Package kernels gives their formulas.
const (
	Gaussian Family = iota
	Matern
	Manhattan
	Polynomial
	ArcCosine
	ChiExponential
	ChiTanh
	ChiAdditive
	Own // a user's Go code
)

// Learning is how many of a kernel's γ are learned.
type Learning int

// The ways.
const (
	Fixed Learning = iota
	Shared
	PerInput
)

// Kernel is a kernels.Kernel, checked and taken apart.
type Kernel struct {
	Family Family
	Name   string
	Gamma  float64 // 0 if the family has none, or until Adapt has given it
	Scale  float64 // what Adapt multiplies the data's γ by; 0 if there is no need to adapt
	Open   bool    // the user gave neither a γ nor a multiple of the data's
	Learn  Learning
	Degree int // of a polynomial or arc-cosine kernel; 2ν for Matérn's
	Offset float64

	// Of a user's kernel. All but Eval may be nil.
	Eval      func(x, y []float64) float64
	Grad      func(dx, x, y []float64)
	Frequency func(w []float64, rng *rand.Rand)

	// With returns the kernels.Kernel that has these values and is otherwise the same.
	With func(gamma, scale float64) any
}

// Describe checks a kernels.Kernel and takes it apart. Package kernels sets it as
// it is initialised, and so need not export the means. Nil is the default kernel.
var Describe func(kernel any) (Kernel, error)

// Public returns the kernels.Kernel that k is, in canonical form.
func (k Kernel) Public() any { return k.With(k.Gamma, k.Scale) }

// power is p such that multiplying the inputs by s does what multiplying γ by sᵖ does.
func (k Kernel) power() float64 {
	if k.Family == Gaussian || k.Family == Polynomial {
		return 2
	}
	return 1
}

// NonNegative reports whether k's inputs must not be negative.
func (k Kernel) NonNegative() bool {
	return k.Family == ChiExponential || k.Family == ChiTanh || k.Family == ChiAdditive
}

// indefinite reports whether k's Gram matrices are known to have negative eigenvalues.
func (k Kernel) indefinite() bool {
	return k.Family == ChiTanh || k.Family == Polynomial && k.Offset < 0
}

// ProbeRows is how many rows a kernel's bandwidth is measured on.
const ProbeRows = 256

// Adapt returns k with its γ, taking it from some of its inputs if need be.
func (k Kernel) Adapt(rows []float32, width int) Kernel {
	return adapt(k, rows, width, 1e30) // a device's γ is a float32
}

// AdaptPrecisely is Adapt for a kernel that is to be computed in float64.
func (k Kernel) AdaptPrecisely(rows []float64, width int) Kernel { return adapt(k, rows, width, 1e300) }

func adapt[T float32 | float64](k Kernel, rows []T, width int, most float64) Kernel {
	if k.Scale == 0 {
		return k
	}
	k.Gamma, k.Scale = k.Scale, 0
	typical := median(k, rows, width)
	if typical > 0 {
		k.Gamma = min(max(k.Gamma/typical, 1/most), most)
	}
	return k
}

// PerMap returns k as Adapt must have it, given whole images, to find the γ for one of their channels.
func (k Kernel) PerMap(channels int) Kernel {
	if k.Family == Matern {
		k.Scale *= math.Sqrt(float64(channels))
	} else {
		k.Scale *= float64(channels) // the other distances are sums over the channels
	}
	return k
}

// median returns the median, over pairs of rows, of what γ multiplies, leaving out zeros.
// For a polynomial it is that of the squared lengths.
func median[T float32 | float64](k Kernel, rows []T, width int) float64 {
	n, zeros := len(rows)/width, make([]T, width)
	all, row := make([]float64, n*(n/2+1)), func(i int) []T { return rows[i%n*width:][:width] }
	cores.Each(n, n/2*width, func(i int) {
		if k.Family == Polynomial {
			all[i] = distance(k.Family, row(i), zeros)
			return
		}
		// Round a circle, each row takes the next half, and one of two opposite rows takes the other.
		for step := 1; 2*step < n || 2*step == n && i < step; step++ {
			all[i*(n/2+1)+step] = distance(k.Family, row(i), row(i+step))
		}
	})
	all = slices.DeleteFunc(all, func(d float64) bool { return !(d > 0) })
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

// distance returns what a family's γ multiplies, by differences in float64.
func distance[T float32 | float64](family Family, x, y []T) (sum float64) {
	y = y[:len(x)]
	switch family {
	case Manhattan:
		for i, v := range x {
			sum += math.Abs(float64(v) - float64(y[i]))
		}
	case ChiExponential, ChiTanh:
		for i, v := range x {
			if a, b := float64(max(v, 0)), float64(max(y[i], 0)); a+b > 0 {
				sum += (a - b) * (a - b) / (a + b)
			}
		}
	default:
		var odd float64 // a second sum, so that neither waits for itself
		for ; len(x) > 1; x, y = x[2:], y[2:] {
			e, d := float64(x[1])-float64(y[1]), float64(x[0])-float64(y[0])
			sum, odd = sum+d*d, odd+e*e
		}
		sum += odd
		if len(x) == 1 {
			d := float64(x[0]) - float64(y[0])
			sum += d * d
		}
		if family == Matern {
			return math.Sqrt(sum)
		}
	}
	return sum
}

// kernelled is a layer that is one kernel's feature map.
type kernelled interface{ kernel() Kernel }

// Spread returns γ times the median distance between some of l's inputs, with γ
// as it has been learned. It is 0 unless l has exactly one bandwidth.
func Spread(d compute.Device, l Layer, x compute.Matrix) (float64, error) {
	switch l := l.(type) {
	case *learnedLandmarks:
		return Spread(d, l.inner, x)
	case *bandwidth:
		return Spread(d, l.inner, l.apply(d, x))
	case kernelled:
		k := l.kernel()
		if k.Gamma == 0 {
			return 0, nil
		}
		rows, err := compute.Download(d, x)
		return k.Gamma * median(k, rows, x.Cols), err
	}
	return 0, nil
}

// NeedsNonNegative reports whether l's inputs must not be negative.
func NeedsNonNegative(l Layer) bool {
	return anyPart(l, func(l *nystrom) bool { return l.Kernel.NonNegative() })
}

// NonNegative reports whether l's outputs are never negative, given a way to tell whether its inputs are.
func NonNegative(l Layer, inputs func() bool) bool {
	positive := func(f compute.Map) bool { return f == compute.ReLU || f == compute.Sigmoid }
	switch l := l.(type) {
	case *dense:
		return positive(l.fn)
	case *convolution:
		return positive(l.fn)
	case *batchNorm:
		return positive(l.fn)
	case *activation:
		return positive(l.fn) || inputs()
	case *dropout, *pool, *unit:
		return inputs()
	case *custom:
		return true // its author knows
	case *parallel:
		return !l.summed() && !slices.ContainsFunc(l.branches, func(b Layer) bool { return !NonNegative(b, inputs) })
	}
	return false
}
