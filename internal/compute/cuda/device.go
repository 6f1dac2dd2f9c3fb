// Package cuda is the device of an NVIDIA GPU.
//
// All of a device's work goes to one stream, and the host waits for it only in Read.
// Large products are cuBLAS's, and the rest is in package kernels. These nets are
// small for a GPU, so launches cost more than arithmetic: neighbouring operations
// are fused, and a recorded step is one launch of a CUDA graph.
//
// The first failure sticks. Later operations do nothing, and every Read returns it.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

// Device implements compute.Device.
type Device struct {
	*card
	precision  compute.Precision
	capacity   int64
	stream     driver.Stream
	multiplier *driver.Multiplier
	err        error
	notes      []string

	pool
	staging
	schedule
	waiting
	recorder
	scratch   *buffer            // what one kernel works in
	programs  map[string]*buffer // of chains, by their code
	parameter [parameterWords]uint64
}

var _ compute.Device = (*Device)(nil)

// leastMemory is what must be free for a card to be worth using.
const leastMemory = 192 << 20

// Open returns a device on a card. If the card cannot do the precision, it computes in float32.
// The error wraps [driver.ErrAbsent] if the machine has no GPU.
func Open(ordinal int, precision compute.Precision) (*Device, error) {
	c, err := openCard(ordinal)
	if err != nil {
		return nil, err
	}
	d := &Device{card: c, pool: newPool()}
	if c.Capability >= 80 {
		d.precision = precision
	}
	d.graphsOff, err = GraphsOff()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(d.with(d.start), errors.Unwrap(d.err)); err != nil {
		d.Close()
		return nil, fmt.Errorf("%v cannot be used: %w", c, err)
	}
	return d, nil
}

func (d *Device) start() (err error) {
	free, total, err := d.lib.Memory()
	if err != nil {
		return err
	}
	if free < leastMemory {
		return fmt.Errorf("only %s of its %s are free; nvidia-smi shows what has the rest", size(free), size(total))
	}
	workspace := int64(4 << 20) // as cuBLAS's manual advises
	if d.Capability >= 90 {
		workspace = 32 << 20
	}
	d.capacity = free - workspace
	d.stream, err = d.lib.NewStream()
	if err != nil {
		return err
	}
	d.pinned, err = d.lib.Pin(stagingBytes)
	if err != nil {
		return err
	}
	d.Schedule(nil, nil)
	if space := d.allocate(workspace); d.err == nil {
		d.quiet.Lock()
		defer d.quiet.Unlock()
		d.multiplier, err = d.blas.On(d.stream, space.at, workspace)
	}
	return err
}

// Name gives the card, and the precision if it is not float32.
func (d *Device) Name() string {
	if d.precision != compute.Float32 {
		return fmt.Sprintf("cuda:%d (%s, %s)", d.Ordinal, d.Card.Name, d.precision)
	}
	return d.String()
}

// Capacity is the memory that was free when the device was opened.
func (d *Device) Capacity() int64 { return d.capacity }

// Traits implements compute.Device.
func (d *Device) Traits() compute.Traits {
	return compute.Traits{Precision: d.precision, Remote: true, Notes: d.notes}
}

func (d *Device) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(d.notes, text) {
		d.notes = append(d.notes, text)
	}
}

// Close keeps only the card's context and the kernels, which the process's next device will use.
func (d *Device) Close() {
	d.quiet.Lock()
	defer d.quiet.Unlock()
	_ = d.with(func() error { // nothing can be done about a failure to free
		if d.stream == 0 {
			return nil
		}
		_ = d.lib.Synchronize(d.stream)
		d.forgetGraphs(0)
		if d.multiplier != nil {
			d.multiplier.Close()
		}
		for b := range d.held {
			_ = d.lib.Free(b.at)
		}
		if d.pinned != nil {
			_ = d.lib.Unpin(d.pinned)
		}
		return d.lib.Destroy(d.stream)
	})
	*d = Device{card: d.card, pool: newPool(), err: fmt.Errorf("%v is closed", d.card)}
}

// do calls the driver, unless the device has failed.
func (d *Device) do(calls func() error) {
	if d.err == nil {
		d.fail(d.with(calls))
	}
}

func (d *Device) fail(err error) {
	if driver.OutOfMemory(err) {
		err = fmt.Errorf("%w beside the %s that this run has (%w)", compute.ErrMemory, size(d.inUse), err)
	}
	if err != nil {
		d.err = cmp.Or(d.err, fmt.Errorf("%v: %w", d.card, err))
	}
}

// with makes the card's context current for some calls. A context belongs to a thread, and a goroutine does not.
func (c *card) with(calls func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.lib.SetCurrent(c.context); err != nil {
		return err
	}
	return calls()
}

func size(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.3g MB", float64(bytes)/1e6)
}
