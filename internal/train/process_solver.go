package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/gp"
)

// ProcessSolver fits a Gaussian process to all the training rows. If Layers is not nil, that
// first trains the hidden layers by the evidence of each batch, and its epochs are the stage's passes.
type ProcessSolver struct{ Layers *Descent }

// Traits implements Solver.
func (s ProcessSolver) Traits() Traits {
	if s.Layers != nil {
		return s.Layers.Traits()
	}
	return Traits{
		Name: "GP", OutputOnly: true,
		IfDiverged: []string{"check the hidden layers' settings"},
		IfNoBetter: "another Kernel, and look at whether the inputs can tell the target",
	}
}

// Begin implements Solver.
func (s ProcessSolver) Begin(f *Fit) (_ Passes, err error) {
	p := &processPasses{journal: &gp.Journal{}}
	p.processWork, err = newProcessWork(f)
	if err != nil || s.Layers == nil {
		return p, err
	}
	p.deep, err = newDeepKernel(p.processWork, *s.Layers)
	return p, err
}

// processWork is what all the parts of a Gaussian process's fit need. The fit's net has been built.
type processWork struct {
	fit    *Fit
	head   processHead
	kernel kernel.Kernel
	host   *cpu.Device
}

func newProcessWork(f *Fit) (w processWork, err error) {
	w.fit, w.head = f, f.Head.(processHead)
	w.kernel = w.head.settings().kernelOn(f.Net.Layers[w.output()].Settings)
	ownColumns := w.output() == 0 && f.Set.Pixels == nil
	if !ownColumns && w.features() > gp.FewInputs {
		w.kernel = gp.WithOneLength(w.kernel)
	}
	w.host, err = cpu.Open(f.Threads)
	return w, err
}

// output returns the number of the output layer.
func (w processWork) output() int { return len(w.fit.Layers) - 1 }

func (w processWork) features() int { return w.fit.Net.shape.Values() }

func (w processWork) classes() bool { return w.head.scales() == nil }

func (w processWork) posterior(p *gp.Process) *Posterior {
	return &Posterior{p, w.head.scales(), w.host}
}

// part returns the training or the validation rows, which are the feed's from first on, as the output layer gives them.
func (w processWork) part(ctx context.Context, first int, rows []int32) gp.Rows {
	f := w.fit
	targets, weights := w.head.observed(f.Set, rows)
	read := func(x, y cpu.Dense, lo int) error {
		y.Copy(targets.Slice(lo, lo+y.Rows))
		features, err := f.Feed.Apply(ctx, f.Inference, first+lo, x.Rows)
		linalg.Convert(x.Data[:len(features)], features)
		return err
	}
	return gp.Rows{Len: len(rows), Inputs: w.features(), Outputs: targets.Cols, Read: read, Weights: weights}
}

func (w processWork) validation(ctx context.Context) gp.Rows {
	return w.part(ctx, len(w.fit.Set.Train), w.fit.Set.Validation)
}

// sampledRows is the most training rows that stand for them all.
const sampledRows = 1000

// sample returns the places of at most so many of the training rows that have a weight.
func (w processWork) sample(most int) []int32 {
	_, weights := w.head.observed(w.fit.Set, w.fit.Set.Train)
	places := w.fit.Scope.Stream("process's sample").Perm(len(weights))
	places = slices.DeleteFunc(places, func(at int32) bool { return weights[at] == 0 })
	return places[:min(len(places), most)]
}

// inputsOf returns the training rows at some places, as a layer takes them.
func (w processWork) inputsOf(layer int, places []int32) (cpu.Dense, error) {
	arena := &compute.Arena{Device: w.fit.Device}
	defer arena.Close()
	rows := w.fit.rowsBelow(layer)
	x, err := rows.Inputs(arena, rows.Raw(places))
	if err != nil {
		return cpu.Dense{}, err
	}
	values, err := compute.Download(arena, x)
	return widened(values, x.Cols), err
}

// rowsOf is inputsOf with the rows' targets and weights.
func (w processWork) rowsOf(layer int, places []int32) (gp.Rows, error) {
	x, err := w.inputsOf(layer, places)
	y, weights := w.head.observed(w.fit.Set, Pick(w.fit.Set.Train, places))
	rows := gp.RowsOf(x, y)
	rows.Weights = weights
	return rows, err
}

// processPasses is a ProcessSolver at work.
type processPasses struct {
	processWork
	deep    *deepKernel // nil if no layer learns
	journal *gp.Journal
	solved  bool
}

func (p *processPasses) training() bool { return p.deep != nil && p.deep.epochs.Stop() == "" }

func (p *processPasses) Step() (done, all int) {
	if p.deep != nil {
		return p.deep.epochs.Step()
	}
	return 0, 1
}

func (p *processPasses) Stop() Stop {
	switch {
	case !p.solved:
		return ""
	case p.deep != nil:
		return p.deep.epochs.Stop()
	}
	return Completed
}

// Next solves the process at once after the last epoch, so that no pause comes between them.
func (p *processPasses) Next(ctx context.Context) error {
	if p.deep == nil {
		return p.solve(ctx)
	}
	var err error
	if p.training() {
		err = p.deep.next(ctx)
	}
	if err == nil && p.deep.epochs.Stop() == Diverged {
		err = ErrDiverged
	}
	if errors.Is(err, ErrDiverged) || errors.Is(err, linalg.ErrNotFinite) {
		p.fit.history.kept = -1 // no epoch can predict without a process
	}
	if err != nil || p.training() {
		return err
	}
	if err := p.fit.best.restore(); err != nil {
		return err
	}
	p.fit.rewire()
	return p.solve(ctx)
}

// solve fits the process, and scores it.
func (p *processPasses) solve(ctx context.Context) error {
	f := p.fit
	f.Status("preparing the Gaussian process's rows")
	problem, err := p.problem(ctx)
	if err != nil {
		return err
	}
	process, err := gp.Fit(p.host.Double(ctx), problem)
	if err != nil {
		return err
	}
	f.Status("predicting the held-out rows")
	labels, posterior, evidence := p.labels(), p.posterior(process), process.LogEvidence()
	facts := Facts{Description: process.Describe(labels), HeldRows: process.HeldRows(), Evidence: &evidence}
	if f.choice != nil {
		facts.Description += "; below it " + f.choice.Describe()
	}
	f.SetSolution(posterior, facts, process.Tensors(labels), nil)
	f.solved.heldOut, err = f.ValidationOutputs(ctx)
	if err == nil {
		err = p.record(ctx, posterior)
	}
	p.solved = err == nil
	return err
}

func (p *processPasses) problem(ctx context.Context) (problem gp.Problem, err error) {
	f, settings := p.fit, p.head.settings()
	problem = gp.Problem{
		Kernel: p.kernel, Landmarks: settings.Landmarks, VaryingNoise: settings.VaryingNoise, Classes: p.classes(),
		Train: p.part(ctx, 0, f.Set.Train), Validation: p.validation(ctx), Deep: p.deep != nil || p.inheritsWeights(),
		Device: f.Device, Memory: float64(p.host.Capacity()), Scope: f.Scope.In("process"),
		Journal: p.journal, Report: p.reporter(),
	}
	if p.deep != nil {
		problem.Start = p.deep.best
	}
	problem.Tied = f.rank() != nil
	if problem.Tied && len(f.Set.Validation) < gp.FewestValidating {
		problem.Pilot, err = p.pilot(ctx, problem)
		if err != nil {
			return problem, err
		}
	}
	// A linear kernel's model holds no rows, and is to stay so. Distances between pixels say little.
	if problem.Deep && !p.classes() && f.Set.Pixels == nil && !gp.IsLinear(p.kernel) {
		problem.Inputs, err = p.rowsOf(0, p.sample(sampledRows))
	}
	return problem, err
}

// pilot fits a process that is validated on the latest training rows, or on whole groups of them.
// It is nil if those would be too few.
func (p *processPasses) pilot(ctx context.Context, problem gp.Problem) (_ *gp.Process, err error) {
	places := p.sample(gp.ExactRows)
	count := max(len(places)/4, gp.FewestValidating)
	if 2*count > len(places) {
		return nil, nil
	}
	kept, held := holdOut(places, count, p.fit.rank())
	problem.Journal = nil
	problem.Train, err = p.rowsOf(p.output(), kept)
	if err != nil {
		return nil, err
	}
	problem.Validation, err = p.rowsOf(p.output(), held)
	if err != nil {
		return nil, err
	}
	return gp.Fit(p.host.Double(ctx), problem)
}

// inheritsWeights reports whether a layer below the process may have learned in an earlier stage.
func (p *processPasses) inheritsWeights() bool {
	for i, level := range p.fit.Net.Stack {
		if p.fit.Layers[i].Inherited && nn.Learns(level.Layer) {
			return true
		}
	}
	return false
}

func (p *processPasses) labels() gp.Labels {
	labels := gp.Labels{Targets: p.fit.Set.Targets, Kernel: p.head.settings().Kernel.Name}
	if p.output() > 0 {
		return labels
	}
	labels.Names = p.fit.Preprocessor.Labels(p.fit.Set.Columns)
	for _, input := range p.fit.Preprocessor.Describe() {
		labels.Units = append(labels.Units, input.Unit)
	}
	return labels
}

// reporter returns what tells of the process's progress and saves a checkpoint, as each falls due.
func (p *processPasses) reporter() func(gp.Progress) error {
	f := p.fit
	return func(at gp.Progress) error {
		if f.SaveDue() {
			f.Save()
		}
		if !f.ReportDue() && at.Task != gp.Solving {
			return nil
		}
		f.clock.reported = time.Now()
		switch {
		case at.Task == gp.Learning:
			f.Status(fmt.Sprintf("learning the kernel on %d rows: log evidence %.3f a row", at.Rows, at.Evidence))
		case at.Task == gp.Refining:
			f.Status("learning how the uncertainty varies")
		case at.Rows > 0:
			f.Status(fmt.Sprintf("solving the Gaussian process: %d of %d rows", at.Rows, len(f.Set.Train)))
		default:
			f.Status("solving the Gaussian process")
		}
		return nil
	}
}

// record makes the solution the stage's one pass or, if layers were trained, the outcome of its epochs.
func (p *processPasses) record(ctx context.Context, posterior *Posterior) error {
	f := p.fit
	validation := f.Head.Score(f.solved.heldOut, f.Set, f.Set.Validation)
	if p.deep != nil {
		f.solved.validation = &validation
		f.history.epochs = slices.Clone(f.history.epochs) // an observer may still hold them
		f.history.epochs[len(f.history.epochs)-1].Time += time.Since(f.clock.began)
		f.clock.began = time.Now()
		return nil
	}
	if len(f.History()) > 0 { // it was interrupted while it predicted the test rows
		return nil
	}
	// The variances of all the training rows would cost three times what the solving did.
	places := p.sample(nn.ProbeRows)
	x, err := p.inputsOf(p.output(), places)
	if err != nil {
		return err
	}
	outputs := make([]float32, x.Rows*f.Head.Outputs())
	if err := posterior.outputs(ctx, outputs, x, false); err != nil {
		return err
	}
	training := f.Head.Score(outputs, f.Set, Pick(f.Set.Train, places))
	err = f.Record(training, validation)
	f.reportAt(1, training)
	return err
}

// The names of a process's tensors in a checkpoint.
const (
	journalName    = "process.journal"
	parametersName = "process.parameters"
)

// saveDoubles adds values to a checkpoint after their number, since a file has no empty tensor.
func saveDoubles(to safetensors.Map, name string, values []float64) {
	to[name] = safetensors.Tensor{
		Rows: 1, Cols: 1 + len(values), Doubles: append([]float64{float64(len(values))}, values...),
	}
}

// readDoubles is the inverse of saveDoubles.
func readDoubles(from safetensors.Source, name string) ([]float64, error) {
	t, err := from(name)
	if err != nil || len(t.Doubles) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%w: %s is not in float64", safetensors.ErrDamaged, name))
	}
	return t.Doubles[1:], nil
}

func (p *processPasses) Save(to safetensors.Map) error {
	saveDoubles(to, journalName, p.journal.Values())
	if p.deep == nil {
		return nil
	}
	return p.deep.save(to)
}

func (p *processPasses) Resume(step int, from safetensors.Source) error {
	values, err := readDoubles(from, journalName)
	if err != nil {
		return err
	}
	p.journal, err = gp.ReadJournal(values)
	if err == nil && p.deep != nil {
		err = p.deep.resume(step, from)
	}
	if !p.training() {
		p.fit.Pause = 0 // no epoch is left to pause before
	}
	return err
}
