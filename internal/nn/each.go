package nn

import (
	"cmp"
	"context"

	"github.com/hybridnet-go/lab/internal/compute/cores"
)

// Each takes so many rows from the host through n and back, a chunk at a time. get lays out rows lo to
// hi−1 and put takes their outputs. Each may be called for different rows at once.
func (n *Inference) Each(ctx context.Context, rows int, get, put func(values []float32, lo, hi int) error) error {
	if !n.input.Present() {
		n.input = n.d.Alloc(Chunk, n.inputs)
	}
	size := min(rows, Chunk) * max(n.inputs, n.width)
	if len(n.staging) < size {
		n.staging = make([]float32, size)
	}
	for first := 0; first < rows; first += Chunk {
		x := n.input.Top(min(Chunk, rows-first))
		inParts := func(visit func([]float32, int, int) error, cols int) error {
			return cores.Rows(x.Rows, cols, func(lo, hi int) error {
				return visit(n.staging[lo*cols:hi*cols], first+lo, first+hi)
			})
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
