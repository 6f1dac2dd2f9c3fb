package gp

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/kernel"
)

const (
	// ExactRows is the most distinct rows that are solved exactly by default. Their Gram matrix takes 1.2 GB.
	ExactRows = 12000
	// DefaultLandmarks is the most landmarks that more rows have by default.
	DefaultLandmarks = 2048
	// FewInputs is the most pixels or features that are worth a length each.
	FewInputs = 64
	// separateTargets is the most targets that each have a kernel and a noise of their own.
	separateTargets = 8
)

// Problem is what a process is fitted to, and how.
type Problem struct {
	Kernel            kernel.Kernel // if absent, the evidence chooses a radial one
	Train, Validation Rows          // there need be no validation rows
	Classes           bool

	// VaryingNoise lets the noise of a regression depend on the inputs.
	VaryingNoise bool

	// Deep says that the inputs are the outputs of layers that have learned from the training rows.
	// Inputs, which may have no rows, are the training rows below the layers.
	Deep   bool
	Inputs Rows

	// Tied says that the training rows are in groups or in time, so that one that is left out is not like a new one.
	// Pilot, if not nil, was fitted to some of them and validated on others. It lends its link, or its widening.
	Tied  bool
	Pilot *Process

	// Start, if not nil, is the parameters that [Batches] have reached.
	Start []float64

	// Landmarks, if not 0, is the most that the process may have. It is exact if there are no more distinct rows.
	Landmarks int

	Device compute.Device // for a pass over many rows
	Memory float64        // the host's, in bytes; 0 is no limit
	Scope  random.Scope

	// Journal, if not nil, is read and then added to. It may be saved during a Report, and after an error.
	Journal *Journal
	// Report, if not nil, is called after each costly step. An error of its own ends the fit.
	Report func(Progress) error
}

// Progress is how far a fit has come.
type Progress struct {
	Task     Task
	Rows     int     // that the evidence is of, or that the pass has taken
	Evidence float64 // while learning, the log evidence of one value, in its own units, at the weights just tried
}

// Task is what a fit is doing.
type Task int

// The tasks, in their order.
const (
	Learning Task = iota // the kernel's weights and the noise
	Solving              // for the posterior
	Refining             // the variances, by a process of their own
)

// fit is a Problem under way.
type fit struct {
	Problem
	d cpu.Double

	refining bool
	logScale float64 // the mean logarithm of the scales of the targets in hand
	search   []Progress
}

func (f *fit) report(p Progress) error {
	if f.Report == nil {
		return nil
	}
	return f.Report(p)
}

// tried notes the log evidence of a standardised value. It is reported unless it was read from the journal.
func (f *fit) tried(rows int, logEvidence float64, fresh bool) error {
	p := Progress{Task: Refining}
	if !f.refining {
		p = Progress{Learning, rows, logEvidence - f.logScale}
		f.search = append(f.search, p)
	}
	if !fresh {
		return nil
	}
	return f.report(p)
}

// Fit returns the process that has the most evidence, given the training rows.
func Fit(d cpu.Double, p Problem) (*Process, error) {
	if p.Train.counted() == 0 {
		return nil, errors.New("a Gaussian process needs at least one training row that has a weight")
	}
	if p.Train.Inputs > mostFeatures {
		return nil, fmt.Errorf("a Gaussian process takes at most %d inputs, and has %d; put a narrower layer below it",
			mostFeatures, p.Train.Inputs)
	}
	d = threadsFor(d, p.Kernel)
	f := &fit{Problem: p, d: d}
	f.Journal = cmp.Or(p.Journal, &Journal{})
	parts, outputs := 1, p.Train.Outputs
	if !p.Classes && outputs <= separateTargets {
		parts, outputs = outputs, 1
	}
	if p.VaryingNoise && outputs > 1 {
		return nil, fmt.Errorf("VaryingNoise is for a regression of at most %d targets", separateTargets)
	}
	// The parts' Gram matrices share the memory of one.
	exactRows := cmp.Or(p.Landmarks, int(ExactRows/math.Sqrt(float64(parts))))
	gathered := max(exactRows, ExactRows)
	if IsLinear(p.Kernel) {
		gathered = min(ExactRows, 1<<25/p.Train.Inputs) // they are needed only to find copies
	}
	t, whole, err := gather(d, p.Train, gathered, p.Scope.Stream("sample"))
	if err != nil {
		return nil, err
	}
	if err := checkInputs(p.Kernel, t.x); err != nil {
		return nil, err
	}
	exact := whole && t.x.Rows <= exactRows
	if err := f.checkMemory(t.x.Rows, parts, exact); err != nil {
		return nil, err
	}
	process := &Process{kernel: p.Kernel}
	for i := range parts {
		part := t.newPart(i*outputs, outputs, p.Classes)
		process.parts = append(process.parts, part)
		if err := f.complete(process, part, t.observe(part), whole, exact); err != nil {
			return nil, err
		}
	}
	process.search = f.search
	if !p.Classes {
		err = f.widen(process)
	}
	if err == nil && p.Inputs.Len > 0 {
		err = f.addGuards(process)
	}
	if err := cmp.Or(err, d.Err()); err != nil {
		return nil, err
	}
	return process, nil
}

// DeviceWork estimates the multiply-adds that a fit to so many rows and inputs gives to its device.
func DeviceWork(k kernel.Kernel, landmarks, rows, inputs int) float64 {
	order := float64(cmp.Or(landmarks, DefaultLandmarks))
	linear := float64(rows) * float64(inputs) * float64(inputs)
	switch {
	case IsLinear(k) && linear > hostProducts:
		return linear
	case IsLinear(k) || rows <= cmp.Or(landmarks, ExactRows):
		return 0
	}
	return float64(rows) * order * (order + float64(inputs))
}

// checkMemory refuses more Landmarks than there is room for, given how many rows have been gathered.
func (f *fit) checkMemory(rows, parts int, exact bool) error {
	order, squares := float64(min(rows, f.Landmarks)), float64(parts)
	if !exact {
		squares = 2*squares + 6 // the two factors of each part; the sums, on the device and in the journal
	}
	need := 8 * order * order * squares
	if f.Memory == 0 || need <= f.Memory || IsLinear(f.Kernel) {
		return nil
	}
	return fmt.Errorf("with Landmarks at %d the Gaussian process needs about %.3g GB, and there are %.3g; "+
		"give fewer, or leave it at 0", f.Landmarks, need/1e9, f.Memory/1e9)
}

// complete solves the last of a process's parts, and gives it a link or a variation if it is to have one.
func (f *fit) complete(process *Process, p *part, o observations, whole, exact bool) (err error) {
	f.refining, f.logScale = false, 0
	for _, scale := range p.scales {
		f.logScale += math.Log(scale) / float64(p.outputs())
	}
	if err := f.solve(p, o, whole, exact); err != nil {
		return err
	}
	f.refining = true
	switch {
	case f.Classes:
		process.link, err = f.calibrate(process, o)
	case f.VaryingNoise:
		p.variation, err = f.fitVariation(p, o)
	}
	return err
}

// solve finds a part's posterior, given observations of its targets that are all the training rows or a sample.
func (f *fit) solve(p *part, o observations, whole, exact bool) error {
	all := o.pass()
	if !whole {
		all = p.passOver(f.Train)
	}
	if IsLinear(f.Kernel) {
		return f.solveLinear(p, o, all)
	}
	if err := f.learnInto(p, f.Kernel, o, exact); err != nil {
		return err
	}
	if err := f.report(Progress{Task: Solving}); err != nil {
		return err
	}
	if exact {
		return p.solveExactly(f.d, o)
	}
	return f.solveOnLandmarks(p, o, all)
}

// learnInto gives a part the kernel, the weights and the noise that have the most evidence.
func (f *fit) learnInto(p *part, k kernel.Kernel, o observations, exact bool) error {
	best, err := f.learn(k, o, exact)
	if err != nil {
		return err
	}
	p.covariance, p.weights, p.noise = best.covariance, best.x[1:], noiseAt(best.x)
	if r, ok := best.covariance.(radial); ok {
		p.covariance, p.weights = radial{r.shape, r.lengthsAt(p.weights)}, []float64{0}
	}
	return nil
}

// newPart returns a part for so many of t's targets, with their means over
// the examples. Their scales are their standard deviations, or 1 for classes and constants.
func (t *table) newPart(first, outputs int, classes bool) *part {
	p := &part{first: first, means: make([]float64, outputs), scales: make([]float64, outputs)}
	var examples float64
	for i, weight := range t.weights {
		examples += weight
		for j, y := range t.y.Row(i)[first:][:outputs] {
			before := y - p.means[j]
			p.means[j] += before * (weight / examples)
			p.scales[j] += weight*before*(y-p.means[j]) + t.squares.Row(i)[first+j]
		}
	}
	for j, squares := range p.scales {
		p.scales[j] = 1
		if squares > 0 && !classes {
			p.scales[j] = math.Sqrt(squares / examples)
		}
	}
	return p
}
