package nn

import (
	"cmp"
	"context"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// Each takes so many rows from the host through n and back, a chunk at a time. get lays out rows lo to
// hi−1, and put reads one row's outputs. Each may be called for different rows at once.
func (n *Inference) Each(ctx context.Context, rows int, get func(inputs []float32, lo, hi int) error,
	put func(outputs []float32, row int) error,
) error {
	if !n.input.Present() {
		n.input = n.d.Alloc(Chunk, n.inputs)
	}
	if size := min(rows, Chunk) * n.inputs; len(n.staging) < size {
		n.staging = make([]float32, size)
	}
	for first := 0; first < rows; first += Chunk {
		x := n.input.Top(min(Chunk, rows-first))
		fill := func(lo, hi int) error { return get(n.staging[lo*n.inputs:hi*n.inputs], first+lo, first+hi) }
		if err := cmp.Or(ctx.Err(), cores.Rows(x.Rows, n.inputs, fill)); err != nil {
			return err
		}
		n.d.Write(x, n.staging[:x.Rows*n.inputs])
		outputs, stride, err := compute.Borrow(n.d, n.Forward(x))
		if err != nil {
			return err
		}
		err = cores.Rows(x.Rows, n.width, func(lo, hi int) error {
			for i := lo; i < hi; i++ {
				if err := put(outputs[i*stride:][:n.width], first+i); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
