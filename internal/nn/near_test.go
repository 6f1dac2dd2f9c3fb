package nn

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// clustered returns normal rows, of which every other one is moved far away.
// Their values are eighths, which a float32 holds exactly there too.
func clustered(name string, rows int, far float32) []float32 {
	values := normal(name, rows*width)
	for i, v := range values {
		values[i] = float32(math.Round(8*float64(v))/8) + far*float32(i/width%2)
	}
	return values
}

// pass returns a layer's outputs, and the gradients of its inputs and landmarks, with every W the identity.
func pass(t *testing.T, layer Layer, x, landmarks []float32) [][]float32 {
	d, rows, count := cpu.New(2), len(x)/width, len(landmarks)/width
	Place(d, layer)
	for _, p := range layer.Tensors() {
		p.Grad = d.Alloc(p.Rows, p.Cols)
		if p.Name != "weights" {
			d.Fill(p.Value, float32(math.Log(gamma)))
			continue
		}
		for i := range p.Rows {
			d.Fill(p.Value.Slice(i, i+1).Columns(i%count, i%count+1), 1)
		}
	}
	op := layer.Op(d, Mode{Rows: rows, Learn: true, Propagate: true}).(Embedder)
	op.Embed(compute.Upload(d, count, width, landmarks))
	y := read(t, d, op.Forward(compute.Upload(d, rows, width, x)))
	dx := op.Backward(compute.Upload(d, rows, layer.Outputs(), normal("dy", len(y))))
	return [][]float32{y, read(t, d, dx), read(t, d, op.LandmarkGrad())}
}

// Each cluster is out of the other's reach, so how far apart they lie must change nothing.
func TestNystromKeepsNearDistancesAmongFarOnes(t *testing.T) {
	const count = 6
	for name, k := range map[string]kernel.Kernel{
		"Gaussian": gaussian(gamma), "Matérn ½": {Family: kernel.Matern{Nu: 0.5}}, "Matérn 5⁄2": {Family: kernel.Matern{Nu: 2.5}},
		"per input": {Family: kernel.RBF{}, Learn: kernel.PerInput}, "per map": gaussian(gamma),
	} {
		k.Gamma = gamma
		at := func(far float32) [][]float32 {
			layer := Nystrom{Kernel: k, Count: count}.Build(width)
			if name == "per map" {
				layer = Nystrom{Kernel: k, Count: count}.BuildPerMap(image(width/2, 1, 2))
			}
			return pass(t, layer, clustered("rows", 20, far), clustered("landmarks", count, far))
		}
		want, got := at(128), at(1<<20)
		for part, what := range []string{"outputs", "inputs' gradients", "landmarks' gradients"} {
			near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-5 }
			if !slices.EqualFunc(got[part], want[part], near) || !(slices.Max(want[part]) > 0.01) {
				t.Errorf("%s: the %s are\n%.4g, want\n%.4g", name, what, got[part], want[part])
			}
		}
	}
}

func TestNystromIsExactOnSpreadLandmarks(t *testing.T) {
	rows := clustered("rows", 12, 1e6)
	got := kernelError(t, nystromOf(12, gamma), rows, rows...)
	if !(got < 1e-5) {
		t.Errorf("the error is %v", got)
	}
}

// plainRows are a layer's inputs as they are.
type plainRows []float32

func (r plainRows) Len() int        { return len(r) / width }
func (plainRows) Class(int32) int32 { return 0 }

func (r plainRows) Raw(indices []int32) (raw []float64) {
	for _, i := range indices {
		raw = append(raw, linalg.Widen(1, width, r[int(i)*width:][:width]).RawRowView(0)...)
	}
	return raw
}

func (plainRows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	return compute.Upload(d, len(raw)/width, width, linalg.Narrow(mat.NewVecDense(len(raw), raw))), nil
}

// A row at no distance from a landmark has no chance, so as many draws as rows take each once.
func TestKMeansTellsNearRowsApart(t *testing.T) {
	const rows = 20
	layer := Nystrom{Kernel: gaussian(gamma), Count: rows, Sampling: KMeans}.Build(width)
	chosen, err := Sample(cpu.New(1), layer, random.Scope{}, plainRows(clustered("rows", rows, 1e6)))
	slices.Sort(chosen)
	if err != nil || len(slices.Compact(slices.Clone(chosen))) != rows {
		t.Errorf("the landmarks are rows %v, and the error is %v", chosen, err)
	}
}
