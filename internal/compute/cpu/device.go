// Package cpu is the device that every machine has.
//
// Its inner loops come in four instruction levels: AVX-512, AVX2 and NEON assembly,
// written by the program in gen, and portable Go. Operations are done when they
// return, and allocate nothing once they have seen their operands' sizes.
package cpu

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
)

// Device implements compute.Device.
type Device struct {
	level   *level
	team    *team
	scratch []*scratch // one a worker

	precision compute.Precision

	order []int32
	steps []compute.Step // the current one first

	// The jobs live here so that handing one to the team allocates nothing.
	product  productJob
	winograd winogradJob
	terms    termsJob
	packing  packJob
	rows     rowsJob
	stacks   stacksJob
	sliding  slideJob
	filters  filtersJob
	columns  columnsJob
	norms    normsJob
	chains   chainJob
	products int // so far
	losses   []float32
	nearRows []int32
	work     [3][]float32 // what the workers of one operation share
}

var _ compute.Device = (*Device)(nil)

func newDevice(l *level, threads int) *Device {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0) // respects a container's limit
	}
	return &Device{level: l, team: newTeam(threads), scratch: make([]*scratch, threads)}
}

// Name gives the instruction level, the number of threads and any lower precision.
func (d *Device) Name() string {
	name := fmt.Sprintf("cpu (%s, %d thread", d.level.name, d.team.size())
	if d.team.size() > 1 {
		name += "s"
	}
	if d.precision != compute.Float32 {
		name += ", " + string(d.precision)
	}
	return name + ")"
}

// Traits implements compute.Device.
func (d *Device) Traits() compute.Traits {
	return compute.Traits{Precision: d.precision, RowsAlone: true}
}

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
	tasks, least := 32*d.team.size(), math.Inf(1)
	for range 5 { // the first may find a core asleep
		start := time.Now()
		d.team.run(peakJob{d.level}, tasks)
		least = min(least, time.Since(start).Seconds())
	}
	return float64(tasks) * peakRounds * 12 * 2 * float64(d.level.lanes) / least
}

const peakRounds = 1 << 20

type peakJob struct{ level *level }

func (j peakJob) task(int, int) { j.level.peak(peakRounds) }
