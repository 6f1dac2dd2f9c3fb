package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute/cpu"
)

// Host computes a kernel with given weights in float64. It takes distances from differences: ‖x‖² + ‖y‖² − 2x·y
// would lose the small ones, and is hardly quicker. Its matrices may be views. Unless the kernel
// calls a user's code, several goroutines may use it at once, and it gives the same bits every time.
type Host interface {
	// Against returns a function that gives a new matrix of k(xᵢ, yⱼ) for any x.
	Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense
	// Diagonal sets dst to k(xᵢ, xᵢ).
	Diagonal(dst []float64, x *mat.Dense)
	// Backward adds the gradient of Σ gᵢⱼ·k(xᵢ, yⱼ) to sum. It is finite where two rows are equal.
	Backward(sum Gradient, g, x, y *mat.Dense)
}

// Gradient is where [Host.Backward] adds its results.
type Gradient struct {
	Weights []float64
	X, Y    *mat.Dense // either may be nil, and they may be one matrix
}

// OnHost returns the means to compute an adapted kernel in float64, for rows of so many inputs.
// The weights are the values of [Kernel.Weights] one after another, and nil stands for their starts.
func (k Kernel) OnHost(d *cpu.Device, inputs int, weights []float64) Host {
	if weights == nil {
		weights = Starts(k.Weights(inputs))
	}
	s := hostSetting{cpu: d, inputs: inputs, gamma: k.gamma(), weights: weights}
	if k.Learn == Fixed {
		return k.Family.onHost(s)
	}
	return k.scaledOnHost(s)
}

func zerosLike(m *mat.Dense) *mat.Dense {
	return mat.NewDense(m.RawMatrix().Rows, m.RawMatrix().Cols, nil)
}

// sumHost serves the kernels that are a function of one sum over the coordinates.
type sumHost struct {
	cpu          *cpu.Device
	sum          cpu.Sum
	value, slope func(sum float64) float64
}

func (h sumHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	panels := h.cpu.Panels(y)
	return func(x *mat.Dense) *mat.Dense {
		return panels.Sums(h.sum, x, func(_ int, row []float64) {
			for j, sum := range row {
				row[j] = h.value(sum)
			}
		})
	}
}

func (h sumHost) Diagonal(dst []float64, x *mat.Dense) {
	for i := range dst {
		dst[i] = h.value(sumWithItself(h.sum, x.RawRowView(i)))
	}
}

func (h sumHost) Backward(sum Gradient, g, x, y *mat.Dense) {
	slopes := h.cpu.Panels(y).Sums(h.sum, x, func(i int, row []float64) {
		for j, weight := range g.RawRowView(i) {
			row[j] = weight * h.slope(row[j])
		}
	})
	addSumGradient(sum, h.sum, slopes, x, y)
}

// sumWithItself returns a sum for two rows that are both x.
func sumWithItself(sum cpu.Sum, x []float64) float64 {
	switch sum {
	case cpu.InnerProduct:
		return floats.Dot(x, x)
	case cpu.HarmonicMeans:
		return floats.Sum(x)
	default: // a distance
		return 0
	}
}

// addSumGradient adds the gradient of Σ gᵢⱼ·sum(xᵢ, yⱼ) by the rows.
func addSumGradient(total Gradient, sum cpu.Sum, g, x, y *mat.Dense) {
	add := termSlopes[sum]
	for i := range g.RawMatrix().Rows {
		for j, weight := range g.RawRowView(i) {
			if total.X != nil {
				add(total.X.RawRowView(i), weight, x.RawRowView(i), y.RawRowView(j))
			}
			if total.Y != nil {
				add(total.Y.RawRowView(j), weight, y.RawRowView(j), x.RawRowView(i))
			}
		}
	}
}

// termSlopes add a multiple of a sum's gradient by x to dx.
var termSlopes = [...]func(dx []float64, scale float64, x, y []float64){
	cpu.InnerProduct: func(dx []float64, scale float64, _, y []float64) { floats.AddScaled(dx, scale, y) },
	cpu.SquaredDistance: func(dx []float64, scale float64, x, y []float64) {
		for c := range dx {
			dx[c] += 2 * scale * (x[c] - y[c])
		}
	},
	cpu.ManhattanDistance: func(dx []float64, scale float64, x, y []float64) {
		for c := range dx {
			if x[c] != y[c] {
				dx[c] += scale * math.Copysign(1, x[c]-y[c])
			}
		}
	},
	cpu.ChiDistance: func(dx []float64, scale float64, x, y []float64) {
		for c := range dx {
			if x[c]+y[c] > 0 {
				share := (x[c] - y[c]) / (x[c] + y[c])
				dx[c] += scale * share * (2 - share)
			}
		}
	},
	cpu.HarmonicMeans: func(dx []float64, scale float64, x, y []float64) {
		for c := range dx {
			if x[c]+y[c] > 0 {
				share := y[c] / (x[c] + y[c])
				dx[c] += 2 * scale * share * share
			}
		}
	},
}

// pairHost serves a kernel that takes one pair of rows at a time. It works on copies of the rows.
type pairHost struct {
	eval func(x, y []float64) float64
	grad func(dx, x, y []float64) // sets dx, which starts at zero
}

func (h pairHost) Against(y *mat.Dense) func(x *mat.Dense) *mat.Dense {
	return func(x *mat.Dense) *mat.Dense {
		x, y := mat.DenseCopyOf(x), mat.DenseCopyOf(y)
		k := mat.NewDense(x.RawMatrix().Rows, y.RawMatrix().Rows, nil)
		k.Apply(func(i, j int, _ float64) float64 { return h.eval(x.RawRowView(i), y.RawRowView(j)) }, k)
		return k
	}
}

func (h pairHost) Diagonal(dst []float64, x *mat.Dense) {
	x = mat.DenseCopyOf(x)
	for i := range dst {
		dst[i] = h.eval(x.RawRowView(i), x.RawRowView(i))
	}
}

func (h pairHost) Backward(sum Gradient, g, x, y *mat.Dense) {
	x, y = mat.DenseCopyOf(x), mat.DenseCopyOf(y)
	if sum.X != nil {
		h.addSide(sum.X, g, x, y)
	}
	if sum.Y != nil {
		h.addSide(sum.Y, g.T(), y, x)
	}
}

// addSide adds the gradient by the first argument to dx.
func (h pairHost) addSide(dx *mat.Dense, g mat.Matrix, x, y *mat.Dense) {
	slope := make([]float64, dx.RawMatrix().Cols)
	for i := range x.RawMatrix().Rows {
		for j := range y.RawMatrix().Rows {
			clear(slope)
			h.grad(slope, x.RawRowView(i), y.RawRowView(j))
			floats.AddScaled(dx.RawRowView(i), g.At(i, j), slope)
		}
	}
}

// Reach is how many bandwidths from the origin a row may lie for float32 to place it to a millionth of one.
const Reach = 32

// BeyondReach reports whether a row is too far from the origin for float32, given the size of a kernel's frequencies.
func BeyondReach(frequency float64, row []float64) bool {
	return frequency*math.Sqrt(floats.Dot(row, row)) > Reach
}
