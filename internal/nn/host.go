package nn

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// ToHost returns a float64 copy of m, which must not be empty.
func ToHost(d compute.Device, m compute.Matrix) (*mat.Dense, error) {
	values, err := compute.Download(d, m)
	return Widen(m.Rows, m.Cols, values), err
}

// Widen returns a float64 matrix of values, which are in row order.
func Widen(rows, cols int, values []float32) *mat.Dense {
	wide := make([]float64, len(values))
	cores.Each(rows, cols, func(i int) { Convert(wide[i*cols:], values[i*cols:][:cols]) })
	return mat.NewDense(rows, cols, wide)
}

// Narrow returns m's values in row order, as float32.
func Narrow(m mat.Matrix) []float32 {
	rows, cols := m.Dims()
	if rows == 0 || cols == 0 {
		return nil
	}
	values, dense := make([]float32, rows*cols), Dense(m)
	cores.Each(rows, cols, func(i int) { Convert(values[i*cols:], dense.RawRowView(i)) })
	return values
}

// Dense returns m, or a copy of it, in a form that several goroutines may read.
func Dense(m mat.Matrix) *mat.Dense {
	if dense, ok := m.(*mat.Dense); ok {
		return dense
	}
	return mat.DenseCopyOf(m)
}

// Convert sets the first of dst to src.
func Convert[To, From float32 | float64](dst []To, src []From) {
	dst = dst[:len(src)]
	for ; len(src) >= 4; dst, src = dst[4:], src[4:] {
		dst[3], dst[2], dst[1], dst[0] = To(src[3]), To(src[2]), To(src[1]), To(src[0])
	}
	for i, x := range src {
		dst[i] = To(x)
	}
}

// Each takes so many rows from the host through n and back, a chunk at a time. get lays out rows lo to
// hi−1 and put takes their outputs. Each may be called for different rows at once.
func (n *Inference) Each(ctx context.Context, rows int, get, put func(values []float32, lo, hi int) error) error {
	if !n.input.Present() {
		n.input = n.d.Alloc(Chunk, n.inputs)
	}
	if size := min(rows, Chunk) * max(n.inputs, n.width); len(n.staging) < size {
		n.staging = make([]float32, size)
	}
	for first := 0; first < rows; first += Chunk {
		x := n.input.Top(min(Chunk, rows-first))
		inParts := func(visit func([]float32, int, int) error, cols int) error {
			return cores.Rows(x.Rows, cols,
				func(lo, hi int) error { return visit(n.staging[lo*cols:hi*cols], first+lo, first+hi) })
		}
		if err := cmp.Or(ctx.Err(), inParts(get, n.inputs)); err != nil {
			return err
		}
		n.d.Write(x, n.staging[:x.Rows*n.inputs])
		if err := n.d.Read(n.staging[:x.Rows*n.width], n.Forward(x)); err != nil {
			return err
		}
		if err := inParts(put, n.width); err != nil {
			return err
		}
	}
	return nil
}

// fetch is ToHost within an Op, where a failure waits for the next Read to report it.
func fetch(d compute.Device, m compute.Matrix) *mat.Dense {
	host, _ := ToHost(d, m)
	return host
}
