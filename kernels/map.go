package kernels

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
)

// Map is a fitted feature map z, for which z(x)·z(y) approximates k(x, y). It is
// the very code of the layer of the same name. Its methods are safe for concurrent use.
type Map struct {
	// Kernel is k, with its γ. It is nil for given frequencies.
	Kernel Kernel

	kernel nn.Kernel
	level  nn.Level
	inputs int

	mu  sync.Mutex
	d   compute.Device
	net *nn.Inference
}

// fit gives k its γ, and then builds and initialises spec, whose kernel k is.
func fit(x mat.Matrix, labels []int, k *nn.Kernel, spec interface{ Build(inputs int) nn.Layer }, seed uint64) (*Map, error) {
	rows, err := checked("x", x, 0, *k)
	if err != nil {
		return nil, err
	}
	if err := checkLabels(labels, rows.n); err != nil {
		return nil, err
	}
	rows.labels, *k = labels, rows.adapted()
	k.Learn = nn.Fixed
	m := &Map{kernel: *k, inputs: rows.cols, level: nn.Level{Layer: spec.Build(rows.cols)}}
	if k.With != nil {
		m.Kernel = k.Public().(Kernel)
	}
	if m.d, err = cpu.Open(0); err != nil {
		return nil, err
	}
	if err := fits(m.d, nn.Bytes(m.level.Layer, m.inputs, nn.Chunk, false), "the map"); err != nil {
		return nil, err
	}
	nn.Place(m.d, m.level.Layer)
	arena := &compute.Arena{Device: m.d}
	defer arena.Close()
	landmarks, err := m.level.Init(arena, random.Scope{Seed: seed, Name: "map"}, rows)
	if err != nil {
		return nil, err
	}
	if landmarks != nil {
		m.level.Anchors = compute.Upload(m.d, len(landmarks)/m.inputs, m.inputs, landmarks)
	}
	m.net = nn.Stack{m.level}.Inference(m.d, m.inputs, 0)
	return m, nil
}

var errNotFitted = errors.New("the Map is not one that a Fit method returned")

// Transform returns the features of x's rows.
func (m *Map) Transform(x mat.Matrix) (_ *mat.Dense, err error) {
	defer wrap(&err)
	if m == nil || m.net == nil {
		return nil, errNotFitted
	}
	rows, err := shaped("x", x, m.inputs, m.kernel)
	if err != nil {
		return nil, err
	}
	width := m.net.Outputs()
	if err := fits(m.d, 8*float64(rows.n)*float64(width), "the result"); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	z := make([]float64, rows.n*width)
	put := func(y []float32, lo, _ int) error { nn.Convert(z[lo*width:], y); return nil }
	if err := m.net.Each(context.Background(), rows.n, rows.read, put); err != nil {
		return nil, err
	}
	return mat.NewDense(rows.n, width, z), nil
}

// RelativeError returns ‖K − Z·Zᵀ‖/‖K‖ in the Frobenius norm, where K is the Gram
// matrix of x's rows and Z their features. Its time grows as the square of the
// rows, and its memory only in proportion.
func (m *Map) RelativeError(x mat.Matrix) (_ float64, err error) {
	defer wrap(&err)
	if m == nil || m.net == nil {
		return 0, errNotFitted
	}
	rows, err := checked("x", x, m.inputs, m.kernel)
	if err != nil {
		return 0, err
	}
	if m.Kernel == nil {
		return 0, errors.New("given frequencies have no kernel to compare with")
	}
	if err := fits(m.d, 8*float64(rows.n)*float64(m.net.Outputs()+2*nn.Chunk), "the comparison"); err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	all, z := rows.upload(m.d), m.d.Alloc(rows.n, m.net.Outputs())
	m.net.Apply(z, all)
	var whole, missed float64
	squares := func(k compute.Matrix) float64 {
		values, _ := compute.Download(m.d, k) // reading the CPU's memory cannot fail
		var sum float64
		for _, v := range values {
			sum += float64(v) * float64(v)
		}
		return sum
	}
	for lo := 0; lo < rows.n; lo += nn.Chunk {
		hi := min(lo+nn.Chunk, rows.n)
		k := m.kernel.Gram(m.d, all, all.Slice(lo, hi))
		whole += squares(k)
		m.d.Product(compute.Product{C: k, A: z, B: z.Slice(lo, hi), TransB: true, Scale: -1, Bias: k})
		missed += squares(k)
	}
	if missed == 0 {
		return 0, nil
	}
	return math.Sqrt(missed / whole), nil
}

// Tensor returns a copy of one of the map's matrices: RFF's "frequencies" and
// "phases"; Fastfood's "S", "G", "B", "permutation" and "phases"; Nystrom's
// "landmarks" and "weights".
func (m *Map) Tensor(name string) (_ *mat.Dense, err error) {
	defer wrap(&err)
	if m == nil || m.net == nil {
		return nil, errNotFitted
	}
	tensors := m.level.Tensors()
	if m.level.Anchors.Present() {
		tensors = append(tensors, &nn.Tensor{Name: nn.LandmarksName, Value: m.level.Anchors})
	}
	var names []string
	for _, t := range tensors {
		if names = append(names, t.Name); t.Name == name {
			return nn.ToHost(m.d, t.Value)
		}
	}
	return nil, fmt.Errorf("the map has no tensor %q; it has %q", name, names)
}
