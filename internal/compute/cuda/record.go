package cuda

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cuda/driver"
)

// GraphSetting names the variable that, set to "off", has every step's kernels launched one by one.
const GraphSetting = "HYBRIDNET_CUDA_GRAPHS"

// GraphsOff reads the setting.
func GraphsOff() (bool, error) {
	setting := os.Getenv(GraphSetting)
	if setting != "" && setting != "on" && setting != "off" {
		return false, fmt.Errorf(`%s is %q; use "on" or "off"`, GraphSetting, setting)
	}
	return setting == "off", nil
}

const (
	// mostGraphs bounds those kept, since nothing says when a recording is abandoned.
	mostGraphs = 8
	// lead is how far the host may run ahead of the card, and so how long a cancelled fit goes on.
	lead = 100 * time.Millisecond
)

// recorder is a device's part in recording steps.
type recorder struct {
	graphsOff bool
	captured  []*recording // the oldest first
	layout    int          // changes when memory that a graph may use has moved

	watched   *recording // whose step is being issued
	capturing bool

	ahead, allowed int // steps since the host last waited, and how many there may be
	waited         time.Time
}

// A recording is run directly once, which gets its memory and readies cuBLAS, and is then captured.
type recording struct {
	d    *Device
	step func()

	warm, direct bool // direct: it cannot be a graph
	graph        driver.Graph
	layout       int
	ticks, left  int // how many it makes; the steps that were left when it began
	windows      []need
}

// need is a step's use of n rows of a streamed table.
type need struct {
	src compute.Matrix
	n   int
}

// Record implements compute.Device.
func (d *Device) Record(step func()) func() {
	if d.graphsOff {
		return step
	}
	return (&recording{d: d, step: step}).run
}

func (r *recording) run() {
	d := r.d
	d.flush()
	for _, w := range r.windows {
		d.show(w.src, w.n)
	}
	if r.layout != d.layout {
		r.warm = false
	}
	if r.warm && !r.direct && r.graph == 0 {
		r.capture()
	}
	if !r.warm || r.direct {
		r.forget()
		r.issue()
		r.warm, r.layout = true, d.layout
		return
	}
	d.steps = d.steps[r.ticks:]
	d.do(func() error { return d.lib.Replay(d.stream, r.graph) })
	d.throttle()
}

func (r *recording) issue() {
	d := r.d
	d.watched, r.windows, r.left = r, r.windows[:0], len(d.steps)
	defer func() { d.watched = nil }()
	r.step()
	d.flush()
	r.ticks = r.left - len(d.steps)
}

func (r *recording) capture() {
	d, steps := r.d, r.d.steps
	d.do(func() (err error) {
		d.forgetGraphs(mostGraphs - 1)
		d.quiet.Lock()
		defer func() { d.capturing = false; d.quiet.Unlock() }()
		d.capturing = true
		r.graph, err = d.lib.Capture(d.stream, r.issue)
		d.captured = append(d.captured, r)
		if err != nil || d.err != nil {
			// Nothing has run, so nothing is lost. A fault of the card's own will show again.
			d.note("The GPU could not replay a step as a graph (%v), so training was slower.", cmp.Or(d.err, err))
			r.direct, d.err = true, nil
		}
		return nil
	})
	d.steps = steps
}

func (r *recording) forget() {
	if r.graph != 0 {
		_ = r.d.with(func() error { return r.d.lib.Forget(r.graph) }) // it is small
		r.graph = 0
		r.d.captured = slices.DeleteFunc(r.d.captured, func(other *recording) bool { return other == r })
	}
}

func (d *Device) forgetGraphs(keep int) {
	for len(d.captured) > keep {
		oldest := d.captured[0]
		d.captured = d.captured[1:]
		oldest.forget()
	}
}

// interrupt comes before whatever the host does that a graph cannot hold.
func (d *Device) interrupt() {
	if d.capturing {
		panic("cuda: a recorded step uses the host")
	}
	d.flush()
}

// needs shows the current batch of a streamed table, now and before every replay of the step being recorded.
func (d *Device) needs(src compute.Matrix, n int) {
	if r := d.watched; r != nil {
		// The host cannot move the window in the middle of a graph.
		other := slices.ContainsFunc(r.windows,
			func(w need) bool { return w.src.Memory == src.Memory && w != need{src, n} })
		r.windows, r.direct = append(r.windows, need{src, n}), r.direct || other || len(d.steps) != r.left
	}
	d.show(src, n)
}

// throttle counts a step, and waits for the card when the host has got far enough ahead.
func (d *Device) throttle() {
	if d.capturing {
		return
	}
	d.ahead++
	if d.ahead <= d.allowed {
		return
	}
	since, steps := d.waited, d.ahead
	d.synchronize()
	d.allowed = int(min(4*float64(steps), float64(steps)*float64(lead)/float64(max(d.waited.Sub(since), 1))))
}

// drained is called when the card has caught up.
func (r *recorder) drained() { r.ahead, r.waited = 0, time.Now() }
