package cuda

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// waiting is an operation that has not been launched, in case the next can share its kernel:
//
//   - two copies or gathers;
//   - a product, and the multiplication of its result by a slope;
//   - the updates of several tensors, and the tick after them.
//
// Fusing changes no bit of a result.
type waiting struct {
	kind    waitingKind
	touched []any // the memory that it reads or writes

	moves   moves
	product product
	finish  kernel[product]
	blocks  int64
	updates updates
}

type waitingKind int

const (
	nothing waitingKind = iota
	waitingMove
	waitingProduct
	waitingUpdates
)

// await makes an operation of the given kind the waiting one. One of that kind
// goes on waiting, to be joined, unless it touches the same memory.
func (d *Device) await(kind waitingKind, operands ...compute.Matrix) {
	if d.kind != kind || slices.ContainsFunc(operands, d.touches) {
		d.flush()
	}
	d.kind = kind
	for _, m := range operands {
		d.touched = append(d.touched, m.Memory)
	}
}

func (w *waiting) touches(m compute.Matrix) bool {
	return m.Present() && slices.Contains(w.touched, m.Memory)
}

// flush launches what is waiting.
func (d *Device) flush() {
	if d.kind == nothing {
		return
	}
	w := d.waiting
	d.waiting = waiting{touched: w.touched[:0]}
	switch w.kind {
	case waitingMove:
		w.moves.clock = d.clock.at
		moveKernel.launch(d, w.blocks, w.moves)
	case waitingProduct:
		w.finish.launch(d, w.blocks, w.product)
	case waitingUpdates:
		w.updates.clock = d.clock.at
		updateKernel.launch(d, max(w.blocks, int64(w.updates.tick)), w.updates)
	}
}

func (d *Device) move(m move, dst, src compute.Matrix) {
	if m.dst.elements() == 0 {
		return
	}
	d.await(waitingMove, dst, src)
	second := d.blocks > 0
	d.moves.moves[flag(second)], d.blocks = m, max(d.blocks, ceilDiv(m.dst.elements(), threads))
	if second {
		d.flush()
	}
}

func (d *Device) update(u update, operands ...compute.Matrix) {
	if int(d.updates.count) == len(d.updates.updates) {
		d.flush()
	}
	d.await(waitingUpdates, operands...)
	d.updates.updates[d.updates.count], d.blocks = u, max(d.blocks, ceilDiv(u.w.elements(), threads))
	d.updates.count++
}

// multiplyProduct has the waiting product do dst = a ⊙ b, if that is its own result in place.
func (d *Device) multiplyProduct(dst, a, b view, by compute.Matrix) bool {
	if d.kind != waitingProduct || dst != d.product.c || a != dst || d.touches(by) {
		return false
	}
	d.product.times = b
	d.flush()
	return true
}
