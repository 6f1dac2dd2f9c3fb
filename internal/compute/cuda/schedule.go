package cuda

import (
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
)

// schedule is kept on the card, where a replayed step finds it, and followed on the host.
type schedule struct {
	order   []int32
	largest int            // in the order
	steps   []compute.Step // the current one first

	clock, orderAt *buffer
	schedules      int // how many there have been
}

// step is the kernels' Step.
type step struct {
	first, number int64
	rate, size    float32
}

// Schedule keeps both slices until the next call.
func (d *Device) Schedule(order []int32, steps []compute.Step) {
	d.order, d.steps, d.largest = order, steps, -1
	d.schedules++
	if len(order) > 0 {
		d.largest = int(slices.Max(order))
	}
	all := make([]step, len(steps)+1)
	for i, s := range steps {
		all[i] = step{int64(s.First), int64(s.Number), s.Rate, s.Size}
	}
	clock := slices.Concat(bytesOf(all[:1]), make([]byte, 8), bytesOf(all)) // the kernels' Clock, and its steps
	d.upload(d.reserve(&d.clock, int64(len(clock))), clock)
	d.upload(d.reserve(&d.orderAt, 4*int64(len(order))), bytesOf(order))
}

// batch returns where the current step's n rows start in the order.
func (d *Device) batch(n int) int {
	first := d.steps[0].First
	if first < 0 || first+n > len(d.order) {
		panic("cuda: the batch lies outside the order")
	}
	return first
}

// Tick rides on the updates before it, if there are any.
func (d *Device) Tick() {
	d.steps = d.steps[1:]
	d.await(waitingUpdates)
	d.updates.tick = 1
	d.flush()
	d.throttle()
}
