package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
)

// Settings are what a user says of a machine. The zero Settings leave all to the search, and learn no metric.
type Settings struct {
	Kernel kernel.Kernel
	Alpha  float64
	Learn  kernel.Learning
}

// Problem is what a machine is fitted to, and how.
type Problem struct {
	Settings
	// Shapes are the kernels to choose among if Settings has none, each with its γ left open.
	Shapes Shapes
	// Table describes the inputs, if they are a table's own. Pixels says that they are an image's.
	Table  kernel.Table
	Pixels bool

	// The training rows are numbered first, and then the validation rows, of which there may be none.
	Train, Validation int
	Inputs, Outputs   int
	Classes           bool // a row's targets are 0s with one 1
	// Rows passes the rows from lo to hi−1 to visit, some at a time, until that fails.
	Rows    func(lo, hi int, visit func(at int, x compute.Matrix) error) error
	Target  func(dst []float64, row int)
	Weights []float64 // nil if all are 1
	// Independent promises that a training row, left out, is as new as any: no group, time or learned layer ties it.
	Independent bool
	// Rank, if not nil, says which training rows to hold out when there are no validation rows: the highest.
	Rank func(row int) float64

	Device compute.Device
	Host   *cpu.Device
	Scope  random.Scope

	// State is read and then added to. It may be saved during a Report, and after an error.
	State State
	// Report is called several times a second with what is being done, and the share of that which is done.
	Report func(status string, done float64)

	limits limits // the zero limits are the usual ones
}

// limits are the sizes, in distinct rows, at which a fit changes its ways.
type limits struct {
	factored, factoredAsGiven int // the most that are factored, if α is chosen and if it is given
	swept                     int
	landmarks                 int
	block                     func(rows int) int
}

var usualLimits = limits{factored: 6000, factoredAsGiven: 12000, swept: 70000, landmarks: 4096, block: sweepBlock}

const (
	mostJudging     = 2000 // held-out rows that choose
	mostCalibrating = 8000 // and that calibrate
)

var errNotFinite = errors.New("the kernel's values are not all finite; check its settings and its inputs")

// fit is a Problem under way.
type fit struct {
	Problem
	double cpu.Double

	all       examples
	learning  int     // how many of them are not held out
	validated bool    // those that are held out are the validation rows
	counting  int     // how many training rows have any weight
	unit      float64 // and their mean weight

	square   []float64 // room for a factor
	status   string
	fraction float64
}

// Fit returns the machine that has learned from all the rows, and the one that has not seen those held out.
// Those are the validation rows, if there are any with a weight.
func Fit(ctx context.Context, p Problem) (final, before *Machine, err error) {
	f := &fit{Problem: p, double: p.Host.Double(ctx), status: "finding copies among the rows"}
	if f.limits.block == nil {
		f.limits = usualLimits
	}
	return f.run()
}

func (f *fit) run() (final, before *Machine, err error) {
	if err := f.checkMemory(0); err != nil {
		return nil, nil, err
	}
	if err := f.arrange(); err != nil {
		return nil, nil, err
	}
	f.weigh()
	sizes := rowOf(float64(f.learning), float64(f.all.len()))
	if !slices.Equal(f.State[sizesEntry].Data, sizes.Data) { // another device's features may have other copies
		clear(f.State)
	}
	f.State[sizesEntry] = sizes

	s, err := f.newSystem()
	if err != nil {
		return nil, nil, err
	}
	for {
		final, before, err = s.solveBoth()
		if !errors.Is(err, linalg.ErrNotPositive) {
			return final, before, err
		}
		if f.Alpha != 0 || s.alpha > mostAlpha*s.diagonal*f.unit {
			return nil, nil, notPositive(s.alpha)
		}
		s.raiseAlpha()
	}
}

// DeviceWork estimates the multiply-adds that a device does in a fit to so many rows.
func DeviceWork(rows, inputs int) float64 {
	const passes, perValue = 6, 50 // a kernel's value costs as much as so many inputs
	centres := rows / 2
	if rows > usualLimits.swept {
		centres = usualLimits.landmarks
	}
	return passes * float64(rows) * float64(centres) * float64(inputs+perValue)
}

func notPositive(alpha float64) error {
	return fmt.Errorf("with α %.3g the kernel's matrix is not positive definite, to working precision; "+
		"raise Alpha or leave it at 0, and check that the kernel is a positive definite one", alpha)
}

func (f *fit) weight(row int) float64 {
	if f.Weights == nil {
		return 1
	}
	return f.Weights[row]
}

func (f *fit) weigh() {
	for row := range f.Train {
		if f.weight(row) > 0 {
			f.unit += f.weight(row)
			f.counting++
		}
	}
	f.unit /= float64(f.counting)
}

// checkMemory refuses rows that could not be kept, with so many mapped inputs each.
func (f *fit) checkMemory(width int) error {
	rows := float64(f.Train + f.Validation)
	need, has := rows*float64(12*width+32*f.Outputs), float64(min(f.Device.Capacity(), f.Host.Capacity()))
	if need <= has {
		return nil
	}
	return fmt.Errorf("a kernel machine on %.0f rows of %d inputs and %d outputs needs about %.3g GB, "+
		"and there are %.3g GB; use fewer rows, or a narrow layer below it", rows, f.Inputs, f.Outputs, need/1e9, has/1e9)
}

// poll reports progress, and returns the error of a fit that is to stop.
func (f *fit) poll() error {
	f.Report(f.status, f.fraction)
	return f.double.Err()
}
