package train

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/hybridnet-go/lab/internal/compute"
	"github.com/hybridnet-go/lab/internal/compute/cpu"
	"github.com/hybridnet-go/lab/internal/compute/random"
	"github.com/hybridnet-go/lab/internal/input/data"
	"github.com/hybridnet-go/lab/internal/kernel"
	"github.com/hybridnet-go/lab/internal/linalg"
	"github.com/hybridnet-go/lab/internal/model/safetensors"
	"github.com/hybridnet-go/lab/internal/train/gp"
	"github.com/hybridnet-go/lab/internal/train/score"
)

// Process is the settings of a Gaussian process, as in hybridnet.GP. Package gp has its mathematics.
type Process struct {
	Kernel       kernel.Kernel // one that must be adapted to its inputs is the output layer's too, which does that
	Landmarks    int
	VaryingNoise bool
}

// kernelOn returns the kernel of a process on the given output layer.
func (p Process) kernelOn(output LayerSettings) kernel.Kernel {
	if output.HasKernel() {
		return output.Kernel()
	}
	return p.Kernel
}

// open is a Solved head's Open, for so many outputs of the process. The scales are nil for classes.
func (p Process) open(tensors safetensors.Source, site Site, outputs int, scales Scales) (Solution, error) {
	k := p.kernelOn(site.Output)
	if err := k.Fits(site.Features); err != nil {
		return nil, fmt.Errorf("%w: %w", safetensors.ErrDamaged, err)
	}
	process, err := gp.Open(k, gp.Sizes{Inputs: site.Features, Outputs: outputs, Below: site.Inputs}, tensors)
	if err != nil {
		return nil, err
	}
	host, err := cpu.Open(0)
	return &Posterior{process, scales, host}, err
}

// A processHead is the head of a Gaussian process, for either task.
type processHead interface {
	Solved
	settings() Process
	// scales are nil for classes.
	scales() Scales
	// observed returns what the process regresses on for some rows, and their weights.
	observed(set *data.Set, rows []int32) (y cpu.Dense, weights []float64)
}

// ProcessOfValues is the head of a regression by a Gaussian process.
type ProcessOfValues struct {
	Normal
	Process Process
}

func (h ProcessOfValues) settings() Process { return h.Process }

func (h ProcessOfValues) scales() Scales { return h.Scales }

func (h ProcessOfValues) observed(set *data.Set, rows []int32) (cpu.Dense, []float64) {
	y := cpu.NewDense(len(rows), len(h.Scales))
	copy(y.Data, set.TargetsOf(rows))
	return y, relativeWeights(set, rows)
}

// Open implements Solved.
func (h ProcessOfValues) Open(_ json.RawMessage, tensors safetensors.Source, site Site) (Solution, error) {
	return h.Process.open(tensors, site, len(h.Scales), h.Scales)
}

// ProcessOfClasses is the head of a classifier by a Gaussian process, which regresses on one-hot labels.
type ProcessOfClasses struct {
	Softmax
	Process Process
}

func (h ProcessOfClasses) settings() Process { return h.Process }

func (ProcessOfClasses) scales() Scales { return nil }

func (h ProcessOfClasses) observed(set *data.Set, rows []int32) (cpu.Dense, []float64) {
	y := cpu.NewDense(len(rows), h.Classes)
	for i, row := range rows {
		y.Row(i)[set.Labels[row]] = 1
	}
	return y, h.rowWeights(set, rows)
}

// Open implements Solved.
func (h ProcessOfClasses) Open(_ json.RawMessage, tensors safetensors.Source, site Site) (Solution, error) {
	return h.Process.open(tensors, site, h.Classes, nil)
}

// A Posterior is the Solution of a Gaussian process.
type Posterior struct {
	process *gp.Process
	scales  Scales // nil for classes
	host    *cpu.Device
}

// widened returns rows of so many values in float64.
func widened(values []float32, width int) cpu.Dense {
	m := cpu.NewDense(len(values)/width, width)
	linalg.Convert(m.Data, values)
	return m
}

// Outputs implements Solution.
func (p *Posterior) Outputs(
	ctx context.Context, d compute.Device, dst []float32, x compute.Matrix, predictOnly bool,
) error {
	features, err := compute.Download(d, x)
	if err != nil {
		return err
	}
	return p.outputs(ctx, dst, widened(features, x.Cols), predictOnly)
}

func (p *Posterior) outputs(ctx context.Context, dst []float32, x cpu.Dense, predictOnly bool) error {
	d := p.host.Double(ctx)
	if p.scales == nil {
		logits, err := p.process.Logits(d, x)
		linalg.Convert(dst, logits.Data)
		return err
	}
	var predicted gp.Prediction
	var err error
	if predictOnly {
		predicted.Mean, err = p.process.Mean(d, x)
	} else {
		predicted, err = p.process.Predict(d, x)
	}
	targets := len(p.scales)
	for at, mean := range predicted.Mean.Data {
		e, outputs := &p.scales[at%targets], dst[at/targets*2*targets+at%targets:]
		outputs[0], outputs[targets] = float32((mean-e.Mean)/e.Deviation), 0
		if !predictOnly {
			variance := predicted.Variance.Data[at] + predicted.Noise.Data[at]
			outputs[targets] = logDeviation(math.Sqrt(variance) / e.Deviation)
		}
	}
	return err
}

// Expansions implements Solution.
func (p *Posterior) Expansions() ([]kernel.Expansion, *score.Link) {
	parts, link := p.process.Expansions()
	if p.scales == nil {
		return parts, &link
	}
	scales := p.scales
	for _, part := range parts {
		for j, e := range scales[:len(part.Offset)] {
			part.Offset[j] = (part.Offset[j] - e.Mean) / e.Deviation
			for i := range part.Coefficients.Rows {
				part.Coefficients.Row(i)[j] /= e.Deviation
			}
		}
		scales = scales[len(part.Offset):]
	}
	return parts, nil
}

// logDeviation returns a Normal head's output for a standardised deviation, which may be 0.
func logDeviation(deviation float64) float32 { return float32(math.Log(max(deviation, 1e-30))) }

// Widens implements Widener.
func (p *Posterior) Widens() bool { return p.process.Guarded() }

// Widen implements Widener.
func (p *Posterior) Widen(ctx context.Context, outputs, inputs []float32) error {
	targets := len(p.scales)
	rows := len(outputs) / (2 * targets)
	excess, err := p.process.Excess(p.host.Double(ctx), widened(inputs, len(inputs)/rows))
	for at, variance := range excess.Data {
		s := &outputs[at/targets*2*targets+targets+at%targets]
		if variance != 0 {
			*s = logDeviation(math.Hypot(math.Exp(float64(*s)), math.Sqrt(variance)/p.scales[at%targets].Deviation))
		}
	}
	return err
}

// FunctionDeviation returns that of a regression's function, given some rows' features and the net's inputs for them.
func (p *Posterior) FunctionDeviation(ctx context.Context, features, inputs *mat.Dense) (*mat.Dense, error) {
	d := p.host.Double(ctx)
	predicted, err := p.process.Predict(d, cpu.DenseOf(features))
	if err != nil {
		return nil, err
	}
	deviations, err := p.process.Excess(d, cpu.DenseOf(inputs))
	floats.Add(deviations.Data, predicted.Variance.Data)
	for i, variance := range deviations.Data {
		deviations.Data[i] = math.Sqrt(variance)
	}
	return deviations.Mat(), err
}

// Samples draws so many functions at those rows. Each has a column for each target.
func (p *Posterior) Samples(
	ctx context.Context, features, inputs *mat.Dense, count int, seed uint64,
) ([]*mat.Dense, error) {
	x, rng := cpu.DenseOf(features), random.New(seed, "functions")
	byTarget, err := p.process.Sample(p.host.Double(ctx), x, cpu.DenseOf(inputs), count, rng)
	if err != nil {
		return nil, err
	}
	functions := make([]*mat.Dense, count)
	for k := range functions {
		functions[k] = mat.NewDense(x.Rows, len(byTarget), nil)
		functions[k].Apply(func(i, j int, _ float64) float64 { return byTarget[j].Row(i)[k] }, functions[k])
	}
	return functions, nil
}
