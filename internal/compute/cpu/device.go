// Package cpu is the device that every machine has.
//
// Its inner loops come in four instruction levels: AVX-512, AVX2 and NEON assembly,
// written by the program in gen, and portable Go. Operations are done when they
// return, and allocate nothing once they have seen their operands' sizes.
package cpu

import (
	"fmt"
	"runtime"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Device implements compute.Device.
type Device struct {
	level   *level
	team    *team
	scratch []*scratch // one a worker

	order []int32
	steps []compute.Step // the current one first

	// The jobs live here so that handing one to the team allocates nothing.
	product productJob
	packing packJob
	rows    rowsJob
	stacks  stacksJob
	sliding slideJob
	filters filtersJob
	columns columnsJob
	norms   normsJob
	losses  []float32
	work    [3][]float32 // what the workers of one operation share
}

var _ compute.Device = (*Device)(nil)

func newDevice(l *level, threads int) *Device {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0) // respects a container's limit
	}
	return &Device{level: l, team: newTeam(threads), scratch: make([]*scratch, threads)}
}

// Name gives the instruction level and the number of threads.
func (d *Device) Name() string {
	if d.team.size() == 1 {
		return fmt.Sprintf("cpu (%s, 1 thread)", d.level.name)
	}
	return fmt.Sprintf("cpu (%s, %d threads)", d.level.name, d.team.size())
}

// Traits implements compute.Device.
func (d *Device) Traits() compute.Traits { return compute.Traits{RowsAlone: true} }

// Close does nothing: the garbage collector owns the memory, and idle helpers end by themselves.
func (d *Device) Close() {}

// Schedule keeps both slices until the next call.
func (d *Device) Schedule(order []int32, steps []compute.Step) { d.order, d.steps = order, steps }

// Tick implements compute.Device.
func (d *Device) Tick() { d.steps = d.steps[1:] }

// Record returns step itself, since issuing an operation here costs nothing.
func (d *Device) Record(step func()) func() { return step }

// Peak measures the floating-point operations a second that the device's
// threads reach on multiply-adds alone. It is 0 at the portable level.
func (d *Device) Peak() float64 {
	if d.level.peak == nil {
		return 0
	}
	tasks := 64 * d.team.size()
	start := time.Now()
	d.team.run(peakJob{d.level}, tasks)
	return float64(tasks) * peakRounds * 12 * 2 * float64(d.level.lanes) / time.Since(start).Seconds()
}

const peakRounds = 1 << 20

type peakJob struct{ level *level }

func (j peakJob) task(int, int) { j.level.peak(peakRounds) }
