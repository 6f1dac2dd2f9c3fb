package kernels

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// Map is a fitted feature map z, for which z(x)·z(y) approximates k(x, y). It is the code of the
// layer of the same name, in float32, but for rows that lie so many bandwidths from the origin
// that rounding them would move them: those it takes in float64. Its methods are safe for concurrent use.
type Map struct {
	// Kernel is k, with its γ. It is nil for given frequencies.
	Kernel Kernel

	kernel kernel.Kernel
	level  nn.Level
	inputs int

	far     func(row []float64) bool      // whether float32 would not do
	precise func(x *mat.Dense) *mat.Dense // the map in float64
	given   map[string]*mat.Dense         // the tensors that are kept in float64 too

	mu  sync.Mutex
	d   *cpu.Device
	net *nn.Inference
}

// builder is the description of a layer.
type builder interface{ Build(inputs int) nn.Layer }

// initialiser sets the tensors of a map that has been placed, and its way with far rows.
type initialiser func(m *Map, d compute.Device, scope random.Scope, x rows) error

// fit gives k its γ, and then builds and initialises spec, whose kernel k is.
func fit(x mat.Matrix, k *kernel.Kernel, spec builder, seed uint64, initialise initialiser) (*Map, error) {
	rows, err := checked("x", x, 0, *k)
	if err != nil {
		return nil, err
	}
	*k, err = rows.adapted()
	if err != nil {
		return nil, err
	}
	k.Learn = kernel.Fixed
	m := &Map{
		kernel: *k, inputs: rows.cols, level: nn.Level{Layer: spec.Build(rows.cols)}, given: map[string]*mat.Dense{},
	}
	if k.Present() {
		m.Kernel = k.Public()
	}
	m.d, err = cpu.Open(0)
	if err != nil {
		return nil, err
	}
	if err := fits(m.d, nn.Bytes(m.level.Layer, m.inputs, nn.Chunk, false), "the map"); err != nil {
		return nil, err
	}
	nn.Place(m.d, m.level.Layer)
	arena := &compute.Arena{Device: m.d}
	defer arena.Close()
	rows.d, rows.kernel = m.d, *k
	if err := initialise(m, arena, random.Scope{Seed: seed, Name: "map"}, rows); err != nil {
		return nil, err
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
	if err := fits(m.d, 8*float64(rows.n)*float64(m.net.Outputs()), "the result"); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.transform(rows)
}

// transform chooses each row's precision by that row alone, so that its features do not depend on the others.
func (m *Map) transform(x rows) (*mat.Dense, error) {
	isFar := make([]bool, x.n)
	cores.Each(x.n, x.cols, func(i int) { isFar[i] = m.far(x.values.RawRowView(i)) })
	var near, far []int32
	for i := range int32(x.n) {
		if isFar[i] {
			far = append(far, i)
		} else {
			near = append(near, i)
		}
	}
	z := mat.NewDense(x.n, m.net.Outputs(), nil)
	if err := m.transformFar(z, x, far); err != nil {
		return nil, err
	}
	if err := m.transformNear(z, x, near); err != nil {
		return nil, err
	}
	return z, nil
}

func (m *Map) transformNear(z *mat.Dense, x rows, indices []int32) error {
	get := func(dst []float32, lo, hi int) error {
		for at, i := range indices[lo:hi] {
			if err := x.read(dst[at*x.cols:], int(i)); err != nil {
				return err
			}
		}
		return nil
	}
	put := func(features []float32, row int) error {
		linalg.Convert(z.RawRowView(int(indices[row])), features)
		return nil
	}
	return m.net.Each(context.Background(), len(indices), get, put)
}

func (m *Map) transformFar(z *mat.Dense, x rows, indices []int32) error {
	unused := make([]float32, x.cols)
	for chunk := range slices.Chunk(indices, nn.Chunk) {
		for _, i := range chunk {
			if err := x.read(unused, int(i)); err != nil {
				return err
			}
		}
		features := m.precise(x.pick(chunk))
		for at, i := range chunk {
			z.SetRow(int(i), features.RawRowView(at))
		}
	}
	return nil
}

// RelativeError returns ‖K − Z·Zᵀ‖/‖K‖ in the Frobenius norm, where K is the Gram
// matrix of x's rows, as [Gram] gives it, and Z their features. It is right to about 10⁻⁶.
// Its time grows as the square of the rows, and its memory only in proportion.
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
	if err := fits(m.d, 16*float64(rows.n)*float64(m.net.Outputs()+m.inputs+nn.Chunk), "the comparison"); err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	features, err := m.transform(rows)
	if err != nil {
		return 0, err
	}
	z := linalg.ToDevice(m.d, features)
	products := m.d.Alloc(rows.n, min(rows.n, nn.Chunk))
	var whole, missed float64
	// Both matrices are symmetric, so each band of columns is taken from the diagonal down.
	for lo := 0; lo < rows.n; lo += nn.Chunk {
		hi := min(lo+nn.Chunk, rows.n)
		k := gramWith(m.d, m.kernel, linalg.Rows(rows.values, lo, hi))(linalg.Rows(rows.values, lo, rows.n))
		band := products.Slice(lo, rows.n).Columns(0, hi-lo)
		m.d.Product(compute.Product{C: band, A: z.Slice(lo, rows.n), B: z.Slice(lo, hi), TransB: true})
		approximate, _ := compute.Download(m.d, band) // reading the CPU's memory cannot fail
		for at, exact := range k.RawMatrix().Data {
			copies, miss := 2.0, exact-float64(approximate[at])
			if at < band.Cols*band.Cols {
				copies = 1
			}
			whole, missed = whole+copies*exact*exact, missed+copies*miss*miss
		}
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
	return m.findTensor(name)
}

func (m *Map) findTensor(name string) (*mat.Dense, error) {
	if m.given[name] != nil {
		return mat.DenseCopyOf(m.given[name]), nil
	}
	tensors := m.level.Tensors()
	if m.level.Anchors.Present() {
		tensors = append(tensors, &nn.Tensor{Name: nn.LandmarksName, Value: m.level.Anchors})
	}
	var names []string
	for _, t := range tensors {
		names = append(names, t.Name)
		if t.Name == name {
			return linalg.ToHost(m.d, t.Value)
		}
	}
	return nil, fmt.Errorf("the map has no tensor %q; it has %q", name, names)
}
