package kernels

// This file initialises each map, and gives it its formula in float64 for the rows that need it.

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// beyondReach returns the test of a far row, for a kernel whose frequencies have the given size.
func beyondReach(frequency float64) func(row []float64) bool {
	return func(row []float64) bool { return kernel.BeyondReach(frequency, row) }
}

// largest returns the largest magnitude in a matrix that has no gaps.
func largest(m *mat.Dense) float64 { return floats.Norm(m.RawMatrix().Data, math.Inf(1)) }

// checkFrequencies refuses a kernel whose frequencies would not fit a float32.
func checkFrequencies(k kernel.Kernel) error {
	if k.Unit() > 1e30 {
		return fmt.Errorf("γ is %.3g, which is too large for Fourier features; give the rows larger units, "+
			"or use Nystrom", k.Gamma)
	}
	return nil
}

// tensor returns a copy of a tensor that the map is known to have.
func (m *Map) tensor(name string) *mat.Dense {
	t, err := m.findTensor(name)
	if err != nil {
		panic(err)
	}
	return t
}

func (f RFF) initialise(m *Map, d compute.Device, scope random.Scope, x rows) error {
	_, err := m.level.Init(d, scope, x)
	if err != nil {
		return err
	}
	if !nn.Absent(f.Frequencies) {
		m.given["frequencies"] = mat.DenseCopyOf(f.Frequencies)
	}
	size := m.kernel.Unit()
	if size == 0 { // the frequencies are the user's
		size = largest(m.tensor("frequencies"))
	}
	frequencies := sync.OnceValue(func() *cpu.Panels {
		return m.d.Panels(mat.DenseCopyOf(m.tensor("frequencies").T()))
	})
	variance := m.kernel.Variance()
	m.far = beyondReach(size)
	m.precise = func(x *mat.Dense) *mat.Dense {
		if f.Pairs {
			return cosinesAndSines(frequencies().Sums(cpu.InnerProduct, x, nil), variance)
		}
		phases := m.tensor("phases").RawRowView(0)
		return frequencies().Sums(cpu.InnerProduct, x, func(_ int, row []float64) { cosines(row, phases, variance) })
	}
	return checkFrequencies(m.kernel)
}

// cosines turns a row of x·Ω into √(2·variance/D)·cos(x·Ω + b).
func cosines(row, phases []float64, variance float64) {
	gain := math.Sqrt(2 * variance / float64(len(row)))
	for j := range row {
		row[j] = gain * math.Cos(row[j]+phases[j])
	}
}

// cosinesAndSines returns √(2·variance/D)·[cos(x·Ω), sin(x·Ω)], given x·Ω.
func cosinesAndSines(angles *mat.Dense, variance float64) *mat.Dense {
	n, half := angles.Dims()
	z, gain := mat.NewDense(n, 2*half, nil), math.Sqrt(variance/float64(half))
	cores.Each(n, half, func(i int) {
		row := z.RawRowView(i)
		for j, angle := range angles.RawRowView(i) {
			sin, cos := math.Sincos(angle)
			row[j], row[half+j] = gain*cos, gain*sin
		}
	})
	return z
}

func (Fastfood) initialise(m *Map, d compute.Device, scope random.Scope, x rows) error {
	_, err := m.level.Init(d, scope, x)
	m.far, m.precise = beyondReach(m.kernel.Unit()), m.fastfood
	return cmp.Or(err, checkFrequencies(m.kernel))
}

// fastfood applies each stack S·H·G·Π·H·B.
func (m *Map) fastfood(x *mat.Dense) *mat.Dense {
	s, g, b, order := m.tensor("S"), m.tensor("G"), m.tensor("B"), m.tensor("permutation")
	phases := m.tensor("phases").RawRowView(0)
	stacks, size := s.Dims()
	s.Scale(m.kernel.Unit()/math.Sqrt(float64(size)), s)
	z := mat.NewDense(x.RawMatrix().Rows, len(phases), nil)
	cores.Each(z.RawMatrix().Rows, len(phases), func(i int) {
		first, second := make([]float64, size), make([]float64, size)
		for stack := range stacks {
			clear(first[copy(first, x.RawRowView(i)):])
			floats.Mul(first, b.RawRowView(stack))
			hadamard(first)
			for j, from := range order.RawRowView(stack) {
				second[j] = first[int(from)]
			}
			floats.Mul(second, g.RawRowView(stack))
			hadamard(second)
			floats.Mul(second, s.RawRowView(stack))
			copy(z.RawRowView(i)[stack*size:], second)
		}
		cosines(z.RawRowView(i), phases, 1)
	})
	return z
}

// hadamard multiplies x, whose length is a power of two, by the Hadamard matrix of ±1.
func hadamard(x []float64) {
	for step := 1; step < len(x); step *= 2 {
		for first := 0; first < len(x); first += 2 * step {
			for i := first; i < first+step; i++ {
				x[i], x[i+step] = x[i]+x[i+step], x[i]-x[i+step]
			}
		}
	}
}

func (f Nystrom) initialise(m *Map, d compute.Device, scope random.Scope, x rows) error {
	landmarks, err := f.landmarks(m, d, scope, x)
	if err != nil {
		return err
	}
	gram := gramWith(m.d, m.kernel, landmarks)
	k := gram(landmarks)
	if largest(k) > math.MaxFloat32 {
		return linalg.ErrNotFinite
	}
	if err := nn.Factor(d, m.level.Layer, k); err != nil {
		return err
	}
	m.given[nn.LandmarksName] = landmarks
	m.level.Anchors = linalg.ToDevice(m.d, landmarks)
	weights := sync.OnceValue(func() *cpu.Panels { return m.d.Panels(mat.DenseCopyOf(m.tensor("weights").T())) })
	m.far = farFor(m.kernel, landmarks, k)
	m.precise = func(x *mat.Dense) *mat.Dense { return weights().Sums(cpu.InnerProduct, gram(x), nil) }
	return nil
}

// landmarks returns the given ones, or chooses them.
func (f Nystrom) landmarks(m *Map, d compute.Device, scope random.Scope, x rows) (*mat.Dense, error) {
	if f.Labels != nil && len(f.Labels) != x.n {
		return nil, fmt.Errorf("there are %d Labels for %d rows", len(f.Labels), x.n)
	}
	if !nn.Absent(f.Given) {
		return mat.DenseCopyOf(f.Given), nn.CheckLandmarks(f.Given, x.cols)
	}
	x.labels = f.Labels
	indices, err := nn.Sample(d, m.level.Layer, scope, x)
	if err != nil {
		return nil, err
	}
	return x.pick(indices), nil
}

// farFor returns the test of a row whose kernel values need float64, given the landmarks and their Gram matrix.
func farFor(k kernel.Kernel, landmarks, gram *mat.Dense) func(row []float64) bool {
	// a float32 has little room for its square
	extreme := func(x float64) bool { return x != 0 && (x < 1e-15 || x > 1e15) }
	if extreme(k.Gamma) || extreme(largest(landmarks)) || extreme(largest(gram)) {
		return func([]float64) bool { return true }
	}
	return k.Far
}
