package train

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/nn"
	"github.com/hybridnet-go/lab/internal/train/machine"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// A machineHead is the head of a kernel ridge regression, for either task. Package machine has the mathematics.
type machineHead interface {
	Solved
	// target sets dst to what a row is regressed on.
	target(dst []float64, set *data.Set, row int32)
}

// MachineOfValues is the head of a kernel ridge regression on the standardised targets.
type MachineOfValues struct{ Squared }

func (h MachineOfValues) target(dst []float64, set *data.Set, row int32) {
	for j, y := range set.Y[int(row)*len(dst):][:len(dst)] {
		dst[j] = (y - h.Scales[j].Mean) / h.Scales[j].Deviation
	}
}

// Open implements Solved.
func (h MachineOfValues) Open(state json.RawMessage, tensors safetensors.Source, site Site) (Solution, error) {
	return openMachine(state, tensors, site, h.Outputs())
}

// MachineOfClasses is the head of a kernel ridge regression on one-hot labels, whose outputs a link makes logits.
type MachineOfClasses struct{ Softmax }

func (MachineOfClasses) target(dst []float64, set *data.Set, row int32) {
	clear(dst)
	dst[set.Labels[row]] = 1
}

// Open implements Solved.
func (h MachineOfClasses) Open(state json.RawMessage, tensors safetensors.Source, site Site) (Solution, error) {
	return openMachine(state, tensors, site, h.Outputs())
}

func openMachine(state json.RawMessage, tensors safetensors.Source, site Site, outputs int) (Solution, error) {
	var facts machine.Facts
	if err := json.Unmarshal(state, &facts); err != nil {
		return nil, fmt.Errorf("%w: the kernel machine's record: %w", safetensors.ErrDamaged, err)
	}
	m, err := machine.Open(facts, site.Output.Kernel(), site.Features, outputs, tensors)
	if err != nil {
		return nil, err
	}
	host, err := cpu.Open(0)
	return &machineSolution{machine: m, host: host}, err
}

// machineSolution is a machine's Solution. It stays on the device that it was last asked on.
type machineSolution struct {
	machine   *machine.Machine
	host      *cpu.Device
	device    compute.Device
	predictor *machine.Predictor
}

func (s *machineSolution) Outputs(ctx context.Context, d compute.Device, dst []float32, x compute.Matrix, _ bool) error {
	if s.device != d {
		s.device, s.predictor = d, s.machine.On(d, s.host, x.Cols)
	}
	return s.predictor.Outputs(ctx, dst, x)
}

func (s *machineSolution) Expansions() ([]kernel.Expansion, *score.Link) {
	return []kernel.Expansion{s.machine.Expansion()}, s.machine.Link
}

// MachineSolver fits a kernel machine to the last hidden layer's outputs, in what counts as one pass.
type MachineSolver struct {
	machine.Settings
	Shapes  machine.Shapes
	Columns kernel.Evaluator // as in kernel.Table
	// Output returns the output layer that holds a kernel, which is where the model keeps the chosen one.
	Output func(kernel.Kernel) LayerSettings
}

// Traits implements Solver.
func (MachineSolver) Traits() Traits {
	return Traits{
		Name: "KernelRidge", OutputOnly: true,
		IfDiverged: []string{"check the Kernel's settings"},
		IfNoBetter: "another Kernel, Alpha or Learn, and look at whether the inputs can tell the target",
	}
}

// Begin implements Solver.
func (s MachineSolver) Begin(f *Fit) (Passes, error) {
	host, err := cpu.Open(f.Threads)
	return &machinePass{MachineSolver: s, fit: f, host: host, state: machine.State{}}, err
}

// machineWork estimates the multiply-adds that the device does for a kernel machine, and is 0 for any other head.
func (f *Fit) machineWork() float64 {
	if _, ok := f.Head.(machineHead); !ok {
		return 0
	}
	built := Build(f.Layers, f.inputShape())
	return machine.DeviceWork(len(f.Set.Train)+len(f.Set.Validation), built[len(built)-1].Outputs())
}

// machinePass is a MachineSolver at work.
type machinePass struct {
	MachineSolver
	fit    *Fit
	host   *cpu.Device
	state  machine.State
	solved bool
}

func (p *machinePass) Step() (done, all int) { return 0, 1 }

func (p *machinePass) Stop() Stop {
	if p.solved {
		return Completed
	}
	return ""
}

func (p *machinePass) Save(to safetensors.Map) error {
	p.state.Save(to)
	return nil
}

func (p *machinePass) Resume(_ int, from safetensors.Source) (err error) {
	p.fit.Pause = 0 // it may have been interrupted after its one pass, and must still make its solution again
	p.state, err = machine.ReadState(from)
	return err
}

func (p *machinePass) Next(ctx context.Context) error {
	f := p.fit
	final, before, err := machine.Fit(ctx, p.problem(ctx))
	if err != nil {
		return err
	}
	f.Status("predicting the held-out rows")
	heldOut, training, err := p.measure(ctx, before)
	if err != nil {
		return err
	}
	facts := Facts{Description: final.Describe(), HeldRows: final.Centres()}
	if facts.State, err = json.Marshal(final.Facts); err != nil {
		return err
	}
	tensors := final.Tensors(p.host.Double(context.WithoutCancel(ctx)))
	f.Net.Layers[p.output()].Settings = p.Output(final.Kernel())
	f.SetSolution(&machineSolution{machine: final, host: p.host}, facts, tensors, heldOut)
	if len(f.History()) == 0 {
		err = f.Record(training, f.Head.Score(heldOut, f.Set, f.Set.Validation))
		f.reportAt(1, training)
	}
	p.solved = err == nil
	return err
}

// output returns the number of the output layer.
func (p *machinePass) output() int { return len(p.fit.Layers) - 1 }

// measure returns a machine's outputs for the validation rows, and its score on a sample of the training rows.
func (p *machinePass) measure(ctx context.Context, m *machine.Machine) (heldOut []float32, _ score.Score, err error) {
	f, arena := p.fit, &compute.Arena{Device: p.fit.Device}
	defer arena.Close()
	s := &machineSolution{machine: m, host: p.host, device: f.Device, predictor: m.On(arena, p.host, p.features())}
	heldOut, err = f.outputsOf(ctx, s, len(f.Set.Train), len(f.Set.Validation))
	if err != nil {
		return nil, score.Score{}, err
	}
	rows := f.rowsBelow(p.output())
	places := f.Scope.Stream("scored rows").Perm(rows.Len())[:min(rows.Len(), nn.Chunk)]
	x, err := rows.Inputs(arena, rows.Raw(places))
	if err != nil {
		return nil, score.Score{}, err
	}
	outputs := make([]float32, len(places)*f.Head.Outputs())
	err = s.predictor.Outputs(ctx, outputs, x)
	return heldOut, f.Head.Score(outputs, f.Set, Pick(f.Set.Train, places)), err
}

func (p *machinePass) features() int { return p.fit.Net.shape.Values() }

func (p *machinePass) problem(ctx context.Context) machine.Problem {
	f, set := p.fit, p.fit.Set
	head, rows := f.Head.(machineHead), slices.Concat(set.Train, set.Validation)
	problem := machine.Problem{
		Settings: p.Settings, Shapes: p.Shapes, Pixels: p.output() == 0 && set.Pixels != nil,
		Train: len(set.Train), Validation: len(set.Validation), Inputs: p.features(), Outputs: head.Outputs(),
		Classes: len(set.Classes) > 0, Weights: p.weights(rows), Rank: f.rank(),
		Target: func(dst []float64, row int) { head.target(dst, set, rows[row]) },
		Device: f.Device, Host: p.host, Scope: f.Scope.In("machine"), State: p.state, Report: p.report,
	}
	learned := func(l nn.Level) bool { return nn.Learns(l.Layer) }
	problem.Independent = problem.Rank == nil && (f.Stage == 1 || !slices.ContainsFunc(f.Net.Stack, learned))
	problem.Rows = func(lo, hi int, visit func(at int, x compute.Matrix) error) (failure error) {
		err := f.Feed.Chunks(ctx, lo, hi, func(at int, x compute.Matrix) {
			if failure == nil {
				failure = visit(at, f.Inference.Forward(x))
			}
		})
		return cmp.Or(failure, err)
	}
	if p.output() == 0 && set.Pixels == nil {
		problem.Table = kernel.Table{Inputs: f.Preprocessor.Describe(), Columns: p.Columns}
	}
	return problem
}

// weights returns what multiplies some rows' losses. A row of weight 2 counts against α as two rows would.
func (p *machinePass) weights(rows []int32) []float64 {
	set := p.fit.Set
	weights := set.WeightsOf(rows)
	classifier, ok := p.fit.Head.(MachineOfClasses)
	if !ok || !p.fit.Weighted {
		return weights
	}
	byClass, _ := classifier.weights(set) // Targets has checked them
	byRow := ofClasses(byClass, Pick(set.Labels, rows))
	if weights != nil {
		floats.Mul(byRow, weights)
	}
	return byRow
}

// report saves a checkpoint and tells of the progress, as each falls due.
func (p *machinePass) report(status string, done float64) {
	f := p.fit
	if f.SaveDue() {
		f.Save()
	}
	if !f.ReportDue() {
		return
	}
	f.clock.reported = time.Now()
	if done > 0 {
		status += fmt.Sprintf(": %.0f%%", 100*done)
	}
	f.Status(status)
}
