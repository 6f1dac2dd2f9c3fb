package kernels

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/random"
	"github.com/hybridnet-go/lab/internal/share"
)

// rows is a user's matrix, which is read in float32 a part at a time.
type rows struct {
	values  *mat.Dense
	name    string
	n, cols int
	kernel  nn.Kernel // whose inputs they are
	labels  []int
}

// shaped checks only m's shape. A width of 0 allows any.
func shaped(name string, m mat.Matrix, width int, k nn.Kernel) (r rows, err error) {
	if nn.Absent(m) {
		return r, fmt.Errorf("%s is nil", name)
	}
	switch n, cols := m.Dims(); {
	case n == 0 || cols == 0:
		return r, fmt.Errorf("%s is an empty matrix", name)
	case width != 0 && cols != width:
		return r, fmt.Errorf("%s has rows of %d values, not %d", name, cols, width)
	default:
		return rows{values: nn.Dense(m), name: name, n: n, cols: cols, kernel: k}, nil
	}
}

// checked is shaped, and checks the values too.
func checked(name string, m mat.Matrix, width int, k nn.Kernel) (rows, error) {
	r, err := shaped(name, m, width, k)
	if err != nil {
		return r, err
	}
	return r, share.Rows(r.n, r.cols, func(lo, hi int) (err error) {
		row := make([]float32, r.cols)
		for i := lo; i < hi && err == nil; i++ {
			err = r.read(row, i, i+1)
		}
		return err
	})
}

// read checks rows lo to hi−1 and puts them in dst.
func (r rows) read(dst []float32, lo, hi int) error {
	for i := lo; i < hi; i++ {
		row := dst[(i-lo)*r.cols:][:r.cols]
		nn.Convert(row, r.values.RawRowView(i))
		if err := nn.CheckRow(r.name, i, row, false); err != nil {
			return err
		}
		if !r.kernel.NonNegative() {
			continue
		}
		if j := slices.IndexFunc(row, func(x float32) bool { return x < 0 }); j >= 0 {
			return fmt.Errorf("%s has %v in row %d, column %d, and the inputs of %s must not be negative", r.name, row[j], i, j, r.kernel.Name)
		}
	}
	return nil
}

func (r rows) upload(d compute.Device) compute.Matrix {
	return compute.Upload(d, r.n, r.cols, nn.Narrow(r.values))
}

// adapted returns the kernel with the γ of some rows, the same ones whatever the seed.
func (r rows) adapted() nn.Kernel {
	if r.kernel.Scale == 0 {
		return r.kernel
	}
	return r.kernel.Adapt(r.Raw(random.New(0, "probe").Perm(r.n)[:min(r.n, nn.ProbeRows)]), r.cols)
}

// The other methods make an nn.Rows, for landmarks to be chosen from.

func (r rows) Len() int            { return r.n }
func (r rows) Class(i int32) int32 { return int32(r.labels[i]) }

func (r rows) Raw(indices []int32) []float32 {
	raw := make([]float32, len(indices)*r.cols)
	for at, i := range indices {
		nn.Convert(raw[at*r.cols:], r.values.RawRowView(int(i)))
	}
	return raw
}

func (r rows) Inputs(d compute.Device, raw []float32) (compute.Matrix, error) {
	return compute.Upload(d, len(raw)/r.cols, r.cols, raw), nil
}
