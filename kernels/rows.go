package kernels

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/nn"
)

// rows is a user's matrix, which a device reads in float32 a part at a time.
type rows struct {
	values  *mat.Dense
	name    string
	n, cols int
	kernel  kernel.Kernel // whose inputs they are
	labels  []int
	d       *cpu.Device // for comparing them, when landmarks are chosen
}

// shaped checks only m's shape. A width of 0 allows any.
func shaped(name string, m mat.Matrix, width int, k kernel.Kernel) (r rows, err error) {
	if nn.Absent(m) {
		return r, fmt.Errorf("%s is nil", name)
	}
	switch n, cols := m.Dims(); {
	case n == 0 || cols == 0:
		return r, fmt.Errorf("%s is an empty matrix", name)
	case width != 0 && cols != width:
		return r, fmt.Errorf("%s has rows of %d values, not %d", name, cols, width)
	default:
		return rows{values: linalg.AsDense(m), name: name, n: n, cols: cols, kernel: k}, nil
	}
}

// checked is shaped, and checks the values too.
func checked(name string, m mat.Matrix, width int, k kernel.Kernel) (rows, error) {
	r, err := shaped(name, m, width, k)
	if err != nil {
		return r, err
	}
	return r, cores.Rows(r.n, r.cols, func(lo, hi int) (err error) {
		row := make([]float32, r.cols)
		for i := lo; i < hi && err == nil; i++ {
			err = r.read(row, i)
		}
		return err
	})
}

// read checks row i and puts it at the start of dst.
func (r rows) read(dst []float32, i int) error {
	row := r.values.RawRowView(i)
	linalg.Convert(dst, row)
	err := nn.CheckRow(r.name, i, dst[:r.cols], false)
	if err != nil || !r.kernel.Traits().NeedsNonNegative {
		return err
	}
	j := slices.IndexFunc(row, func(x float64) bool { return x < 0 })
	if j >= 0 {
		return fmt.Errorf("%s has %v in row %d, column %d, and the inputs of %s must not be negative",
			r.name, row[j], i, j, r.kernel.Name)
	}
	return nil
}

// adapted returns the kernel with the settings that some rows suggest. They are the same rows whatever the seed.
func (r rows) adapted() (kernel.Kernel, error) {
	some := r.pick(random.New(0, "probe").Perm(r.n)[:min(r.n, kernel.SampleRows)])
	return r.kernel.Adapt(kernel.Sample{Rows: some, Precise: true})
}

// pick returns a copy of some rows.
func (r rows) pick(indices []int32) *mat.Dense {
	picked := mat.NewDense(len(indices), r.cols, nil)
	for at, i := range indices {
		picked.SetRow(at, r.values.RawRowView(int(i)))
	}
	return picked
}

// The other methods make an nn.PreciseRows, for landmarks to be chosen from.

func (r rows) Len() int            { return r.n }
func (r rows) Class(i int32) int32 { return int32(r.labels[i]) }

func (r rows) Raw(indices []int32) []float64 { return r.pick(indices).RawMatrix().Data }

func (r rows) Inputs(d compute.Device, raw []float64) (compute.Matrix, error) {
	return linalg.ToDevice(d, mat.NewDense(len(raw)/r.cols, r.cols, raw)), nil
}

func (r rows) Candidates(indices []int32) nn.Candidates {
	return candidates{r.d, r.kernel, r.pick(indices)}
}

// candidates are rows that are compared in float64.
type candidates struct {
	d      *cpu.Device
	kernel kernel.Kernel
	x      *mat.Dense
}

func (c candidates) Gram(d compute.Device, rows, cols nn.Span) compute.Matrix {
	k := gramWith(c.d, c.kernel, linalg.Rows(c.x, cols.Lo, cols.Hi))(linalg.Rows(c.x, rows.Lo, rows.Hi))
	return linalg.ToDevice(d, k)
}

func (c candidates) SquaredDistances(compute.Device) func(from int) []float64 {
	panels := c.d.Panels(c.x)
	return func(from int) []float64 {
		return panels.Sums(cpu.SquaredDistance, linalg.Rows(c.x, from, from+1), nil).RawRowView(0)
	}
}
